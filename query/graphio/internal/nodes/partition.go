package nodes

import (
	"cmp"
	"fmt"

	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// Partition reads rows of a node and the name of its supernode.
func Partition(file *input.Input, sink mapping.Sink) error {
	in := newReader(file, sink)
	in.Properties = nil
	layout := in.Layout()
	layout.Recognize = in.Choices().PartitionHeader
	t, err := in.Table(layout)
	if err != nil {
		return err
	}
	if len(t.Sample) == 0 || len(t.Columns()) == 0 {
		return input.ExpectNoRows(t)
	}
	c, err := infer.Partition(t.Head, in.Choices())
	if err := in.Accept(t, c.Remarks, err); err != nil {
		return err
	}
	return t.Each(func(row []string) error {
		if len(table.Trimmed(row)) > t.Width {
			return fmt.Errorf("%s where the table has %d; quote a field that holds the delimiter", table.Fields(len(row)), t.Width)
		}
		in.Report.Records++
		node, nodeErr := t.ID(row, c.ID)
		name, nameErr := t.ID(row, c.Supernode)
		if err := cmp.Or(nodeErr, nameErr); err != nil {
			return err
		}
		return in.graph.SetSupernode(node, name)
	})
}
