package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// edgeRows turns the rows of a table into edges.
type edgeRows struct {
	*input
	table     *table.Table
	columns   edgeColumns
	mark      table.Decimal
	parseTime func(string) (time.Time, error)
	separator byte   // between the targets in a cell, or 0
	sides     *sides // or nil
}

func (in *input) newEdgeRows(t *table.Table, c edgeColumns) *edgeRows {
	r := &edgeRows{input: in, table: t, columns: c, mark: in.decimal(t, t.Values(c.weight)), parseTime: parseTime}
	r.separator, _ = in.listSeparator()
	r.sides = in.declaredSides(t, c)
	switch times := t.Values(c.time); {
	case table.All(times, isCompactDate):
		r.parseTime = parseCompactDate
		in.note("took times such as %s as dates, not as Unix seconds", times[0])
	case table.All(times, isYear):
		in.note("took times such as %s as Unix seconds; write a year as %[1]s-01-01", times[0])
	}
	return r
}

func (r *edgeRows) add(row []string) error {
	a, err := idCell(r.table, row, r.columns.source)
	if err != nil {
		return err
	}
	b, err := idCell(r.table, row, r.columns.target)
	if err != nil {
		return err
	}
	if r.sides != nil {
		if err := r.sides.check(a, b); err != nil {
			return err
		}
	}
	weight := 1.0
	if r.columns.weight != absent {
		if weight, err = table.ParseWeight(table.Cell(row, r.columns.weight), r.mark); err != nil {
			return fmt.Errorf("%w; --weight none ignores %s", err, columnName(r.table, r.columns.weight))
		}
	}
	r.report.Records++
	if r.columns.edgeType == absent && r.columns.time == absent && r.columns.directed == absent {
		return r.sink.AddEdge(a, b, weight)
	}
	return r.addTyped(row, query.TypedEdge{Source: a, Target: b, Weight: weight, Type: r.Type, Directed: r.Directed})
}

func (r *edgeRows) addTyped(row []string, edge query.TypedEdge) (err error) {
	c := r.columns
	if slices.ContainsFunc([]int{c.edgeType, c.time}, func(i int) bool { return strings.HasPrefix(table.Cell(row, i), table.ListMark) }) {
		return errors.New("a list or an object stands where the edge's type or time should")
	}
	if c.edgeType != absent {
		edge.Type = table.Cell(row, c.edgeType)
	}
	if cell := table.Cell(row, c.time); cell != "" {
		if edge.Time, err = r.parseTime(cell); err != nil {
			return fmt.Errorf("%s: %w", columnName(r.table, c.time), err)
		}
	}
	if cell := table.Cell(row, c.directed); cell != "" {
		if edge.Directed, err = strconv.ParseBool(cell); err != nil {
			return fmt.Errorf("%s is %.40q, not true or false", columnName(r.table, c.directed), cell)
		}
	}
	return r.sink.passEdge(edge)
}

// Whole numbers are taken for years, or for dates in eight digits, only in this range.
const firstYear, lastYear = 1900, 2100

func isYear(cell string) bool {
	year, err := strconv.Atoi(cell)
	return err == nil && year >= firstYear && year <= lastYear
}

func isCompactDate(cell string) bool {
	_, err := time.Parse("20060102", cell)
	return err == nil && isYear(cell[:4])
}

func parseCompactDate(cell string) (time.Time, error) {
	date, err := time.Parse("20060102", cell)
	if err != nil {
		return date, fmt.Errorf("time %.40q is not a date such as 20240131, as the times above it are", cell)
	}
	return date, nil
}
