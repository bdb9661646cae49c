package graphio

import (
	"fmt"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// readMatrixTable reads an adjacency matrix whose header and first column name the nodes, as
// Gephi, pandas and R write it. A zero or an empty cell is no edge.
func (in *input) readMatrixTable(t *table.Table) error {
	in.describe("an adjacency matrix")
	var cells []string
	for _, row := range t.Sample {
		cells = append(cells, row[1:]...)
	}
	decimal := in.decimal(t, cells)
	if len(in.Kinds) > 0 {
		for _, name := range t.Names[1:] {
			if _, err := in.sink.addEnd(targetSide, name); err != nil {
				return err
			}
		}
	}
	return t.Each(func(row []string) error {
		if !fits(t, row) || len(row) < t.Width {
			return fmt.Errorf("%s where the header has %d", fields(len(row)), t.Width)
		}
		a, err := idCell(t, row, 0)
		if err != nil {
			return err
		}
		in.report.Records++
		if _, err := in.sink.addEnd(sourceSide, a); err != nil {
			return err
		}
		for i := 1; i < t.Width; i++ {
			if value, err := decimal.Parse(row[i]); err == nil && value == 0 || table.IsMissing(row[i]) {
				continue
			}
			weight := 1.0
			if in.Weight != "none" {
				if weight, err = parseWeight(row[i], decimal); err != nil {
					return fmt.Errorf("%s: %w; --weight none ignores the values", columnName(t, i), err)
				}
			}
			if err := in.sink.AddEdge(a, t.Names[i], weight); err != nil {
				return err
			}
		}
		return nil
	})
}
