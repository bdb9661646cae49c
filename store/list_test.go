package store

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// The list grows to many chunks and shrinks to none, twice, with some transactions rolled back.
func TestAListAgreesWithAMap(t *testing.T) {
	type entry struct {
		weight float64
		count  uint32
	}
	for _, cacheBytes := range []int{1, 0} {
		s, g := openTest(t, "", Options{InMemory: true, CacheBytes: cacheBytes})
		random, want, abort := rand.New(rand.NewPCG(1, 0)), map[uint32]entry{}, errors.New("abort")
		var table Table
		must(t, g.Write(t.Context(), func(w *Writer) error { w.Create(); table = w.table('x'); return nil }))
		for step := range 120 {
			next, growing := maps.Clone(want), step/30%2 == 0
			err := g.Write(t.Context(), func(w *Writer) error {
				l, first := w.List(table, 5), random.Uint32N(2000)
				for i := range uint32(400) {
					id, e := (first+i)%2000, entry{}
					if growing {
						id, e = random.Uint32N(2000), []entry{{1, 1}, {1, 1}, {3, 3}, {0.25, 1}, {1, 2}}[random.IntN(1+step%5)]
					}
					next[id] = e
					if e.count == 0 {
						delete(next, id)
					}
					l.Set(id, e.weight, e.count)
				}
				if step%7 == 3 {
					return abort
				}
				return nil
			})
			if !errors.Is(err, abort) {
				must(t, err)
				want = next
			}

			v, err := g.View()
			must(t, err)
			var l List
			v.ReadList(table, 5, &l)
			got := map[uint32]entry{}
			for i, id := range l.IDs {
				weight, count := l.At(i)
				got[id] = entry{weight, count}
			}
			length, sum := v.listTotals(table, 5)
			loaded := v.LoadLists(t.Context(), nil, table, 6, 2000, 0, true)
			must(t, v.Err())
			v.Close()
			if !maps.Equal(got, want) || !slices.IsSorted(l.IDs) || !slices.Equal(loaded.Targets, l.IDs) || length != len(want) || sum != l.Sum() {
				t.Fatalf("step %d: the list has %d entries and claims %d, want %d", step, len(got), length, len(want))
			}
		}
		must(t, g.Write(t.Context(), func(w *Writer) error {
			for id := range uint32(1000) {
				w.List(table, 5).Set(id, 1, 1)
			}
			return nil
		}))
		must(t, g.Write(t.Context(), func(w *Writer) error { w.List(table, 5).Delete(); return nil }))
		must(t, g.journal.AwaitApplied(t.Context()))
		if keys := countKeys(t, s, g.keys.Table(table)); keys != 0 {
			t.Errorf("a deleted list left %d keys", keys)
		}
	}
}

func TestASumSurvivesCancellation(t *testing.T) {
	_, g := openTest(t, "", Options{InMemory: true})
	must(t, g.Write(t.Context(), func(w *Writer) error {
		l := w.EdgeList(w.AddNode("a"))
		l.Set(1, 1e-9, 1)
		l.Set(2, 1e9, 1)
		l.Set(2, 0, 0)
		if l.Sum() != 1e-9 {
			t.Errorf("the sum is %v, want 1e-9", l.Sum())
		}
		return nil
	}))
}
