package graphio

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file tells the reader of a report what a table of edges has that is not being kept.

var (
	// konectBanner opens KONECT's files. It says whether the graph is undirected, directed or bipartite.
	konectBanner = regexp.MustCompile(`^% (sym|asym|bip) \S+$`)
	// idSpace finds the set of ids that a column of Neo4j's draws on.
	idSpace = regexp.MustCompile(`:(?:START|END)_ID\(([^:,()]+)\)`)
)

// preamble is what the comments above a table say of its graph.
type preamble struct{ konect, directed, bipartite bool }

func (in *input) readPreamble() (p preamble) {
	if in.lines == nil {
		return p
	}
	if banner := konectBanner.FindStringSubmatch(in.firstLine("")); banner != nil {
		return preamble{konect: true, directed: banner[1] == "asym", bipartite: banner[1] == "bip"}
	}
	for peek := in.lines.Peek(); ; {
		line, err := peek.Next()
		if err != nil || strings.IndexAny(line, table.DefaultMarks) != 0 {
			return p
		}
		words := nameWords(line)
		p.directed = p.directed || slices.Contains(words, "directed") && !slices.Contains(words, "not")
		p.bipartite = p.bipartite || slices.Contains(words, "bipartite") && !slices.Contains(words, "not")
	}
}

func (in *input) describeEdgeColumns(t *table.Table, c edgeColumns) {
	in.describe("source %s, target %s", columnName(t, c.source), columnName(t, c.target))
	if len(t.Values(c.weight)) == 0 {
		in.describe("no weight")
	} else {
		in.describe("weight %s", columnName(t, c.weight))
	}
	for i, column := range []int{c.edgeType, c.time, c.directed} {
		if column != absent {
			in.describe("%s %s", edgeColumnNames[plainColumns+i], columnName(t, column))
		}
	}
	in.noteIgnored(t, c)
	source, target := newProfile(t, c.source), newProfile(t, c.target)
	kinds := twoKinds(source, target)
	if t.Names == nil && source.whole && target.whole && (loops(t, source, target) > 0 || c.weight != absent && newProfile(t, c.weight).isRating() && t.Width > plainColumns) {
		kinds = "user,item"
	}
	if kinds != "" && len(in.Kinds) == 0 {
		in.note("an id that is in both columns is one node; if they are two kinds of node, --kinds %s keeps them apart", kinds)
	}
	if a, b := table.Cell(t.Sample[0], c.source), table.Cell(t.Sample[0], c.target); t.Names == nil && in.Header == "" && !table.IsNumber(a) {
		in.note("the first edge is %.40q to %.40q; if that is a header, use --header yes", a, b)
	}
}

// noteIgnored lists the unused columns, with the flags that would keep types, times and directions.
func (in *input) noteIgnored(t *table.Table, c edgeColumns) {
	ignored := filled(t, dataColumns(t, c.taken()...))
	if len(ignored) > 0 {
		in.note("ignored %s", columnNames(t, ignored))
	}
	types, times, directed := c.edgeType != absent || in.Type != "", c.time != absent, in.preamble.directed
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
			if _, err := parseTime(p.cells[0]); err == nil && !table.All(p.cells, isYear) {
				in.note("%s keeps the times", columnFlag(t, "--time-column", column))
			}
		case !types && (p.namesType() || among(normal(p.name), "label kind") || p.isText() && !p.holdsDates() && (t.Width == plainColumns && t.Names == nil || p.isCategory())):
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
	if !source.whole || !target.whole || a == "" || b == "" || named != absent || twins(pair{source, target}) ||
		a[:min(len(a), commonStem)] == b[:min(len(b), commonStem)] || among(a, peerNames) || among(b, peerNames) {
		return ""
	}
	return a + "," + b
}

// sides watches a file that says it has two kinds of node, for an id that is on both sides.
type sides struct {
	kinds string
	seen  map[string]side
}

// declaredSides returns nil unless the file declares two kinds that nothing keeps apart. Choosing both
// columns says that they share their ids.
func (in *input) declaredSides(t *table.Table, c edgeColumns) *sides {
	kinds := ""
	a, b := idSpace.FindStringSubmatch(table.Cell(t.Names, c.source)), idSpace.FindStringSubmatch(table.Cell(t.Names, c.target))
	if a != nil && b != nil && a[1] != b[1] {
		kinds = a[1] + "," + b[1]
	} else if in.preamble.bipartite {
		kinds = cmp.Or(twoKinds(newProfile(t, c.source), newProfile(t, c.target)), "left,right")
	}
	if kinds == "" || len(in.Kinds) > 0 {
		return nil
	}
	if in.Source != "" && in.Target != "" {
		in.note("the file says that it has two kinds of node; --kinds %s keeps their ids apart", shellWord(kinds))
		return nil
	}
	return &sides{kinds, map[string]side{}}
}

func (s *sides) check(ends ...string) error {
	for end, id := range ends {
		if earlier, seen := s.seen[id]; !seen {
			s.seen[strings.Clone(id)] = side(end)
		} else if earlier != side(end) {
			return fmt.Errorf("the file says that it has two kinds of node, and both have the id %.40q; keep them apart with --kinds %s", id, shellWord(s.kinds))
		}
	}
	return nil
}
