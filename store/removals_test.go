package store

import (
	"slices"
	"testing"
)

func TestRemovalsAreKnownByNumberThroughALongTransaction(t *testing.T) {
	t.Parallel()
	s, err := Open("", Options{InMemory: true})
	must(t, err)
	defer s.Close()
	g, err := s.Graph("g")
	must(t, err)
	write := func(change func(*Writer)) {
		must(t, g.Write(t.Context(), func(w *Writer) error { change(w); return nil }))
	}
	replace := func(old, id string) {
		write(func(w *Writer) {
			w.RemoveNode(w.Number(old))
			w.AddNode(id)
		})
	}
	write(func(w *Writer) {
		for _, id := range []string{"a", "b", "c", "d"} {
			w.AddNode(id)
		}
	})
	replace("a", "e")
	add := func(w *Writer) error { w.AddNode("long"); return nil }
	must(t, g.WriteOptimistic(t.Context(), OptimisticTx{
		Began: func() {}, Ending: func() {},
		Change: func(w *Writer) error {
			replace("b", "f")
			replace("c", "c")
			write(func(w *Writer) { w.AddNode("g") }) // the long transaction's node makes way, which is no removal
			return add(w)
		},
		Redo: func(w *Writer, _ *View, _ Conflicts) error { return add(w) },
	}))
	v, err := g.View()
	must(t, err)
	defer v.Close()
	for count, want := range [][]uint32{{0, 1, 2}, {1, 2}, {2}, nil, nil} {
		var got []uint32
		removed := v.RemovedSince(uint32(count))
		for number := range v.Head().Order {
			if removed != nil && removed(number) {
				got = append(got, number)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("since removal %d the numbers %v lost their nodes, want %v", count, got, want)
		}
	}
}
