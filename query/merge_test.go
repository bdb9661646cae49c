package query

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// onBothBackEnds runs a test on a local handle, and on one that is connected.
func onBothBackEnds(t *testing.T, test func(*testing.T, *DB)) {
	t.Run("local", func(t *testing.T) {
		t.Parallel()
		test(t, open(t, "", Options{}))
	})
	t.Run("connected", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		open(t, dir, Options{Serve: true, NoSync: true})
		test(t, open(t, dir, Options{Connect: true}))
	})
}

func TestAMergeMovesAllThatANodeHas(t *testing.T) {
	t.Parallel()
	onBothBackEnds(t, func(t *testing.T, db *DB) {
		early, late := time.Unix(1e9, 0).UTC(), time.Unix(1e9+60, 0).UTC()
		saw := func(source, target string, weight float64, at time.Time) TypedEdge {
			return TypedEdge{Source: source, Target: target, Type: "saw", Directed: true, Weight: weight, Time: at}
		}
		writeEdges(t, db, saw("ada", "dune", 1, late), saw("guest", "dune", 2, early), saw("guest", "emma", 1, late),
			saw("bob", "guest", 1, early), saw("guest", "ada", 1, early), TypedEdge{Source: "guest", Target: "spam", Type: "hide", Weight: 1})
		must(t, db.Update(t.Context(), func(tx *Tx) error {
			return errors.Join(tx.SetKind("guest", "visitor"), tx.SetKind("ada", "user"), tx.SetLabels("guest", "a"), tx.SetLabels("ada", "b"),
				tx.SetProperty("guest", "city", "Oslo"), tx.SetProperty("guest", "name", "?"), tx.SetProperty("ada", "name", "Ada"),
				tx.SetDenseFeatures("guest", []float32{2}),
				tx.MergeNode("guest", "ada"), tx.MergeNode("nobody", "nothing"), tx.MergeNode("ada", "ada"), tx.MergeNode("ada", "Ada"))
		}))
		must(t, db.View(t.Context(), func(s *Snapshot) error {
			_, features := s.Features("Ada")
			got := values(slices.Collect(s.EdgesOf("Ada", Both)), s.Properties("Ada"), features, len(slices.Collect(s.Nodes())))
			got = append(got, values(s.Node("Ada"))...)
			want := values(
				[]TypedEdge{saw("Ada", "dune", 3, late), saw("Ada", "emma", 1, late), saw("bob", "Ada", 1, early), {Source: "Ada", Target: "spam", Type: "hide", Weight: 1}},
				Properties{"city": "Oslo", "name": "Ada"}, []float32{2}, 5, Node{ID: "Ada", Kind: "user", Labels: []string{"a", "b"}}, true)
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %v\nwant %v", got, want)
			}
			return nil
		}))
	})
}

func TestAMergeAgesNoEdge(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	writeEdges(t, db, TypedEdge{Source: "ada", Target: "dune", Type: "saw", Weight: 1, Time: time.Unix(1e9, 0)})
	must(t, db.SetKeep(t.Context(), "saw", time.Hour))
	ahead := time.Now().Add(time.Second)
	writeEdges(t, db, TypedEdge{Source: "guest", Target: "emma", Type: "saw", Weight: 1, Time: ahead})
	if time.Until(ahead) < time.Millisecond {
		t.Skip("the clock passed the edge before it was written")
	}
	time.Sleep(time.Until(ahead))
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.MergeNode("guest", "ada") }))
	must(t, db.Expire(t.Context()))
	if edges := allEdges(t, db); len(edges) != 2 {
		t.Errorf("the edges are %v", edges)
	}
}

func TestARefusedMergeChangesNothing(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	setEdges(t, db, Edge{"a", "x", 1e100}, Edge{"b", "x", 1e100}, Edge{"a", "y", 1})
	must(t, db.Update(t.Context(), func(tx *Tx) error {
		wantError(t, tx.MergeNode("a", ""), ErrInvalid)
		wantError(t, tx.MergeNode("a", "b"), ErrInvalid)
		return nil
	}))
	if edges := allEdges(t, db); len(edges) != 3 || slices.ContainsFunc(edges, func(e Edge) bool { return e == Edge{"b", "y", 1} }) {
		t.Errorf("the edges are %v", edges)
	}
}

func TestPropertiesHoldListsAndTimes(t *testing.T) {
	t.Parallel()
	onBothBackEnds(t, func(t *testing.T, db *DB) {
		at := time.Date(1931, 2, 3, 4, 5, 6, 7, time.FixedZone("", 3600))
		given := map[string]any{"tags": []string{"a", ""}, "sizes": [2]uint16{7, 300}, "none": []int{}, "at": at, "zero": time.Time{}, "mixed": []any{at, false, 2.0}}
		want := Properties{
			"tags": []any{"a", ""}, "sizes": []any{int64(7), int64(300)}, "none": []any{}, "at": at.UTC(), "zero": time.Time{}, "mixed": []any{at.UTC(), false, 2.0},
		}
		setAll := func(set func(id, name string, value any) error, id string) (err error) {
			for name, value := range given {
				err = errors.Join(err, set(id, name, value))
			}
			return err
		}
		must(t, db.Update(t.Context(), func(tx *Tx) error { return setAll(tx.SetProperty, "set") }))
		must(t, errorOf(db.Import(t.Context(), func(l *Loader) error { return setAll(l.SetProperty, "imported") }, nil)))
		must(t, db.View(t.Context(), func(s *Snapshot) error {
			for _, id := range []string{"set", "imported"} {
				p := s.Properties(id)
				if !reflect.DeepEqual(p, want) {
					t.Errorf("%s: got %#v", id, p)
				}
				if !p.Has("tags", "a") || !p.Has("sizes", 7) || !p.Has("at", at) || p.Has("tags", "b") || p.Has("tags", []string{"a", ""}) || p.Has("absent", nil) {
					t.Errorf("Has is wrong about %v", p)
				}
			}
			return nil
		}))
		for _, bad := range []any{[][]string{{"a"}}, []any{nil}, []byte("x"), at.AddDate(9000, 0, 0), []string{"\xff"}} {
			err := db.Update(t.Context(), func(tx *Tx) error { return tx.SetProperty("set", "bad", bad) })
			if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), `"bad"`) {
				t.Errorf("%v: got %v", bad, err)
			}
		}
	})
}
