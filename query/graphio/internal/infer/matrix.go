package infer

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// A MatrixLayout says how to read a table that has a weight in each cell.
type MatrixLayout struct {
	First   int      // the first column of weights; before it are the rows' names
	Targets []string // by column, from First
	Decimal table.Decimal
}

func (in *inference) matrixLayout(t *table.Head) *MatrixLayout {
	m := &MatrixLayout{}
	if newProfile(t, 0).isText() || t.Names != nil && (t.Names[0] == "" || len(t.Sample) == t.Width-1 || among(normal(t.Names[0]), idNames+" "+nouns)) {
		m.First = 1
	}
	var cells []string
	for _, row := range t.Sample {
		cells = append(cells, row[min(m.First, len(row)):]...)
	}
	m.Decimal = in.decimal(t, cells)
	for i := m.First; i < t.Width; i++ {
		m.Targets = append(m.Targets, cmp.Or(table.Cell(t.Names, i), strconv.Itoa(i-m.First)))
	}
	return m
}

// checkNotMatrix asks if a table whose ends are neither named nor chosen seems to be a matrix.
func (in *inference) checkNotMatrix(t *table.Head) error {
	rowNames, first := newProfile(t, 0), 0
	if rowNames.unique() && (rowNames.isText() || t.Names != nil && (t.Names[0] == "" || !rowNames.isRating() || len(rowNames.cells) > 2)) {
		first = 1
	}
	rows, columns := len(t.Sample), t.Width-first
	zeros, ones, mirrored, diagonal := 0, 0, true, true
	for i, row := range t.Sample {
		if len(row) < t.Width || len(table.Trimmed(row)) > t.Width {
			return nil
		}
		for j, cell := range row[first:t.Width] {
			value, err := table.Decimal(0).Parse(cell)
			switch {
			case value == 0 && (err == nil || cell == "" && t.Names != nil):
				zeros++
			case err != nil:
				return nil
			case value == 1:
				ones++
			}
			diagonal = diagonal && (i != j || value == 0)
			mirrored = mirrored && (j >= rows || table.Cell(t.Sample[j], first+i) == cell)
		}
	}
	// The first rows of a large matrix are all that is seen of it.
	square := rows == columns || rows < columns && columns > wideTable && rows > 1
	binary := zeros > 0 && zeros+ones == rows*columns
	named := first == 1 && t.Names != nil
	switch {
	case rows < 2 || columns < 2 || columns == 2 && (!named || !binary || !rowNames.isText()):
		return nil
	case binary && (columns > 3 || square || named), square && diagonal && (mirrored || columns > 3), square && mirrored && columns > 3:
	case named && !slices.ContainsFunc(t.Columns()[1:], func(column int) bool { return len(t.Values(column)) == rows }): // each has gaps
	case columns > 3 && 2*zeros >= rows*columns, named && t.Names[0] == "" && rowNames.isText():
	default:
		return nil
	}
	r := question.If("each cell is the weight between its row and its column", "--format matrix")
	collides := slices.ContainsFunc(t.Names, func(name string) bool { return rowNames.distinct[name] })
	if len(in.Kinds) == 0 && (!square || rows < columns && !diagonal && !mirrored) && (!named || collides) {
		r.Flags += " --kinds row,column"
	}
	return in.ask(t, "this looks like a matrix, not a list of edges", r)
}
