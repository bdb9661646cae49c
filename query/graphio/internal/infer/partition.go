package infer

import "github.com/gelsumm/gelsumm/query/graphio/internal/table"

const supernodeNames = "supernode partition cluster community group block part component prediction label"

// A PartitionLayout holds the columns of a table that puts each node in a supernode.
type PartitionLayout struct {
	ID, Supernode int
	Remarks
}

// PartitionHeader says how surely a row names the columns of such a table.
func (c Choices) PartitionHeader(row []string) table.Likelihood {
	if names := normals(row); findName(names, idNames) != Absent && findName(names, supernodeNames) != Absent {
		return table.Sure
	}
	return c.NodeHeader(row)
}

// Partition infers the layout of such a table, which has a value.
func Partition(t table.Head, choices Choices) (layout PartitionLayout, err error) {
	layout.ID, err = ChosenColumn(&t, "--id-column", choices.ID)
	if err != nil {
		return layout, err
	}
	names := normals(t.Names)
	if layout.ID == Absent {
		layout.ID = findIDColumn(&t, names)
	}
	named := findName(names, supernodeNames, layout.ID)
	layout.Supernode, err = onlyColumn(&t, "supernode", named, dataColumns(&t, layout.ID, named))
	if err != nil {
		return layout, err
	}
	layout.describe("id %s", t.ColumnName(layout.ID))
	layout.describe("supernode %s", t.ColumnName(layout.Supernode))
	return layout, nil
}
