package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// unixUnits are the units of a Unix time. A number is in the one whose range holds its size. Each range
// reaches the year 2286. Only milliseconds before May 1970 are misread.
var unixUnits = []unixUnit{{"seconds", 0, 1e10, 1e6}, {"milliseconds", 1e10, 1e13, 1e3}, {"microseconds", 1e14, 1e16, 1}, {"nanoseconds", 1e17, 1e19, 1e-3}}

type unixUnit struct {
	name         string
	from, to     float64
	microseconds float64
}

// LikelyUnix is in March 1973. It parts Unix times from the steps, years and days that are also called time.
const LikelyUnix = 1e8

// isoLayouts are the forms of ISO 8601 that are read, commonest first. Any seconds may have a fraction.
var isoLayouts = []string{
	"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02",
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 Z07:00",
	"2006-01-02T15:04", "2006-01-02T15:04Z07:00", "20060102T150405Z0700", "20060102T150405", "2006-01-02T15",
}

// ParseTime reads a time that needs no format: a Unix time, ISO 8601, or a date whose year comes first or whose
// month is a word. It is in UTC unless it has an offset.
func ParseTime(text string) (time.Time, error) { return ParseTimeIn(text, time.UTC) }

// ParseTimeIn is ParseTime for a file that declares its zone.
func ParseTimeIn(text string, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return parseDate(text, "", zone)
	}
	for _, unit := range unixUnits {
		if size := math.Abs(number); size >= unit.from && size < unit.to {
			return after(time.Unix(0, 0), number*unit.microseconds, text)
		}
	}
	return time.Time{}, fmt.Errorf("time %.40s is out of range for Unix seconds, milliseconds, microseconds or nanoseconds", text)
}

// after returns the time that is some microseconds after an epoch.
func after(epoch time.Time, microseconds float64, text string) (time.Time, error) {
	const tenThousandYears = 3.2e17
	if math.Abs(microseconds) < tenThousandYears {
		if t := time.UnixMicro(epoch.UnixMicro() + int64(math.Round(microseconds))).UTC(); limits.Time(t) == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%w: time %.40s is outside the years 1 to 9999", limits.ErrInvalid, text)
}

// parseDate reads a time that is no number. order is as in parseWritten.
func parseDate(text, order string, zone *time.Location) (time.Time, error) {
	iso := strings.ToUpper(text)
	if bare, isUTC := strings.CutSuffix(iso, " UTC"); isUTC {
		iso, zone = bare, time.UTC
	}
	if date := len(time.DateOnly); len(iso) > date && iso[date] == ' ' {
		iso = iso[:date] + "T" + iso[date+1:]
	}
	for i := 0; i < len(isoLayouts) && len(iso) >= len(time.DateOnly) && IsInteger(iso[:4]); i++ {
		if t, err := time.ParseInLocation(isoLayouts[i], iso, zone); err == nil {
			return t.UTC(), nil
		}
	}
	if t, ok := parseWritten(text, order, zone); ok {
		return t.UTC(), nil
	}
	if order != "" {
		return time.Time{}, fmt.Errorf("time %.40q is not a date in the order %s", text, order)
	}
	return time.Time{}, fmt.Errorf("time %.40q is not a Unix time, or a date such as 2024-01-31 or 2024-01-31T09:30:00Z", text)
}

// TimeParser returns the function that reads times in a format, as graphio.Options.TimeFormat names it.
func TimeParser(format string) (func(cell string) (time.Time, error), error) {
	count := func(epoch time.Time, microseconds, step float64) func(string) (time.Time, error) {
		return func(cell string) (time.Time, error) {
			number, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
			if err != nil {
				return parseDate(cell, "", time.UTC)
			}
			return after(epoch, math.Round(number*microseconds/step)*step, cell)
		}
	}
	unit := slices.IndexFunc(unixUnits, func(u unixUnit) bool { return u.name == format })
	switch {
	case format == "":
		return ParseTime, nil
	case unit >= 0:
		return count(time.Unix(0, 0), unixUnits[unit].microseconds, 1), nil
	case format == "excel": // whose days hold no more than milliseconds
		return count(time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC), secondsPerDay*1e6, 1e3), nil
	case slices.Contains(dateOrders, format):
		return func(cell string) (time.Time, error) { return parseDate(cell, format, time.UTC) }, nil
	case !strings.Contains(format, "06"):
		return nil, fmt.Errorf("time-format is %q; give seconds, milliseconds, microseconds, nanoseconds, excel, dmy, mdy, ymd, "+
			"or a Go layout with a year, such as '02.01.2006 15:04'", format)
	}
	return func(cell string) (time.Time, error) { return parseLayout(format, cell) }, nil
}

func parseLayout(layout, cell string) (time.Time, error) {
	if IsInteger(layout) {
		cell = IntegerID(cell)
	}
	t, err := time.ParseInLocation(layout, cell, time.UTC)
	if err != nil {
		return t, fmt.Errorf("time %.40q does not have the layout %q", cell, layout)
	}
	if zone, _ := t.Zone(); zone != "" && zone != "UTC" && zone != "GMT" && !strings.Contains(layout, "07") {
		return t, fmt.Errorf("time %.40q names its zone, which could be one of several; write an offset", cell)
	}
	return t.UTC(), nil
}

// Whole numbers are taken for years, or for dates in digits, only in this range.
const firstYear, lastYear = 1900, 2100

// IsYear reports whether a cell is a likely year.
func IsYear(cell string) bool {
	year, err := strconv.Atoi(cell)
	return err == nil && year >= firstYear && year <= lastYear
}

// CompactLayout returns the layout of a date in digits alone, from 202401 to 20240131093000, or "".
func CompactLayout(cell string) string {
	const longest = "20060102150405"
	if len(cell) < len("200601") || len(cell) > len(longest) || len(cell)%2 != 0 || !IsYear(cell[:4]) {
		return ""
	}
	if _, err := time.Parse(longest[:len(cell)], cell); err != nil {
		return ""
	}
	return longest[:len(cell)]
}

// IsCompactDate reports whether a cell is a date such as 20240131, with or without a time of day.
func IsCompactDate(cell string) bool { return len(CompactLayout(cell)) >= len("20060102") }

// IsMissingTime reports whether a cell stands for no time. MySQL writes a date of zeros.
func IsMissingTime(cell string) bool {
	return cell == "" || IsNull(cell) || cell == "-" || strings.HasPrefix(cell, "0000-00-00")
}
