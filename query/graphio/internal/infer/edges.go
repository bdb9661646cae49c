package infer

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// An EdgeLayout says how to read a table of edges.
type EdgeLayout struct {
	Matrix *MatrixLayout // if the table is an adjacency matrix, in place of all but the remarks

	EdgeColumns
	Decimal   table.Decimal // of the weights
	ParseTime TimeParser

	// The file declares these, and the options do not overrule it.
	Kinds       []string
	AllDirected bool

	// Unless they are nil, these are to see each row.
	IDs       *IDCheck
	Sides     *Sides
	CountLine *CountLine

	Remarks
}

// Edges infers the layout of a table of edges that has a row. text is the first lines of the file, if it is
// text, in which comments may declare the kind of graph.
func Edges(t table.Head, text string, choices Choices) (EdgeLayout, error) {
	in := &inference{Choices: choices, declared: parseDeclarations(text)}
	if t.JSON && len(t.Sample) == 1 && isDocument(&t) {
		return EdgeLayout{}, errors.New("one JSON document, not JSON Lines, which has an edge a line (in pandas, orient='records', lines=True)")
	}
	if in.declared.konect {
		t.Comment = nil // its banner names no columns
	}
	if in.Matrix || in.Source+in.Target+in.TypeColumn+in.TimeColumn == "" && table.IsMatrix(t.Names, t.Sample) {
		in.describe("an adjacency matrix")
		return EdgeLayout{Matrix: in.matrixLayout(&t), Remarks: in.Remarks}, nil
	}
	var firstObject string
	if t.JSON {
		firstObject = table.FirstLine(text, "#/")
	}
	c, err := in.findEdgeColumns(&t, firstObject)
	if err != nil {
		return EdgeLayout{}, err
	}
	return in.edgeLayout(&t, c)
}

// edgeLayout settles how the cells of known columns are read.
func (in *inference) edgeLayout(t *table.Head, c EdgeColumns) (layout EdgeLayout, err error) {
	exported := formats.IsEdgeHeader(t.Names) || formats.HasTypedEdgeColumns(t.Names)
	layout = EdgeLayout{EdgeColumns: c, Decimal: in.decimal(t, undressed(t.Values(c.Weight))), CountLine: in.suspectCountLine(t)}
	layout.IDs = in.newIDCheck(t, exported, c.Source, c.Target)
	if a, b := idSpace(t, c.Source), idSpace(t, c.Target); a != "" && b != "" && !in.hasKinds() {
		in.Kinds, layout.Kinds = []string{a, b}, []string{a, b}
		in.describe("kinds %s,%s", a, b)
	}
	if in.declared.konect && in.declared.directed && !in.Undirected {
		in.Directed, layout.AllDirected = true, true
		in.describe("directed")
	}
	ends, weights := pair{newProfile(t, c.Source), newProfile(t, c.Target)}, newProfile(t, c.Weight)
	layout.Sides = in.suspectSides(t, c, ends)
	for i := 0; i < len(t.Sample) && layout.Sides != nil; i++ {
		err := layout.Sides.Check(table.Cell(t.Sample[i], c.Source), table.Cell(t.Sample[i], c.Target))
		if q, asked := errors.AsType[*question.Question](err); asked {
			return layout, show(t, i, q)
		}
	}
	unused := unusedColumns(t, c)
	if err := cmp.Or(in.checkRatings(t, c, ends, weights, unused), in.checkDirections(t, c, unused)); err != nil {
		return layout, err
	}
	if in.TimeFormat != "" && c.Time == Absent {
		return layout, errors.New("--time-format describes a column of times; name it with --time-column")
	}
	layout.ParseTime, err = Times(append(t.Values(c.Time), t.Further...), in.TimeFormat)
	if q, asked := errors.AsType[*question.Question](err); asked {
		return layout, show(t, firstRow(t, c.Time, func(cell string) bool { return !table.IsMissingTime(cell) }), q)
	}
	in.describeEdgeColumns(t, c)
	in.offerFlags(t, c, ends, weights, unused, layout.Sides)
	layout.Remarks = in.Remarks
	return layout, err
}

// checkDirections asks about a table in which only some edges are directed, and no types tell them apart.
func (in *inference) checkDirections(t *table.Head, c EdgeColumns, unused []*profile) error {
	cells := t.Values(c.Directed)
	isDirected := func(cell string) bool { directed, _ := ParseDirected(cell); return directed }
	if in.Undirected || in.Directed || c.Type != Absent || !slices.ContainsFunc(cells, isDirected) || table.All(cells, isDirected) {
		return nil
	}
	q := in.ask(t, "only some edges are directed, and all edges of one type go alike", question.If("direction does not matter", "--undirected"))
	if column := findTypes(t, c, unused); column != Absent && in.Type+in.TypeColumn == "" {
		q.Suggestions = slices.Insert(q.Suggestions, 0, question.If("their types differ", columnFlag(t, "--type-column", column)))
	}
	return q
}

// ParseDirected reads a cell of the column of directions.
func ParseDirected(cell string) (directed, ok bool) {
	directed, err := strconv.ParseBool(cell)
	if err == nil {
		return directed, true
	}
	directed = strings.EqualFold(cell, "directed")
	return directed, directed || strings.EqualFold(cell, "undirected")
}

// isDocument reports whether an object has lists or objects under two keys, and no text that could be an edge's end.
func isDocument(t *table.Head) bool {
	nested := 0
	for i, cell := range t.Sample[0] {
		if t.Nested[i] {
			continue
		}
		if strings.HasPrefix(cell, table.ListMark) {
			nested++
		} else if cell != "" && !among(cell, "true false") {
			return false
		}
	}
	return nested >= 2
}
