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
			"2024-01-31 10:30:00 +0100", "2024-01-31T09:30", "20240131T093000Z",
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
	for _, text := range []string{"", "01/02/2024", "2024-02-30", "Tuesday", "NaN", "Inf", "1706693400000000", "20240131093000", "2024-01-31 09:30:00 EST"} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
