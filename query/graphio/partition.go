package graphio

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// ReadPartition reads rows of a node and the name of its supernode, and passes each to place,
// which may be a query.Loader's SetSupernode. place must copy the strings that it keeps.
func ReadPartition(ctx context.Context, r io.Reader, place func(id, supernode string) error, options Options) (Report, error) {
	options.Properties = nil
	return read(ctx, r, nil, options.forNodes(), func(in *input) error { return in.readPartition(place) })
}

func (in *input) readPartition(place func(id, supernode string) error) error {
	layout := in.layout()
	layout.Recognize = in.choices().PartitionHeader
	t, err := in.table(layout)
	if err != nil {
		return err
	}
	if len(t.Sample) == 0 || len(t.Columns()) == 0 {
		return expectNoRows(t)
	}
	c, err := infer.Partition(t.Head, in.choices())
	if err := in.accept(t, c.Remarks, err); err != nil {
		return err
	}
	return t.Each(func(row []string) error {
		if len(table.Trimmed(row)) > t.Width {
			return fmt.Errorf("%s where the table has %d; quote a field that holds the delimiter", table.Fields(len(row)), t.Width)
		}
		in.report.Records++
		node, nodeErr := t.ID(row, c.ID)
		name, nameErr := t.ID(row, c.Supernode)
		if err := cmp.Or(nodeErr, nameErr); err != nil {
			return err
		}
		node = in.sink.spell(node)
		if in.Kind != "" {
			node = in.Kind + ":" + node
		}
		return place(node, name)
	})
}

// superedgeSink takes a file's edges as superedges, and drops whatever it says of their ends.
type superedgeSink struct {
	loader *query.Loader
	given  bool
}

func (s *superedgeSink) AddEdge(a, b string, weight float64) error {
	s.given = true
	return s.loader.AddSuperedge(a, b, weight)
}

func (*superedgeSink) AddNode(string) error                          { return nil }
func (*superedgeSink) SetKind(_, _ string) error                     { return nil }
func (*superedgeSink) AddLabel(_, _ string) error                    { return nil }
func (*superedgeSink) SetSplit(_, _ string) error                    { return nil }
func (*superedgeSink) SetFeatures(string, []uint32, []float32) error { return nil }
