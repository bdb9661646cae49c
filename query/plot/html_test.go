package plot

import (
	"testing"
	"time"
)

func TestPropertiesAreSpelledForPeople(t *testing.T) {
	day := time.Date(2013, 12, 18, 0, 0, 0, 0, time.UTC)
	for want, value := range map[string]any{
		"25000000": 2.5e7, "0.00005": 5e-5, "1e+300": 1e300, "9007199254740993": int64(9007199254740993),
		"2013-12-18": day, "2013-12-18T01:00:00Z": day.Add(time.Hour), "drama, 1000000000": []any{"drama", 1e9},
	} {
		if got := propertyText(value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
