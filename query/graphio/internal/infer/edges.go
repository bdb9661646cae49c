package infer

import (
	"errors"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// An EdgeLayout says how to read a table of edges.
type EdgeLayout struct {
	Matrix *MatrixLayout // if the table is an adjacency matrix, in place of all but the remarks

	EdgeColumns
	Decimal      table.Decimal // of the weights
	CompactDates bool          // the times are dates such as 20240131

	// Unless they are nil, these are to see each row.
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
	in.describeEdgeColumns(&t, c)
	layout := EdgeLayout{EdgeColumns: c, Decimal: in.decimal(&t, t.Values(c.Weight)), Sides: in.declaredSides(&t, c), CountLine: in.suspectCountLine(&t)}
	switch times := t.Values(c.Time); {
	case table.All(times, table.IsCompactDate):
		layout.CompactDates = true
		in.note("took times such as %s as dates, not as Unix seconds", times[0])
	case table.All(times, table.IsYear):
		in.note("took times such as %s as Unix seconds; write a year as %[1]s-01-01", times[0])
	}
	layout.Remarks = in.Remarks
	return layout, nil
}

// isDocument reports whether an object has lists or objects under two keys, and no text that could be an edge's end.
func isDocument(t *table.Head) bool {
	nested := 0
	for _, cell := range t.Sample[0] {
		if strings.HasPrefix(cell, table.ListMark) {
			nested++
		} else if cell != "" && !among(cell, "true false") {
			return false
		}
	}
	return nested >= 2
}
