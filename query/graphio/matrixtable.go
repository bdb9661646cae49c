package graphio

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// matrixTable reads a matrix as NumPy, pandas, R and Gephi write it. A zero or an empty cell is no edge.
// Rows and columns without names are numbered from 0, or rows are named as the columns are.
type matrixTable struct {
	*input
	table   *table.Table
	first   int      // the first column of weights; before it are the rows' names
	targets []string // by column, from first
	mark    table.Decimal

	asymmetry arrays.Asymmetry
	twoSets   bool // some row is not named as its column is
}

func (in *input) readMatrixTable(t *table.Table) error {
	m := &matrixTable{input: in, table: t}
	if newProfile(t, 0).isText() || t.Names != nil && (t.Names[0] == "" || len(t.Sample) == t.Width-1 || among(normal(t.Names[0]), idNames+" "+nouns)) {
		m.first = 1
	}
	var cells []string
	for _, row := range t.Sample {
		cells = append(cells, row[min(m.first, len(row)):]...)
	}
	m.mark = in.decimal(t, cells)
	for i := m.first; i < t.Width; i++ {
		m.targets = append(m.targets, cmp.Or(table.Cell(t.Names, i), strconv.Itoa(i-m.first)))
	}
	in.describe("an adjacency matrix")
	if err := t.Each(m.addRow); err != nil {
		return err
	}
	if len(in.Kinds) == 0 && in.report.Records != len(m.targets) && m.first == 0 {
		return fmt.Errorf("the matrix has %d rows and %d columns, so they are two kinds of node; name them with --kinds row,column", in.report.Records, len(m.targets))
	}
	if !m.twoSets && in.report.Records == len(m.targets) {
		in.noteAsymmetry(m.asymmetry)
	}
	for _, target := range m.targets {
		if _, err := in.sink.addEnd(targetSide, target); err != nil {
			return err
		}
	}
	return nil
}

func (m *matrixTable) addRow(row []string) (err error) {
	t := m.table
	if len(table.Trimmed(row)) > t.Width || len(row) < t.Width {
		return fmt.Errorf("%s where the matrix has %d", table.Fields(len(row)), t.Width)
	}
	source := strconv.Itoa(m.report.Records)
	if m.first > 0 {
		source, err = idCell(t, row, 0)
	} else if len(m.Kinds) == 0 && m.report.Records < len(m.targets) {
		source = m.targets[m.report.Records]
	}
	m.twoSets = m.twoSets || source != table.Cell(m.targets, m.report.Records)
	if m.report.Records++; err == nil {
		_, err = m.sink.addEnd(sourceSide, source)
	}
	for i := m.first; i < t.Width && err == nil; i++ {
		if value, err := m.mark.Parse(row[i]); err == nil && value == 0 || table.IsMissing(row[i]) {
			continue
		}
		weight := 1.0
		if m.Weight != "none" {
			if weight, err = table.ParseWeight(row[i], m.mark); err != nil {
				return fmt.Errorf("%s: %w; --weight none ignores the values", columnName(t, i), err)
			}
		}
		m.asymmetry.Add(uint32(m.report.Records-1), uint32(i-m.first), weight)
		err = m.sink.AddEdge(source, m.targets[i-m.first], weight)
	}
	return err
}

// checkNotMatrix asks if a table whose ends are neither named nor chosen seems to be a matrix.
func (in *input) checkNotMatrix(t *table.Table) error {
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
	r := reading{"--format " + string(Matrix), "each cell is the weight between its row and its column"}
	collides := slices.ContainsFunc(t.Names, func(name string) bool { return rowNames.distinct[name] })
	if len(in.Kinds) == 0 && (!square || rows < columns && !diagonal && !mirrored) && (!named || collides) {
		r.flags += " --kinds row,column"
	}
	return in.ask(t, "this looks like a matrix, not a list of edges", r)
}

func (in *input) noteAsymmetry(a arrays.Asymmetry) {
	if a != 0 && len(in.Kinds) == 0 && !in.Directed && !in.Undirected {
		in.note("the matrix is not symmetric; --directed keeps the direction from row to column")
	}
}
