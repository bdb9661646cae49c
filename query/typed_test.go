package query

import (
	"errors"
	"slices"
	"testing"
	"time"
)

var monday = time.Date(2020, 1, 6, 0, 0, 0, 0, time.UTC)

func edgesOfNode(t *testing.T, db *DB, id string, direction Direction, types ...string) (edges []TypedEdge) {
	t.Helper()
	must(t, db.View(t.Context(), func(s *Snapshot) error {
		edges = slices.Collect(s.EdgesOf(id, direction, types...))
		return nil
	}))
	return edges
}

func weightOf(t *testing.T, db *DB, a, b string) (weight float64) {
	t.Helper()
	must(t, db.View(t.Context(), func(s *Snapshot) error { weight = s.Weight(a, b); return nil }))
	return weight
}

func TestAPairKeepsAnEdgeForEachTypeAndDirection(t *testing.T) {
	db := open(t, "", Options{})
	setEdges(t, db, Edge{"ada", "bob", 2})
	follows := TypedEdge{Source: "bob", Target: "ada", Type: "follows", Directed: true, Weight: 1, Time: monday}
	must(t, db.Update(t.Context(), func(tx *Tx) error {
		earlier := follows
		earlier.Time = monday.Add(-time.Hour)
		wantError(t, tx.SetTypedEdge(TypedEdge{Source: "x", Target: "y", Directed: true, Weight: 1}), ErrInvalid)
		return errors.Join(tx.SetTypedEdge(follows), tx.AddWeight(earlier))
	}))
	follows.Weight = 2
	plain := TypedEdge{Source: "ada", Target: "bob", Weight: 2}
	if got := edgesOfNode(t, db, "ada", Both); !slices.Equal(got, []TypedEdge{plain, follows}) {
		t.Errorf("got %v", got)
	}
	if got := edgesOfNode(t, db, "ada", Out); !slices.Equal(got, []TypedEdge{plain}) {
		t.Errorf("got %v", got)
	}
	for factor, want := range map[float64]float64{0: 2, 0.25: 2.5, 1: 4} {
		must(t, db.SetFactor(t.Context(), "follows", factor))
		if got, stats := weightOf(t, db, "ada", "bob"), statsOf(t, db); got != want || stats.Edges != 2 || stats.Nodes != 2 {
			t.Errorf("at factor %v the weight is %v, in %+v", factor, got, stats)
		}
		must(t, db.Check(t.Context()))
	}
}

func TestAHubsEdgesExpire(t *testing.T) {
	const fans = 1000
	viewed := func(i uint32) TypedEdge {
		return TypedEdge{Source: name(i * 7 % fans), Target: "hub", Type: "viewed", Directed: true, Weight: 1, Time: monday.Add(time.Duration(i) * time.Minute)}
	}
	db := open(t, "", Options{})
	_, err := db.Import(t.Context(), func(l *Loader) (err error) {
		for i := range uint32(fans / 2) {
			err = errors.Join(err, l.AddTypedEdge(viewed(i)))
		}
		return err
	}, nil)
	must(t, errors.Join(err, db.SetKeep(t.Context(), "viewed", 599*time.Minute)))
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for i := uint32(fans / 2); i < fans; i++ {
			err = errors.Join(err, tx.SetTypedEdge(viewed(i)))
		}
		return err
	}))
	db.background.Wait()
	if left := edgesOfNode(t, db, "hub", In); len(left) != 600 {
		t.Errorf("%d edges are left, want 600", len(left))
	}
	must(t, errors.Join(db.Check(t.Context()), db.SetKeep(t.Context(), "viewed", time.Second), db.Expire(t.Context())))
	if left := edgesOfNode(t, db, "hub", In); !slices.Equal(left, []TypedEdge{viewed(fans - 1)}) {
		t.Errorf("%v are left", left)
	}
}
