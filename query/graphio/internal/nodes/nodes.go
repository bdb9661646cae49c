// Package nodes reads the files that describe nodes: lists, tables, labels, splits, features and partitions.
package nodes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// reader reads one file into a graph.
type reader struct {
	*input.Input
	graph *mapping.Mapper
}

func newReader(file *input.Input, sink mapping.Sink) *reader {
	return &reader{file, mapping.New(file, sink)}
}

// Read reads a list of ids or a table of nodes.
func Read(file *input.Input, sink mapping.Sink) error {
	return newReader(file, sink).readNodeTable(infer.WantAll)
}

// Labels reads rows of a node and a label.
func Labels(file *input.Input, sink mapping.Sink) error {
	return newReader(file, sink).readNodeTable(infer.WantLabel)
}

// Split reads rows of a node and its split.
func Split(file *input.Input, sink mapping.Sink) error {
	return newReader(file, sink).readNodeTable(infer.WantSplit)
}

// nodeLayout keeps the ids of a plain list whole, although they may hold spaces.
func (in *reader) nodeLayout(wanted infer.Want) table.Layout {
	layout := in.Layout()
	layout.Recognize = in.Choices().NodeHeader
	if wanted == infer.WantAll {
		layout.Names = in.NodeColumns
	}
	if recognize := layout.Recognize; len(in.Properties) > 0 && wanted == infer.WantAll && layout.Names == nil { // which take their names from a header
		layout.Recognize = func(row []string) table.Likelihood {
			if hasData := func(cell string) bool { return table.IsNumber(cell) || table.IsDate(cell) }; slices.ContainsFunc(row, hasData) || strings.ContainsAny(row[0], "0123456789") {
				return recognize(row)
			}
			return max(recognize(row), table.Likely)
		}
	}
	isText := in.Lines != nil && in.Format != formats.JSONLines
	if isText && wanted == infer.WantAll && layout.Delimiter == 0 && len(layout.Names) < 2 && in.Choices().IsListOfIDs(in.Lines.Ahead(), layout.Marks()) {
		layout.Delimiter = table.WholeLine
	}
	return layout
}

func (in *reader) readNodeTable(wanted infer.Want) error {
	t, err := in.Table(in.nodeLayout(wanted), "kind", "label", "split")
	if err != nil {
		return err
	}
	return in.readNodeRows(t, wanted)
}

func (in *reader) readNodeRows(t *table.Table, wanted infer.Want) error {
	if len(t.Sample) == 0 {
		return input.ExpectNoRows(t)
	}
	if wanted == infer.WantFeatures && infer.HasVectorCounts(&t.Head) {
		_, _ = t.Next() // it is in the sample
		in.Note("skipped line %d as word2vec's counts", in.Lines.Number)
		t.Sample = t.Sample[1:]
	}
	c, err := infer.Nodes(t.Head, wanted, in.Choices())
	if err := in.Accept(t, c.Remarks, err); err != nil {
		return err
	}
	for _, p := range c.Properties {
		for i := 0; i < len(p.Choices) && in.SharedProperties != nil; i++ {
			in.SharedProperties[p.Choices[i]] = true
		}
	}
	in.Kind, in.LabelSeparator = cmp.Or(in.Kind, c.IDSpace), c.LabelSeparator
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
		in.Report.Records++
		last = table.Cell(row, c.ID)
		return in.SkipIfIncomplete(in.addNode(t, row, c, &features))
	})
	if err == nil && c.ID == infer.Absent && in.RowIDs != nil && in.Report.Records != len(in.RowIDs) {
		return fmt.Errorf("the file has %d rows, but --nodes names %d nodes", in.Report.Records, len(in.RowIDs))
	}
	if err == nil && infer.IsTotal(last) && in.Report.Records > 1 && !in.Verbatim && t.Delimiter != 0 && t.Width > 1 {
		return question.New(fmt.Errorf("the last row, %q, may add up the others; if it does, remove it", last), question.If("it is a node", "--verbatim"))
	}
	if features.missing > 0 {
		in.Note("took %d missing feature values as 0", features.missing)
	}
	return err
}

// nodeID returns the id in a row, or without a column of ids, the one for its position.
func (in *reader) nodeID(row []string, c *infer.NodeLayout) (string, error) {
	if c.ID == infer.Absent {
		return in.rowID(in.Report.Records - 1)
	}
	return c.IDs.Check(row, c.ID)
}

// rowID names row i of a file that holds no ids.
func (in *reader) rowID(i int) (string, error) {
	switch {
	case in.RowIDs == nil:
		return strconv.Itoa(i), nil
	case i < len(in.RowIDs):
		return in.RowIDs[i], nil
	}
	return "", fmt.Errorf("the file has more rows than the %d nodes that --nodes names", len(in.RowIDs))
}

func (in *reader) addNode(t *table.Table, row []string, c infer.NodeLayout, features *featureRow) error {
	id, err := in.nodeID(row, &c)
	if err != nil {
		return err
	}
	if err := in.graph.AddNode(id); err != nil {
		return err
	}
	for _, kind := range slices.DeleteFunc(table.Items(table.Cell(row, c.Kind)), c.IsNull) {
		if err := in.graph.SetKind(id, kind); err != nil {
			return err
		}
	}
	if err := c.CheckLabel(table.Cell(row, c.Label)); err != nil {
		return err
	}
	for _, label := range slices.DeleteFunc(in.SplitLabels(table.Cell(row, c.Label)), c.IsNull) {
		if err := in.graph.AddLabel(id, label); err != nil {
			return err
		}
	}
	if split := table.Cell(row, c.Split); !table.IsMissing(split) {
		if err := in.graph.SetSplit(id, infer.SplitName(split)); err != nil {
			return err
		}
	}
	if err := in.setProperties(id, row, c.Properties); err != nil || len(c.Features) == 0 {
		return err
	}
	if err := features.parseCells(t, row, c); err != nil {
		return err
	}
	return in.graph.SetFeatures(id, features.indices, features.values)
}

func (in *reader) setProperties(id string, row []string, columns []infer.PropertyColumn) error {
	for i := range columns {
		value, err := columns[i].Parse(table.Cell(row, columns[i].Column))
		if err == nil && value != nil {
			err = in.graph.SetProperty(id, columns[i].Name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
