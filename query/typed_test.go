package query

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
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
	t.Parallel()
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
	t.Parallel()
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
	db.local().background.Wait()
	if left := edgesOfNode(t, db, "hub", In); len(left) != 600 {
		t.Errorf("%d edges are left, want 600", len(left))
	}
	must(t, errors.Join(db.Check(t.Context()), db.SetKeep(t.Context(), "viewed", time.Second), db.Expire(t.Context())))
	if left := edgesOfNode(t, db, "hub", In); !slices.Equal(left, []TypedEdge{viewed(fans - 1)}) {
		t.Errorf("%v are left", left)
	}
}

func TestTakingAwayWhatWasAddedRemovesAnEdge(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	for _, weight := range []float64{0.1, 0.2, -0.3} {
		must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.AddWeight(TypedEdge{Source: "a", Target: "b", Weight: weight}) }))
	}
	if stats := statsOf(t, db); stats.Edges != 0 || stats.Types != nil {
		t.Errorf("%d edges are left, with the types %v", stats.Edges, stats.Types)
	}
}

func TestBadTypedInputIsRefusedAndStoresNothing(t *testing.T) {
	t.Parallel()
	type adder = func(TypedEdge) error
	edge := func(edgeType string, directed bool, at time.Time) TypedEdge {
		return TypedEdge{Source: "x", Target: "y", Type: edgeType, Directed: directed, Weight: 1, Time: at}
	}
	cases := map[string]func(adder, describer) error{ // by what the error says
		"the year 10000":          func(add adder, _ describer) error { return add(edge("t", false, monday.AddDate(7980, 0, 0))) },
		"without a type are undi": func(add adder, _ describer) error { return add(edge("", true, monday)) },
		`"t" is undirected`: func(add adder, _ describer) error {
			return errors.Join(add(edge("t", false, monday)), add(edge("t", true, monday)))
		},
		"the limit is 160": func(add adder, _ describer) error { return add(edge(strings.Repeat("t", 161), false, monday)) },
		"may have 4096 edge types": func(add adder, _ describer) (err error) {
			for i := uint32(0); i <= 4096 && err == nil; i++ {
				err = add(edge(name(i), false, monday))
			}
			return err
		},
		"finite number": func(_ adder, d describer) error { return d.SetProperty("x", "price", math.NaN()) },
		"262144":        func(_ adder, d describer) error { return d.SetProperty("x", "title", strings.Repeat("t", 256<<10+1)) },
		"the limit is 1000000": func(_ adder, d describer) (err error) {
			for i := range uint32(4) {
				err = errors.Join(err, d.SetProperty("x", name(i), strings.Repeat("t", 256<<10)))
			}
			return err
		},
	}
	dir := t.TempDir()
	server := open(t, dir, Options{Serve: true, NoSync: true})
	planted(t, server, 100)
	before := statsOf(t, server)
	for _, db := range []*DB{server, open(t, dir, Options{Connect: true})} {
		for says, write := range cases {
			_, imported := db.Import(t.Context(), func(l *Loader) error { return write(l.AddTypedEdge, l) }, nil)
			for _, err := range []error{imported, db.Update(t.Context(), func(tx *Tx) error { return write(tx.SetTypedEdge, tx) })} {
				if !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), says) {
					t.Errorf("got %.200v, want an error with %q", err, says)
				}
			}
		}
		wantError(t, db.SetFactor(t.Context(), "t", -1), ErrInvalid)
		wantError(t, db.SetKeep(t.Context(), "t", -time.Hour), ErrInvalid)
	}
	if after := statsOf(t, server); !reflect.DeepEqual(after, before) {
		t.Errorf("the graph is now %+v", after)
	}
}

func TestExpiryGoesOnAfterReopening(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, dir, Options{NoSync: true})
	db.local().background.End(ErrClosed) // as if it closed before its first step
	storeEvents(t, db, take(1000, events(1000, 1000)), 1000, true)
	must(t, db.SetKeep(t.Context(), "viewed", time.Millisecond))
	before := statsOf(t, db).Edges
	must(t, db.Close())
	db = open(t, dir, Options{NoSync: true})
	if db.local().background.Wait(); before < 900 || statsOf(t, db).Edges != 1 {
		t.Errorf("%d of %d edges are left, want the newest", statsOf(t, db).Edges, before)
	}
}
