package graphio

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// ReadNodes reads a list of ids, one a line, or a table whose header names an id column and any
// of kind, label and split. Its other columns of numbers are features, unless Options.Properties
// keeps them as properties. Sink.AddNode is called once a row, in order.
func ReadNodes(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, options.forNodes(), func(in *input) error { return in.readNodeTable(infer.WantAll) })
}

// ReadLabels reads rows of a node and a label. A node with several labels has a row for each, or
// a list in JSON Lines and Parquet.
func ReadLabels(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, options.forNodes(), func(in *input) error { return in.readNodeTable(infer.WantLabel) })
}

// ReadSplit reads rows of a node and its split: train, val or test.
func ReadSplit(ctx context.Context, r io.Reader, sink Sink, options Options) (Report, error) {
	return read(ctx, r, sink, options.forNodes(), func(in *input) error { return in.readNodeTable(infer.WantSplit) })
}

// nodeLayout keeps the ids of a plain list whole, although they may hold spaces.
func (in *input) nodeLayout(wanted infer.Want) table.Layout {
	layout := in.layout()
	layout.Recognize = in.choices().NodeHeader
	if len(in.Properties) > 0 && wanted == infer.WantAll { // which take their names from it
		layout.Header = cmp.Or(layout.Header, "yes")
	}
	isText := in.lines != nil && in.Format != JSONLines
	if isText && wanted == infer.WantAll && layout.Delimiter == 0 && in.choices().IsListOfIDs(in.lines.Ahead(), layout.Marks()) {
		layout.Delimiter = table.WholeLine
	}
	return layout
}

func (in *input) readNodeTable(wanted infer.Want) error {
	t, err := in.table(in.nodeLayout(wanted), "kind", "label", "split")
	if err != nil {
		return err
	}
	return in.readNodeRows(t, wanted)
}

func (in *input) readNodeRows(t *table.Table, wanted infer.Want) error {
	if len(t.Sample) == 0 {
		return expectNoRows(t)
	}
	if wanted == infer.WantFeatures && infer.HasVectorCounts(&t.Head) {
		_, _ = t.Next() // it is in the sample
		in.note("skipped line %d as word2vec's counts", in.lines.Number)
		t.Sample = t.Sample[1:]
	}
	c, err := infer.Nodes(t.Head, wanted, in.choices())
	if err := in.accept(t, c.Remarks, err); err != nil {
		return err
	}
	for _, p := range c.Properties {
		if in.sharedProperties != nil {
			in.sharedProperties[p.Choice] = true
		}
	}
	var features featureRow
	var early infer.FeatureIDs
	var last string
	err = t.Each(func(row []string) error {
		if len(table.Trimmed(row)) > t.Width || len(row) < t.Width && (t.Names == nil || len(c.Features) > 0) {
			return fmt.Errorf("%s where the table has %d; quote a field that holds the delimiter, and give each label a row", table.Fields(len(row)), t.Width)
		}
		if wanted == infer.WantFeatures && c.ID != infer.Absent && in.ID == "" {
			if err := early.Check(row, c.ID); err != nil {
				return fmt.Errorf("%w; if the rows have no ids use --id-column none, or keep them with --id-column %d", err, c.ID+1)
			}
		}
		in.report.Records++
		last = table.Cell(row, c.ID)
		return in.addNode(t, row, c, &features)
	})
	if err == nil && c.ID == infer.Absent && in.RowIDs != nil && in.report.Records != len(in.RowIDs) {
		return fmt.Errorf("the file has %d rows, but --nodes names %d nodes", in.report.Records, len(in.RowIDs))
	}
	if infer.IsTotal(last) {
		in.note("took the last row, %q, as a node; remove it if it adds up the others", last)
	}
	if features.missing > 0 {
		in.note("took %d missing feature values as 0", features.missing)
	}
	return err
}

// nodeID returns the id in a row, or without a column of ids, the one for its position.
func (in *input) nodeID(t *table.Table, row []string, column int) (string, error) {
	if column == infer.Absent {
		return in.rowID(in.report.Records - 1)
	}
	return t.ID(row, column)
}

// rowID names row i of a file that holds no ids.
func (in *input) rowID(i int) (string, error) {
	switch {
	case in.RowIDs == nil:
		return strconv.Itoa(i), nil
	case i < len(in.RowIDs):
		return in.RowIDs[i], nil
	}
	return "", fmt.Errorf("the file has more rows than the %d nodes that --nodes names", len(in.RowIDs))
}

func (in *input) addNode(t *table.Table, row []string, c infer.NodeLayout, features *featureRow) error {
	id, err := in.nodeID(t, row, c.ID)
	if err != nil {
		return err
	}
	if err := in.sink.AddNode(id); err != nil {
		return err
	}
	for _, kind := range table.Items(table.Cell(row, c.Kind)) {
		if err := in.sink.SetKind(id, kind); err != nil {
			return err
		}
	}
	for _, label := range table.Items(table.Cell(row, c.Label)) {
		if err := in.sink.AddLabel(id, label); err != nil {
			return err
		}
	}
	if split := table.Cell(row, c.Split); !table.IsMissing(split) {
		if err := in.sink.SetSplit(id, splitName(split)); err != nil {
			return err
		}
	}
	if err := in.setProperties(id, row, c.Properties); err != nil || len(c.Features) == 0 {
		return err
	}
	if err := features.parseCells(t, row, c); err != nil {
		return err
	}
	return in.sink.SetFeatures(id, features.indices, features.values)
}

func splitName(cell string) string {
	switch name := strings.ToLower(cell); name {
	case "train", "training":
		return "train"
	case "val", "valid", "validation", "dev":
		return "val"
	case "test", "testing":
		return "test"
	}
	return cell
}

func (in *input) setProperties(id string, row []string, columns []infer.PropertyColumn) error {
	for i := range columns {
		value, err := columns[i].Parse(table.Cell(row, columns[i].Column))
		if err == nil && value != nil {
			err = in.sink.SetProperty(id, columns[i].Name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
