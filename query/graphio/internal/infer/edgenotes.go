package infer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file tells the reader of a report what a table of edges has that is not being kept.

var (
	// konectBanner opens KONECT's files. It says whether the graph is undirected, directed or bipartite.
	konectBanner = regexp.MustCompile(`^% (sym|asym|bip) \S+$`)
	// idSpace finds the set of ids that a column of Neo4j's draws on.
	idSpace = regexp.MustCompile(`:(?:START|END)_ID\(([^:,()]+)\)`)
)

// declarations are what the comments above a table say of its graph.
type declarations struct{ konect, directed, bipartite bool }

func parseDeclarations(text string) (d declarations) {
	if banner := konectBanner.FindStringSubmatch(table.FirstLine(text, "")); banner != nil {
		return declarations{konect: true, directed: banner[1] == "asym", bipartite: banner[1] == "bip"}
	}
	for line := range strings.Lines(text) {
		if strings.IndexAny(line, table.DefaultMarks) != 0 {
			break
		}
		words := nameWords(line)
		d.directed = d.directed || slices.Contains(words, "directed") && !slices.Contains(words, "not")
		d.bipartite = d.bipartite || slices.Contains(words, "bipartite") && !slices.Contains(words, "not")
	}
	return d
}

func (in *inference) describeEdgeColumns(t *table.Head, c EdgeColumns) {
	in.describe("source %s, target %s", t.ColumnName(c.Source), t.ColumnName(c.Target))
	if len(t.Values(c.Weight)) == 0 {
		in.describe("no weight")
	} else {
		in.describe("weight %s", t.ColumnName(c.Weight))
	}
	for i, column := range []int{c.Type, c.Time, c.Directed, c.Meaning} {
		if column != Absent {
			in.describe("%s %s", []string{"type", "time", "directed", "meaning"}[i], t.ColumnName(column))
		}
	}
	in.noteIgnored(t, c)
	source, target := newProfile(t, c.Source), newProfile(t, c.Target)
	kinds := twoKinds(source, target)
	if t.Names == nil && source.whole && target.whole && (loops(t, source, target) > 0 || c.Weight != Absent && newProfile(t, c.Weight).isRating() && t.Width > formats.PlainColumns) {
		kinds = "user,item"
	}
	if kinds != "" && len(in.Kinds) == 0 {
		in.note("an id that is in both columns is one node; if they are two kinds of node, --kinds %s keeps them apart", kinds)
	}
	if a, b := table.Cell(t.Sample[0], c.Source), table.Cell(t.Sample[0], c.Target); t.Names == nil && in.Header == "" && !table.IsNumber(a) {
		in.note("the first edge is %.40q to %.40q; if that is a header, use --header yes", a, b)
	}
}

// noteIgnored lists the unused columns, with the flags that would keep types, times and directions.
func (in *inference) noteIgnored(t *table.Head, c EdgeColumns) {
	ignored := filled(t, dataColumns(t, c.taken()...))
	if len(ignored) > 0 {
		in.note("ignored %s", t.ColumnNames(ignored))
	}
	types, times, directed := c.Type != Absent || in.Type != "", c.Time != Absent, in.declared.directed
	for _, column := range ignored[:min(len(ignored), comparedColumns)] {
		p := newProfile(t, column)
		says := func(words string) func(string) bool {
			return func(cell string) bool { return among(strings.ToLower(cell), words) }
		}
		switch {
		case table.All(p.cells, says("directed undirected mixed")), p.name == "directed":
			directed = directed || slices.ContainsFunc(p.cells, says("directed true 1"))
		case !times && (p.holdsTimes() || p.namesTime() || t.Names == nil && p.mayBeTime()):
			times = true
			if _, err := table.ParseTime(p.cells[0]); err == nil && !table.All(p.cells, table.IsYear) {
				in.note("%s keeps the times", columnFlag(t, "--time-column", column))
			}
		case !types && (p.namesType() || among(normal(p.name), "label kind") || p.isText() && !p.holdsDates() && (t.Width == formats.PlainColumns && t.Names == nil || p.isCategory())):
			types = true
			in.note("%s keeps it as the edges' types", columnFlag(t, "--type-column", column))
		}
	}
	if directed && !in.Directed && !in.Undirected {
		in.note("the file says that its edges are directed; --directed keeps their direction")
	}
}

// twoKinds returns kinds for columns of whole numbers whose names have nothing in common, such as userId and movieId.
func twoKinds(source, target *profile) string {
	const commonStem = 4 // as in caller and callee
	a, b := normal(source.name), normal(target.name)
	named, _ := findEnds([]string{a, b})
	if !source.whole || !target.whole || a == "" || b == "" || named != Absent || pairedNames(pair{source, target}) ||
		a[:min(len(a), commonStem)] == b[:min(len(b), commonStem)] || among(a, peerNames) || among(b, peerNames) {
		return ""
	}
	return a + "," + b
}
