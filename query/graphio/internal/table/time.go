package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Unix time below maxUnixSeconds is in seconds, and a larger one in milliseconds. Either unit then
// reaches the year 2286, and only milliseconds before May 1970 are misread.
const (
	maxUnixSeconds      = 1e10
	maxUnixMilliseconds = 1e13
)

// isoLayouts are the forms of ISO 8601 that are read, commonest first. Any seconds may have a fraction.
var isoLayouts = []string{
	"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02",
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 Z07:00",
	"2006-01-02T15:04", "2006-01-02T15:04Z07:00", "20060102T150405Z0700", "20060102T150405",
}

// ParseTime reads Unix seconds or milliseconds, or ISO 8601, which is in UTC unless it has an offset.
func ParseTime(text string) (time.Time, error) {
	text = strings.TrimSpace(text)
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return unixTime(text, number)
	}
	iso := strings.TrimSuffix(strings.ToUpper(text), " UTC")
	if date := len(time.DateOnly); len(iso) > date && iso[date] == ' ' {
		iso = iso[:date] + "T" + iso[date+1:]
	}
	for _, layout := range isoLayouts {
		if t, err := time.Parse(layout, iso); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("time %.40q is not Unix seconds or milliseconds, or ISO 8601 such as 2024-01-31 or 2024-01-31T09:30:00Z", text)
}

func unixTime(text string, number float64) (time.Time, error) {
	switch size := math.Abs(number); {
	case size < maxUnixSeconds:
		return time.UnixMicro(int64(math.Round(number * 1e6))).UTC(), nil
	case size < maxUnixMilliseconds:
		return time.UnixMicro(int64(math.Round(number * 1e3))).UTC(), nil
	}
	return time.Time{}, fmt.Errorf("time %.40s is out of range for Unix seconds or milliseconds; convert microseconds or nanoseconds first", text)
}

// Whole numbers are taken for years, or for dates in eight digits, only in this range.
const firstYear, lastYear = 1900, 2100

// IsYear reports whether a cell is a likely year.
func IsYear(cell string) bool {
	year, err := strconv.Atoi(cell)
	return err == nil && year >= firstYear && year <= lastYear
}

// IsCompactDate reports whether a cell is a date such as 20240131.
func IsCompactDate(cell string) bool {
	_, err := time.Parse("20060102", cell)
	return err == nil && IsYear(cell[:4])
}

// ParseCompactDate reads a cell of a column of such dates.
func ParseCompactDate(cell string) (time.Time, error) {
	date, err := time.Parse("20060102", cell)
	if err != nil {
		return date, fmt.Errorf("time %.40q is not a date such as 20240131, as the times above it are", cell)
	}
	return date, nil
}
