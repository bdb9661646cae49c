package nodes

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// Features reads sparse lines, a matrix with a row per node, or a table of an id and numbers.
func Features(file *input.Input, sink mapping.Sink) error {
	in := newReader(file, sink)
	switch {
	case in.Format == formats.NPY, in.Format == formats.NPZ:
		return in.readArrayFeatures()
	case in.IsWord2Vec():
		t := table.Spaced(in.Lines, true)
		in.DescribeText(t)
		return in.readNodeRows(t, infer.WantFeatures)
	case in.Format == formats.SVM, in.Format == "" && infer.IsSparseFeatures(in.Lines.Ahead(), in.Layout().Marks()):
		return in.readSparse()
	}
	return in.readNodeTable(infer.WantFeatures)
}

// featureRow gathers one node's non-zero features.
type featureRow struct {
	indices []uint32
	values  []float32
	widths  []int // how many indices each column of a table takes
	missing int   // cells without a value, over all rows
}

func (f *featureRow) reset() { f.indices, f.values = f.indices[:0], f.values[:0] }

func (f *featureRow) add(index int, value float64) {
	if float32(value) != 0 {
		f.indices, f.values = append(f.indices, uint32(index)), append(f.values, float32(value))
	}
}

func (f *featureRow) Len() int           { return len(f.indices) }
func (f *featureRow) Less(i, j int) bool { return f.indices[i] < f.indices[j] }
func (f *featureRow) Swap(i, j int) {
	f.indices[i], f.indices[j] = f.indices[j], f.indices[i]
	f.values[i], f.values[j] = f.values[j], f.values[i]
}

// parseCells numbers the features in column order. A column of lists takes a number for each item of
// its longest list in the sample, so that a null or short list moves nothing.
func (f *featureRow) parseCells(t *table.Table, row []string, c infer.NodeLayout) error {
	f.reset()
	if f.widths == nil {
		f.widths = featureWidths(t, c.Features)
	}
	start := 0
	for i, column := range c.Features {
		cell, width := row[column], f.widths[i]
		length := table.Length(cell)
		if length > width && i < len(c.Features)-1 {
			return fmt.Errorf("feature %s has %d numbers here, but at most %d in the first rows, which would move the later columns; "+
				"give its lists one length", t.ColumnName(column), length, width)
		} else if start+length > limits.MaxFeatureIndex {
			return fmt.Errorf("%w: feature %s reaches past the limit of %d features", limits.ErrInvalid, t.ColumnName(column), limits.MaxFeatureIndex)
		}
		f.missing += max(0, width-length)
		err := table.EachNumber(cell, func(place int, number string) error { return f.parseNumber(start+place, number, c.Decimal) })
		if err != nil {
			return fmt.Errorf("feature %s: %w", t.ColumnName(column), err)
		}
		start += width
	}
	return nil
}

func featureWidths(t *table.Table, columns []int) []int {
	widths := make([]int, len(columns))
	for i, column := range columns {
		for _, cell := range t.Values(column) {
			widths[i] = max(widths[i], table.Length(cell))
		}
	}
	return widths
}

func (f *featureRow) parseNumber(index int, cell string, decimal table.Decimal) error {
	switch {
	case table.IsMissing(cell):
		f.missing++
	case strings.EqualFold(cell, "true"):
		f.add(index, 1)
	case !strings.EqualFold(cell, "false"):
		value, err := decimal.Parse(cell)
		f.add(index, value)
		return err
	}
	return nil
}

func (in *reader) readSparse() error {
	in.Report.Format = formats.SVM
	splitter := table.Splitter{Delimiter: table.Spaces, Most: limits.MaxLine / len(" 0:1"), Hashes: in.Comments == "none"}
	var features featureRow
	var early infer.FeatureIDs
	return in.Lines.Each(in.Layout().Marks(), func(line string) error {
		row, err := splitter.Split(line)
		if err != nil || len(row) == 0 {
			return err
		}
		if index, value, _ := strings.Cut(row[0], ":"); table.IsInteger(index) && table.IsNumber(value) && line[0] != '"' {
			return fmt.Errorf("the line starts with %.40q, not a node; quote an id of that form", row[0])
		}
		if err := early.Check(row, 0); err != nil && in.ID == "" {
			return fmt.Errorf("%w; a line starts with its node, not with a label as in LIBSVM; keep it with --id-column 1", err)
		}
		features.reset()
		for _, pair := range row[1:] {
			if err := features.parsePair(pair); err != nil {
				return err
			}
		}
		if !slices.IsSorted(features.indices) {
			sort.Sort(&features)
		}
		in.Report.Records++
		return in.graph.SetFeatures(row[0], features.indices, features.values)
	})
}

func (f *featureRow) parsePair(pair string) error {
	indexText, valueText, _ := strings.Cut(pair, ":")
	index, indexErr := strconv.ParseUint(indexText, 10, 32)
	value, valueErr := table.Decimal(0).Parse(valueText)
	switch {
	case index >= limits.MaxFeatureIndex:
		return fmt.Errorf("%w: feature index %.40s is over the limit of %d", limits.ErrInvalid, indexText, limits.MaxFeatureIndex-1)
	case cmp.Or(indexErr, valueErr) != nil:
		return fmt.Errorf("%.40q is not index:value, with a whole index from 0 and a number", pair)
	}
	f.add(int(index), value)
	return nil
}
