package edges

import (
	"fmt"
	"strconv"

	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// matrixTable reads a matrix as NumPy, pandas, R and Gephi write it. A zero or an empty cell is no edge.
// Rows and columns without names are numbered from 0, or rows are named as the columns are.
type matrixTable struct {
	*reader
	table *table.Table
	*infer.MatrixLayout

	asymmetry arrays.Asymmetry
	twoSets   bool // some row is not named as its column is
}

func (in *reader) readMatrixTable(t *table.Table, layout *infer.MatrixLayout) error {
	m := &matrixTable{reader: in, table: t, MatrixLayout: layout}
	in.directIfAsymmetric()
	if err := t.Each(m.addRow); err != nil {
		return err
	}
	if len(in.Kinds) == 0 && in.Report.Records != len(m.Targets) && m.First == 0 {
		return fmt.Errorf("the matrix has %d rows and %d columns, so they are two kinds of node; name them with --kinds row,column", in.Report.Records, len(m.Targets))
	}
	if !m.twoSets && in.Report.Records == len(m.Targets) {
		if err := in.checkSymmetry(m.asymmetry); err != nil {
			return err
		}
	}
	for _, target := range m.Targets {
		if _, err := in.graph.AddEnd(mapping.Target, target); err != nil {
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
	source := strconv.Itoa(m.Report.Records)
	if m.First > 0 {
		source, err = t.ID(row, 0)
	} else if len(m.Kinds) == 0 && m.Report.Records < len(m.Targets) {
		source = m.Targets[m.Report.Records]
	}
	m.twoSets = m.twoSets || source != table.Cell(m.Targets, m.Report.Records)
	m.Report.Records++
	if err == nil {
		_, err = m.graph.AddEnd(mapping.Source, source)
	}
	for i := m.First; i < t.Width && err == nil; i++ {
		if value, err := m.Decimal.Parse(row[i]); err == nil && value == 0 || table.IsMissing(row[i]) {
			continue
		}
		edge := mapping.Between(source, m.Targets[i-m.First])
		if m.Weight != "none" {
			if err := m.graph.ParseWeight(&edge, row[i], m.Decimal); err != nil {
				return fmt.Errorf("%s: %w", t.ColumnName(i), err)
			}
		}
		m.asymmetry.Add(uint32(m.Report.Records-1), uint32(i-m.First), edge.Weight)
		err = m.graph.AddEdge(&edge)
	}
	return err
}
