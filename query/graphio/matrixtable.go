package graphio

import (
	"fmt"
	"strconv"

	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// matrixTable reads a matrix as NumPy, pandas, R and Gephi write it. A zero or an empty cell is no edge.
// Rows and columns without names are numbered from 0, or rows are named as the columns are.
type matrixTable struct {
	*input
	table *table.Table
	*infer.MatrixLayout

	asymmetry arrays.Asymmetry
	twoSets   bool // some row is not named as its column is
}

func (in *input) readMatrixTable(t *table.Table, layout *infer.MatrixLayout) error {
	m := &matrixTable{input: in, table: t, MatrixLayout: layout}
	if err := t.Each(m.addRow); err != nil {
		return err
	}
	if len(in.Kinds) == 0 && in.report.Records != len(m.Targets) && m.First == 0 {
		return fmt.Errorf("the matrix has %d rows and %d columns, so they are two kinds of node; name them with --kinds row,column", in.report.Records, len(m.Targets))
	}
	if !m.twoSets && in.report.Records == len(m.Targets) {
		in.noteAsymmetry(m.asymmetry)
	}
	for _, target := range m.Targets {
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
	if m.First > 0 {
		source, err = t.ID(row, 0)
	} else if len(m.Kinds) == 0 && m.report.Records < len(m.Targets) {
		source = m.Targets[m.report.Records]
	}
	m.twoSets = m.twoSets || source != table.Cell(m.Targets, m.report.Records)
	m.report.Records++
	if err == nil {
		_, err = m.sink.addEnd(sourceSide, source)
	}
	for i := m.First; i < t.Width && err == nil; i++ {
		if value, err := m.Decimal.Parse(row[i]); err == nil && value == 0 || table.IsMissing(row[i]) {
			continue
		}
		weight := 1.0
		if m.Weight != "none" {
			weight, err = m.sink.parseWeight(row[i], m.Decimal)
			if err != nil {
				return fmt.Errorf("%s: %w; --weight none ignores the values", t.ColumnName(i), err)
			}
		}
		m.asymmetry.Add(uint32(m.report.Records-1), uint32(i-m.First), weight)
		err = m.sink.addEntry(source, m.Targets[i-m.First], weight)
	}
	return err
}

func (in *input) noteAsymmetry(a arrays.Asymmetry) {
	if a != 0 && len(in.Kinds) == 0 && !in.Directed && !in.Undirected {
		in.note("the matrix is not symmetric; --directed keeps the direction from row to column")
	}
}
