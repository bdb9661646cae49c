package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// noWeight stands for the weight of a JSON object that has none.
const noWeight = "\x00none"

// edgeRows turns the rows of a table into edges.
type edgeRows struct {
	*input
	table     *table.Table
	columns   infer.EdgeLayout
	parseTime func(string) (time.Time, error)
	separator byte // between the targets in a cell, or 0
}

func (in *input) readEdgeRows(t *table.Table, c infer.EdgeLayout) error {
	r := &edgeRows{input: in, table: t, columns: c, parseTime: table.ParseTime}
	r.separator, _ = in.listSeparator()
	if c.CompactDates {
		r.parseTime = table.ParseCompactDate
	}
	if t.JSON {
		t.Absent[c.Weight] = noWeight
	}
	checked := t.Names != nil || in.Weight == "" // a chosen weight settles what uneven rows mean
	counts := c.CountLine
	err := t.Each(func(row []string) error {
		if counts != nil {
			counts = counts.After(in.lines.Number, table.Cell(row, c.Source), table.Cell(row, c.Target))
		}
		if r.separator != 0 && len(table.Trimmed(row)) <= t.Width {
			return r.addList(row)
		}
		if len(row) != t.Width || row[len(row)-1] == "" {
			if checked && !t.Fits(row) || len(row) <= max(c.Source, c.Target) {
				return infer.UnevenRow(&t.Head, row, counts, in.choices())
			}
		}
		return r.add(row)
	})
	if err != nil {
		return err
	}
	if err = counts.Check(); err != nil {
		in.lines.Number = counts.Line
	}
	return err
}

func (r *edgeRows) add(row []string) error {
	a, err := r.table.ID(row, r.columns.Source)
	if err != nil {
		return err
	}
	b, err := r.table.ID(row, r.columns.Target)
	if err != nil {
		return err
	}
	if r.columns.Sides != nil {
		if err := r.columns.Sides.Check(a, b); err != nil {
			return err
		}
	}
	edge := query.TypedEdge{Source: a, Target: b, Weight: 1, Type: r.Type, Directed: r.Directed}
	cell := table.Cell(row, r.columns.Weight)
	rated := r.columns.Weight != infer.Absent && cell != noWeight
	if rated {
		edge.Weight, err = r.sink.parseWeight(cell, r.columns.Decimal)
		if err != nil {
			return fmt.Errorf("%w; --weight none ignores %s", err, r.table.ColumnName(r.columns.Weight))
		}
	}
	r.report.Records++
	if r.columns.Type != infer.Absent || r.columns.Time != infer.Absent || r.columns.Directed != infer.Absent {
		err = r.readDetails(row, &edge)
	}
	if err == nil && rated {
		err = r.sink.rate(&edge)
	}
	if err != nil {
		return err
	}
	return r.sink.passEdge(edge)
}

// readDetails reads an edge's type, time and direction.
func (r *edgeRows) readDetails(row []string, edge *query.TypedEdge) (err error) {
	c := &r.columns
	if slices.ContainsFunc([]int{c.Type, c.Time}, func(i int) bool { return strings.HasPrefix(table.Cell(row, i), table.ListMark) }) {
		return errors.New("a list or an object stands where the edge's type or time should")
	}
	if c.Type != infer.Absent {
		edge.Type = table.Cell(row, c.Type)
	}
	if cell := table.Cell(row, c.Time); cell != "" {
		edge.Time, err = r.parseTime(cell)
		if err != nil {
			return fmt.Errorf("%s: %w", r.table.ColumnName(c.Time), err)
		}
	}
	if cell := table.Cell(row, c.Directed); cell != "" {
		edge.Directed, err = strconv.ParseBool(cell)
		if err != nil {
			return fmt.Errorf("%s is %.40q, not true or false", r.table.ColumnName(c.Directed), cell)
		}
	}
	return nil
}

// addList adds an edge to each of a row's targets. A row with none adds its source.
func (r *edgeRows) addList(row []string) error {
	targets := table.SplitList(table.Cell(row, r.columns.Target), r.separator)
	source, err := r.table.ID(row, r.columns.Source)
	if err == nil {
		_, err = r.sink.addEnd(sourceSide, source)
	}
	records := r.report.Records
	row = slices.Clone(row)
	for i := 0; i < len(targets) && err == nil; i++ {
		row[r.columns.Target] = targets[i]
		err = r.add(row)
	}
	r.report.Records = records + 1
	return err
}
