package query

import (
	"errors"
	"testing"
	"time"
)

func metricsOf(t testing.TB, db *DB) Metrics {
	t.Helper()
	metrics, err := db.Metrics()
	must(t, err)
	return metrics
}

func TestMetricsCountEachCallOnce(t *testing.T) {
	t.Parallel()
	db, ctx := open(t, "", Options{Refresh: RefreshOnRequest}), t.Context()
	planted(t, db, 100)
	must(t, db.Train(ctx, quick))
	must(t, db.Train(ctx, quick)) // which has nothing to do
	vectorOf(t, db, "1")
	wantError(t, errorOf(db.Vectors(ctx, []string{"1", "nobody"})), ErrUnknownNode)
	must(t, errorOf(db.Similar(ctx, "1", 3)))
	wantError(t, errorOf(db.SimilarToVector(ctx, nil, 3)), ErrInvalid)
	must(t, errorOf(db.Recommend(ctx, "1", 3)))
	must(t, errorOf(db.LinkScores(ctx, [][2]string{{"1", "2"}})))
	must(t, db.View(ctx, func(*Snapshot) error { return nil }))
	other, err := db.Graph("other")
	must(t, err)
	before := metricsOf(t, db)
	setEdges(t, db, Edge{"1", "new", 1})
	setEdges(t, other, Edge{"a", "b", 1})
	wantError(t, db.Update(ctx, func(*Tx) error { return errors.ErrUnsupported }), errors.ErrUnsupported)

	m := metricsOf(t, db)
	for name, c := range map[string]struct {
		got           Timing
		count, failed uint64
	}{
		"vectors": {m.Vectors, 2, 1}, "searches": {m.Searches, 2, 1}, "views": {m.Views, 1, 0},
		"updates": {m.Updates, 3, 1}, "imports": {m.Imports, 1, 0}, "trainings": {m.Trainings, 1, 0},
		"recommendations": {m.Recommendations, 2, 0}, "fits": {m.Fits, 1, 0},
	} {
		if c.got.Count != c.count || c.got.Failed != c.failed {
			t.Errorf("%s: %d calls and %d failures, want %d and %d", name, c.got.Count, c.got.Failed, c.count, c.failed)
		}
	}
	if m.Commits-before.Commits != 2 || m.WrittenBytes <= before.WrittenBytes || m.Trainings.Total <= 0 {
		t.Errorf("two commits led from %+v to %+v", before, m)
	}
	if want := statsOf(t, db).Models[0].Drift; want == 0 || m.Drift["netmf"] != want || m.Drift["recommender"] == 0 || len(metricsOf(t, other).Drift) != 0 {
		t.Errorf("the drift is %v, want %v", m.Drift, want)
	}
}

func TestMetricsTellAWarmCacheFromAFullOne(t *testing.T) {
	t.Parallel()
	for _, bytes := range []int{0, 1} {
		db := open(t, "", Options{CacheBytes: bytes})
		planted(t, db, 100)
		must(t, db.Train(t.Context(), quick))
		vectorOf(t, db, "1")
		before := metricsOf(t, db)
		vectorOf(t, db, "1")
		after := metricsOf(t, db)
		full := after.CacheMisses > before.CacheMisses && after.CacheResets > before.CacheResets
		warm := after.CacheHits > before.CacheHits && after.CacheMisses == before.CacheMisses && after.CacheResets == 0 && after.CacheBytes > 0
		if bytes == 0 && !warm || bytes == 1 && !full {
			t.Errorf("with CacheBytes %d, a read led from %+v to %+v", bytes, before, after)
		}
	}
}

func TestQuantilesAreTheEndsOfBuckets(t *testing.T) {
	t.Parallel()
	timing := Timing{Count: 100, Buckets: [32]uint64{2: 50, 4: 49, 10: 1}}
	for share, want := range map[float64]time.Duration{0: 4, 0.5: 4, 0.51: 16, 0.99: 16, 1: 1024, 2: 1024} {
		if got := timing.Quantile(share); got != want*time.Microsecond {
			t.Errorf("quantile %v is %v, want %d µs", share, got, want)
		}
	}
	if got := (Timing{}).Quantile(0.5); got != 0 {
		t.Errorf("the median of no calls is %v", got)
	}
}
