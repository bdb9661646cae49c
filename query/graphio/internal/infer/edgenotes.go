package infer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// This file tells the reader of a report what a table of edges has that is not being kept.

// konectBanner opens KONECT's files. It says whether the graph is undirected, directed or bipartite.
var konectBanner = regexp.MustCompile(`^% (sym|asym|bip) \S+$`)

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

// unusedColumns returns the first columns that have values and no use.
func unusedColumns(t *table.Head, c EdgeColumns) (unused []*profile) {
	const most = 4 * comparedColumns
	columns := filled(t, dataColumns(t, c.taken()...))
	for _, column := range columns[:min(len(columns), most)] {
		unused = append(unused, newProfile(t, column))
	}
	return unused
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
	if ignored := filled(t, dataColumns(t, c.taken()...)); len(ignored) > 0 {
		in.note("ignored %s", t.ColumnNames(ignored))
	}
	if a, b := table.Cell(t.Sample[0], c.Source), table.Cell(t.Sample[0], c.Target); t.Names == nil && in.Header == "" && !table.IsNumber(a) {
		in.note("the first edge is %.40q to %.40q; if that is a header, use --header yes", a, b)
	}
	if in.declared.directed && !in.Directed && !in.Undirected {
		in.note("a comment says that the edges are directed; --directed keeps their direction")
	}
}

// offerFlags notes the flags that would keep a table's kinds, types, times and ratings.
func (in *inference) offerFlags(t *table.Head, c EdgeColumns, ends pair, weights *profile, unused []*profile, sides *Sides) {
	offer := func(flags, effect string) {
		in.Offers = append(in.Offers, flags)
		in.note("%s %s", flags, effect)
	}
	source, target := ends.source, ends.target
	if sides != nil && t.Names != nil && in.Source+in.Target == "" && target.isActor() && !source.isActor() && source.namesNodes() {
		offer(in.suggestEnds(t, c, target, source).Flags+" --kinds "+question.Quote(twoKinds(target, source)), "gives the two ends their kinds")
	} else if sides != nil && (t.Names == nil || source.namesNodes() && target.namesNodes() || source.isActor()) && (source.whole || source.shared(target) == 0) {
		offer("--kinds "+question.Quote(sides.kinds), "gives the two ends their kinds")
	}
	if sides == nil && !in.hasKinds() && t.Names == nil && source.whole && target.whole && loops(t, source, target) > 0 && in.declared == (declarations{}) {
		in.note("took a row with the same id twice as a self loop; if the columns are two kinds of node, --kinds user,item keeps them apart")
	}
	if column := findTypes(t, c, unused); column != Absent && c.Type == Absent && in.Type+in.TypeColumn == "" {
		offer(columnFlag(t, "--type-column", column), "keeps it as the edges' types")
	}
	if column := findTimes(t, c, unused); column != Absent && c.Time == Absent && in.TimeColumn == "" {
		offer(columnFlag(t, "--time-column", column), "keeps the times")
	}
	ratings := slices.IndexFunc(unused, func(p *profile) bool { return p.nameEndsIn("stars") && p.isScale() })
	switch {
	case in.Weight != "" || in.Dislikes:
	case len(weights.cells) == 0 && ratings >= 0:
		offer(ratingFlags(t, unused[ratings]), "makes dislikes of the low ratings")
	case t.Names == nil && (sides != nil || len(in.Kinds) > 0) && !in.declared.konect && weights.isScale() && among(weights.top(), "4 5 10") && len(weights.distinct) > 1:
		offer(ratingFlags(t, weights), "makes dislikes of the low weights, if they are ratings")
	}
}
