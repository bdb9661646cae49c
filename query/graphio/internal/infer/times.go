package infer

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// Excel counts the days of 1954 to 2119 in this range.
const firstExcelDay, lastExcelDay = 20_000, 80_000

// A TimeParser reads the cells of one column of times.
type TimeParser func(cell string) (time.Time, error)

var orderConditions = map[string]string{"dmy": "the day comes first", "mdy": "the month comes first", "ymd": "the year comes first"}

// Times returns the parser for a column with these cells. Unless a format is given, the cells must settle one.
func Times(cells []string, format string) (TimeParser, error) {
	if format != "" {
		return table.TimeParser(format)
	}
	cells = slices.DeleteFunc(slices.Clone(cells), table.IsMissingTime)
	if len(cells) == 0 {
		return orAsk(table.ParseTime), nil
	}
	orders := table.DateOrders(cells)
	digits := func(cell string) string { return digitsLayout(table.IntegerID(cell)) }
	middle := slices.Sorted(slices.Values(cells))[len(cells)/2]
	switch layout := digits(middle); {
	case len(orders) > 1:
		first := slices.IndexFunc(cells, func(cell string) bool { _, err := table.ParseTime(cell); return err != nil })
		return nil, askOrder(cells[first], orders)
	case len(orders) == 1:
		return table.TimeParser(orders[0])
	case layout != "" && mostly(cells, func(cell string) bool { return digits(cell) == layout || layout == "2006" && len(cell) == len(layout) }, 0.9):
		parse, err := table.TimeParser(layout)
		return func(cell string) (time.Time, error) {
			t, err := parse(cell)
			if err != nil || t.Year() > latestYear {
				return t, question.New(fmt.Errorf("time %.40q is not a date such as %s, as the times above it are", cell, middle),
					question.If("they all count seconds", "--time-format seconds"))
			}
			return t, nil
		}, err
	case mostly(cells, isExcelDay, 0.5):
		return nil, askExcel(middle)
	case table.All(cells, func(cell string) bool { return len(cell) == len("240131") && table.IsCompactDate("20"+cell) }):
		return nil, question.New(fmt.Errorf("time %.40q may be a date, or count seconds", middle),
			question.If("it is year, month and day", "--time-format 060102"), question.If("the times count seconds since 1970", "--time-format seconds"))
	case mostly(cells, isSmallNumber, 0.5):
		return orAsk(table.ParseTime), nil
	}
	return orAsk(func(cell string) (time.Time, error) {
		if len(cell) > len("45296.416666666664") || !isSmallNumber(cell) {
			return table.ParseTime(cell)
		} else if isExcelDay(cell) {
			return time.Time{}, askExcel(cell)
		}
		return time.Time{}, question.New(fmt.Errorf("time %.40q is unlike the others", cell), question.If("the times count seconds since 1970", "--time-format seconds"))
	}), nil
}

// latestYear ends a column of years.
const latestYear = 2100

// digitsLayout returns the layout of a year or a date in digits alone, or "".
func digitsLayout(cell string) string {
	if table.IsYear(cell) {
		return "2006"
	}
	return table.CompactLayout(cell)
}

func mostly(cells []string, test func(string) bool, share float64) bool {
	return float64(len(slices.DeleteFunc(slices.Clone(cells), test))) < (1-share)*float64(len(cells))
}

func isExcelDay(cell string) bool {
	day, err := table.GuessDecimal([]string{cell}, 0).Parse(cell)
	return err == nil && day >= firstExcelDay && day <= lastExcelDay
}

// isSmallNumber recognizes a number that is neither 0 nor a likely Unix time.
func isSmallNumber(cell string) bool {
	if len(cell) == len("1700000000") && table.IsInteger(cell) {
		return false
	}
	x, err := strconv.ParseFloat(cell, 64)
	return err == nil && x != 0 && math.Abs(x) < table.LikelyUnix
}

// orAsk makes a question of a date that parse cannot read for want of an order.
func orAsk(parse TimeParser) TimeParser {
	return func(cell string) (time.Time, error) {
		t, err := parse(cell)
		if err != nil && table.DateOrders([]string{cell}) != nil {
			err = askOrder(cell, table.DateOrders([]string{cell}))
		}
		return t, err
	}
}

func askOrder(cell string, orders []string) error {
	q := question.New(fmt.Errorf("the column does not settle the order of day, month and year in %.40q", cell))
	for _, order := range orders {
		q.Suggestions = append(q.Suggestions, question.If(orderConditions[order], "--time-format "+order))
	}
	return q
}

func askExcel(cell string) error {
	return question.New(fmt.Errorf("time %.40q may count days, as Excel does, or seconds", cell),
		question.If("the times count days", "--time-format excel"), question.If("the times count seconds since 1970", "--time-format seconds"))
}
