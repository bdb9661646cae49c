package compat

import (
	"os"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// The shop's 80 days of purchases include one that is dated 200 years ahead.
func TestAStoredTimeAheadOfTheClockExpiresNothing(t *testing.T) {
	t.Parallel()
	db := openShop(t)
	if removed, err := db.SetExpiry(t.Context(), "bought", 100*24*time.Hour); err != nil || removed != 0 {
		t.Errorf("keeping 100 days removes %d edges, %v", removed, err)
	}
	if removed, err := db.SetExpiry(t.Context(), "bought", 79*24*time.Hour); err != nil || removed != 5 {
		t.Errorf("keeping 79 days removes %d edges, %v; want the first user's 5", removed, err)
	}
	must(t, db.Check(t.Context()))
}

func TestAStoredFactorOf0Hides(t *testing.T) {
	t.Parallel()
	stats, err := openShop(t).Stats()
	must(t, err)
	if blocked := stats.Types[0]; blocked.Name != "blocked" || blocked.Meaning != query.Hide {
		t.Errorf("got %+v", blocked)
	}
}

// Release 4f022e0 stored this backup. Node a viewed another node on each of the 20 days from opening on, 20
// times within a minute, and views are kept for 30 days.
func TestAStoredExpiryTableStillWorks(t *testing.T) {
	t.Parallel()
	backup, err := os.Open("testdata/expiry-format-2/backup")
	must(t, err)
	defer backup.Close()
	dir := t.TempDir()
	must(t, query.Restore(t.Context(), dir, backup))
	db, err := query.Open(dir, nil)
	must(t, err)
	defer db.Close()
	must(t, db.Check(t.Context()))
	for _, c := range []struct{ day, left int }{{30, 21}, {35, 16}, {60, 1}} {
		must(t, db.Update(t.Context(), func(tx *query.Tx) error {
			return tx.AddWeight(query.TypedEdge{Source: "a", Target: "latest", Type: "viewed", Weight: 1, Time: opening.AddDate(0, 0, c.day)})
		}))
		must(t, db.Expire(t.Context()))
		must(t, db.Check(t.Context()))
		if stats, err := db.Stats(); err != nil || stats.Edges != c.left {
			t.Errorf("on day %d, %d edges are left, %v; want %d", c.day, stats.Edges, err, c.left)
		}
	}
}
