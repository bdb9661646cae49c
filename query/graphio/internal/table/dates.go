package table

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file reads dates as people write them.

// maxDateBytes is longer than any written date.
const maxDateBytes = 80

// dateOrders are the orders of day, month and year.
var dateOrders = []string{"dmy", "mdy", "ymd"}

var (
	// writtenDate matches three parts, and then any hour, minute, second, fraction, AM or PM, zone and offset.
	writtenDate = regexp.MustCompile(`^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? )?(\d+|[A-Z]+)(?:ST|ND|RD|TH)?[-/. ]+(\d+|[A-Z]+)(?:ST|ND|RD|TH)?[-/., ]+(\d+)\.?` +
		`(?:(?:[T:]|,? +(?:AT )?)(\d\d?)[:.](\d\d)(?:[:.](\d\d)(?:[.,](\d{1,9}))?)? ?([AP]M)? ?(Z|UTC|GMT)? ?(?:([-+]\d\d):?(\d\d)?)?(?: UTC)?)?$`)
	plainMarks = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "年", "/", "月", "/", "日", "")
)

// parseWritten reads a date such as 29.01.2024 07:01 or Jan 5, 2024 8:26 PM. order, which may be empty, is
// needed only if the year does not come first in four digits and the month is not a word.
func parseWritten(text, order string, zone *time.Location) (t time.Time, ok bool) {
	if len(text) > maxDateBytes {
		return t, false
	}
	m := writtenDate.FindStringSubmatch(strings.ToUpper(plainMarks.Replace(text)))
	switch {
	case m == nil:
		t, err := time.Parse(time.RubyDate, text) // as Twitter has it
		return t, err == nil
	case !IsInteger(m[1]):
		order = "mdy"
	case len(m[1]) == 4:
		order = "ymd"
	case !IsInteger(m[2]) && order != "ymd":
		order = "dmy"
	case order == "":
		return t, false
	}
	part := func(letter byte) string { return m[1+strings.IndexByte(order, letter)] }
	year, month, day := atoi(part('y')), monthOf(part('m')), atoi(part('d'))
	if len(part('y')) == 2 {
		const pivot = 69 // as in POSIX
		year = 1900 + pivot + (year+100-pivot)%100
	} else if len(part('y')) != 4 {
		return t, false
	}
	hour, minute, second, nanosecond := atoi(m[4]), atoi(m[5]), atoi(m[6]), atoi((m[7] + "000000000")[:9])
	if half := m[8]; half != "" && hour > 12 {
		return t, false
	} else if half != "" {
		hour = hour%12 + 12*strings.Count(half, "P")
	}
	if m[9]+m[10] != "" {
		zone = time.FixedZone("", 3600*atoi(m[10])+60*atoi(cmp.Or(m[10], "+")[:1]+m[11]))
	}
	t = time.Date(year, time.Month(month), day, hour, minute, second, nanosecond, zone)
	return t, int(t.Month()) == month && t.Day() == day && t.Year() == year && minute < 60 && second < 60
}

// atoi returns 0 for what is no number.
func atoi(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// monthOf reads a month's number, or at least three letters of its English name.
func monthOf(word string) int {
	for month := time.January; month <= time.December && len(word) >= 3; month++ {
		if strings.HasPrefix(strings.ToUpper(month.String()), word) {
			return int(month)
		}
	}
	return atoi(word)
}

// FittingOrders returns those of orders in which a cell is a date.
func FittingOrders(orders []string, cell string) []string {
	return slices.DeleteFunc(slices.Clone(orders), func(order string) bool {
		_, ok := parseWritten(cell, order, time.UTC)
		return !ok
	})
}

// DateOrders returns the orders in which cells can be read, or nil if none needs an order. It passes over
// a cell that is no date or disagrees with those before it, which is a fault to report in its turn.
func DateOrders(cells []string) (orders []string) {
	for _, cell := range cells {
		if _, err := ParseTime(cell); err == nil {
			continue
		}
		from := orders
		if from == nil {
			from = dateOrders
		}
		if fewer := FittingOrders(from, cell); len(fewer) > 0 {
			orders = fewer
		}
	}
	return orders
}
