package edges

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// noWeight stands for the weight of a JSON object that has none.
const noWeight = "\x00none"

// edgeRows turns the rows of a table into edges.
type edgeRows struct {
	*reader
	table     *table.Table
	columns   infer.EdgeLayout
	careful   bool // every id must be checked
	separator byte // between the targets in a cell, or 0
	detailed  bool // some column holds more than the ends and the weight
}

func (in *reader) readEdgeRows(t *table.Table, c infer.EdgeLayout) error {
	r := &edgeRows{reader: in, table: t, columns: c, careful: c.IDs.Always || c.Sides != nil}
	r.separator, _ = in.ListSeparator()
	r.detailed = max(c.Type, c.Time, c.Directed, c.Meaning) != infer.Absent
	if t.JSON {
		t.Absent[c.Weight] = noWeight
	}
	checked := t.Names != nil || in.Weight == "" // a chosen weight settles what uneven rows mean
	counts := c.CountLine
	err := t.Each(func(row []string) error {
		if counts != nil {
			counts = counts.After(in.Lines.Number, table.Cell(row, c.Source), table.Cell(row, c.Target))
		}
		if r.separator != 0 && len(table.Trimmed(row)) <= t.Width {
			return in.SkipIfIncomplete(r.addList(row))
		}
		if len(row) != t.Width || row[len(row)-1] == "" {
			if checked && !t.Fits(row) || len(row) <= max(c.Source, c.Target) && (!in.SkipIncomplete || t.Names == nil) {
				return infer.UnevenRow(&t.Head, row, counts, in.Choices())
			}
		}
		return r.add(row)
	})
	if err != nil {
		return err
	}
	if err = counts.Check(); err != nil {
		in.Lines.Number = counts.Line
	}
	return err
}

func (r *edgeRows) add(row []string) error {
	a, b := table.Cell(row, r.columns.Source), table.Cell(row, r.columns.Target)
	if r.careful || !infer.IsPlain(a) || !infer.IsPlain(b) {
		if err := r.checkEnds(row, a, b); err != nil {
			return r.SkipIfIncomplete(err)
		}
	}
	var edge mapping.Edge // filled in place, since a copy of one shows in the speed of an import
	edge.Source, edge.Target, edge.Weight = a, b, 1
	if r.columns.Weight != infer.Absent && table.Cell(row, r.columns.Weight) != noWeight {
		if err := r.graph.ParseWeight(&edge, table.Cell(row, r.columns.Weight), r.columns.Decimal); err != nil {
			return fmt.Errorf("%s: %w", r.table.ColumnName(r.columns.Weight), err)
		}
	}
	r.Report.Records++
	if r.detailed {
		if err := r.readDetails(row, &edge); err != nil {
			return err
		}
	}
	return r.graph.AddEdge(&edge)
}

func (r *edgeRows) checkEnds(row []string, a, b string) error {
	_, err := r.columns.IDs.Check(row, r.columns.Source)
	if err == nil {
		_, err = r.columns.IDs.Check(row, r.columns.Target)
	}
	if err == nil && r.columns.Sides != nil {
		err = r.columns.Sides.Check(a, b)
	}
	return err
}

// readDetails reads an edge's type, time, direction and meaning.
func (r *edgeRows) readDetails(row []string, edge *mapping.Edge) (err error) {
	c := &r.columns
	if slices.ContainsFunc([]int{c.Type, c.Time}, func(i int) bool { return strings.HasPrefix(table.Cell(row, i), table.ListMark) }) {
		return errors.New("a list or an object stands where the edge's type or time should")
	}
	edge.Type, edge.Meaning = table.Cell(row, c.Type), query.Meaning(table.Cell(row, c.Meaning))
	if !r.Verbatim && table.IsNull(edge.Type) {
		edge.Type = ""
	}
	if cell := table.Cell(row, c.Time); !table.IsMissingTime(cell) {
		edge.Time, err = c.ParseTime(cell)
		if err != nil {
			return fmt.Errorf("%s: %w", r.table.ColumnName(c.Time), err)
		}
	}
	if cell := table.Cell(row, c.Directed); cell != "" {
		directed, ok := infer.ParseDirected(cell)
		if !ok {
			return fmt.Errorf("%s is %.40q, not true or false", r.table.ColumnName(c.Directed), cell)
		}
		edge.Directed, edge.Undirected = directed, !directed
	}
	return nil
}

// addList adds an edge to each of a row's targets. A row with none adds its source.
func (r *edgeRows) addList(row []string) error {
	targets := table.SplitList(table.Cell(row, r.columns.Target), string(r.separator))
	source, err := r.columns.IDs.Check(row, r.columns.Source)
	if err == nil {
		_, err = r.graph.AddEnd(mapping.Source, source)
	}
	records := r.Report.Records
	row = slices.Clone(row)
	for i := 0; i < len(targets) && err == nil; i++ {
		row[r.columns.Target] = targets[i]
		err = r.add(row)
	}
	r.Report.Records = records + 1
	return err
}
