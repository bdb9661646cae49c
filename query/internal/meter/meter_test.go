package meter

import (
	"testing"
	"time"
)

func TestCallsFallInTheirBuckets(t *testing.T) {
	var m Meter
	want := Reading{Count: 6, Failed: 1}
	for took, bucket := range map[time.Duration]int{0: 0, 999: 0, time.Microsecond: 1, 1023 * time.Microsecond: 10, 1024 * time.Microsecond: 11, 24 * time.Hour: 31} {
		m.add(took, took == 0)
		want.Buckets[bucket]++
		want.Total += took
	}
	if got := m.Read(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// BenchmarkRecord gives what metering adds to a call.
func BenchmarkRecord(b *testing.B) {
	var m Meter
	var err error
	for b.Loop() {
		m.Record(Now(), &err)
	}
}
