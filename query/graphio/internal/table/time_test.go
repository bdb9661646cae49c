package table

import (
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-01-31T09:30:00Z": {
			"1706693400", "1706693400.0", "1.7066934e9", "1706693400000", " 2024-01-31T09:30:00Z ", "2024-01-31 09:30:00", "2024-01-31t09:30:00z",
			"2024-01-31T10:30:00+01:00", "2024-01-31 04:30:00-05", "2024-01-31T15:00:00+0530", "2024-01-31 09:30:00 UTC",
			"2024-01-31 10:30:00 +0100", "2024-01-31T09:30", "20240131T093000Z", "1706693400000000", "1706693400000000000",
			"2024/01/31 9:30", "2024.1.31 09:30:00", "31 Jan 2024 09:30", "31-JAN-24 09.30.00", "January 31st, 2024 at 9:30 AM", "Jan 31, 2024 10:30\u202fpm +13:00",
			"Wed, 31 Jan 2024 09:30:00 GMT", "31/Jan/2024:06:00:00 -0330", "Wed Jan 31 09:30:00 +0000 2024", "2024年1月31日 9:30",
		},
		"2024-01-31T09:30:00.123Z": {"1706693400.123", "1706693400123", "2024-01-31T09:30:00.123Z"},
		"2024-01-31T00:00:00Z":     {"2024-01-31"},
		"1970-01-01T00:00:00Z":     {"0"},
		"1969-12-31T00:00:00Z":     {"-86400"},
	} {
		for _, text := range texts {
			if got, err := ParseTime(text); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q is %v, %v; want %s", text, got, err, want)
			}
		}
	}
	for _, text := range []string{"", "01/02/2024", "2024-02-30", "Tuesday", "2024/02/30", "2024/01/31 24:10", "2024/01/31 13:00 PM", "31 Ja 2024", "NaN", "Inf", "20240131093000", "2024-01-31 09:30:00 EST"} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, format := range []string{"", "excel", "dmy", "mdy", "ymd", "nanoseconds", "02.01.2006 15:04 MST"} {
		for _, cell := range []string{"29.01.2024 07:01 CET", "1/25/24 8:26 PM -08:00", "45296,5", "1e300", "NaN", "Jan 5, 2024"} {
			f.Add(format, cell)
		}
	}
	f.Fuzz(func(t *testing.T, format, cell string) {
		parse, err := TimeParser(format)
		if err != nil {
			return
		}
		got, err := parse(cell)
		if err != nil || got.Year() < 1 || got.Year() > 9999 {
			return
		}
		if again, err := ParseTime(got.Format(time.RFC3339Nano)); err != nil || !again.Equal(got) {
			t.Errorf("%q as %q is %v, which reads back as %v, %v", cell, format, got, again, err)
		}
	})
}
