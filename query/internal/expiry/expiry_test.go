package expiry

import (
	"cmp"
	"errors"
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newExpirer returns an expirer, not yet woken, of a star with an edge at each of these times.
func newExpirer(t *testing.T, keep time.Duration, times ...time.Time) *Expirer {
	logger := slog.New(slog.DiscardHandler)
	keeper := &model.Manager{Env: &model.Env{Threads: 1, Logger: logger, Reporter: &report.Reporter{Logger: logger}}}
	e := &Expirer{Models: keeper, Group: parallel.NewGroup(), Wrote: func() {}}
	s, err := store.Open("", store.Options{InMemory: true})
	must(t, err)
	t.Cleanup(func() { e.Group.End(store.ErrClosed); must(t, s.Close()) })
	keeper.Graph, err = s.Graph("g")
	must(t, err)
	must(t, keeper.Graph.Write(t.Context(), func(w *store.Writer) error {
		number, err := w.DeclareType("viewed", true)
		err = errors.Join(err, w.SetKeep("viewed", keep.Milliseconds()))
		for i, at := range times {
			w.SetTypedEdge(store.TypedEdge{Source: w.AddNode("hub"), Target: w.AddNode(strconv.Itoa(i)), Type: number, Weight: 1, Time: at.UnixMilli()})
		}
		keeper.Follow(w)
		return err
	}))
	return e
}

// checkedTypes returns the record of types of a sound graph.
func checkedTypes(t *testing.T, e *Expirer) (types *store.Types) {
	must(t, model.WithView(e.Models.Graph, func(v *store.View) error {
		types = v.Types()
		found, err := model.Examine(t.Context(), nil, v)
		return cmp.Or(err, found.Err)
	}))
	return types
}

func TestAgeIsCountedToTheNewestTimeThatWasNotAheadOfTheClock(t *testing.T) {
	now, old := time.Now(), time.Date(1998, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		times []time.Time
		left  int
	}{
		"an old data set":                    {[]time.Time{old, old.Add(-time.Hour), old.Add(-time.Hour - time.Millisecond)}, 2},
		"a mistyped year":                    {[]time.Time{now.AddDate(7000, 0, 0), now, now.Add(-time.Minute), now.Add(-2 * time.Hour)}, 3},
		"a mistyped year in an old data set": {[]time.Time{old, now.AddDate(70, 0, 0), old.Add(-time.Minute)}, 3},
		"ahead of the clock":                 {[]time.Time{now.AddDate(1, 0, 0), now.AddDate(2, 0, 0)}, 2},
	} {
		e := newExpirer(t, time.Hour, c.times...)
		must(t, e.Finish(t.Context()))
		if left := checkedTypes(t, e).At(1).Edges; left != c.left {
			t.Errorf("%s: %d edges are left, want %d", name, left, c.left)
		}
	}
}

func TestAnEdgeAheadOfTheClockAgesByItAndAgesNoOther(t *testing.T) {
	const keep = 300 * time.Millisecond
	old, ahead := time.Date(1998, 1, 1, 0, 0, 0, 0, time.UTC), time.Now().Add(time.Second).Truncate(time.Millisecond)
	e := newExpirer(t, keep, old, ahead)
	if time.Now().After(ahead) {
		t.Skip("the clock passed the edge before it was written")
	}
	e.Wake(checkedTypes(t, e))
	e.Group.Wait()
	if types := checkedTypes(t, e); types.At(1).Edges != 1 || types.Now() != old.UnixMilli() || time.Since(ahead) < keep {
		t.Errorf("%d edges are left after %v, and now is %d", types.At(1).Edges, time.Since(ahead), types.Now())
	}
}

func TestStepsAreSmall(t *testing.T) {
	times := make([]time.Time, 5*minStep+1)
	for i := range times {
		times[i] = time.Unix(int64(i), 0)
	}
	e, left := newExpirer(t, time.Millisecond, times...), len(times)
	e.Wrote = func() {
		before := left
		left = checkedTypes(t, e).At(1).Edges
		if before-left > minStep {
			t.Errorf("a step removed %d edges", before-left)
		}
	}
	must(t, e.Finish(t.Context()))
	if left != 1 {
		t.Errorf("%d edges are left", left)
	}
}
