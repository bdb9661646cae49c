package store

import (
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

func TestTheChangeLogTellsWhatCommitsChanged(t *testing.T) {
	_, g := openTest(t, "", Options{InMemory: true})
	write := func(change func(*Writer)) *View {
		must(t, g.Write(t.Context(), func(w *Writer) error { change(w); return nil }))
		v, err := g.View()
		must(t, err)
		t.Cleanup(v.Close)
		return v
	}
	var group TableGroup
	untracked := write(func(w *Writer) { must(t, addStar(2*codec.MaxChunk)(w)) })
	first := write(func(w *Writer) { group = w.NewTableGroup() })
	first.CommitID().KeepChangeLog(1000)
	write(func(w *Writer) {
		w.SetTypedEdge(PlainEdge(0, codec.MaxChunk, 3))
		w.SetRow(group.Table('r'), 7, []float32{1})
	})
	last := write(func(w *Writer) {
		w.SetFeatures(5, Features{Indices: []uint32{1}, Values: []float32{1}})
		w.SetNode(6, Node{ID: w.Node(6).ID, Kind: "book"})
		w.SetCell(group.Table('p'), codec.PageCells+1, 9)
	})
	for _, ends := range [][2]*View{{first, last}, {last, first}} {
		changes, known := ends[0].ChangesSince(ends[1].CommitID())
		got := [][]uint32{changes.Edges(), changes.Features(), changes.Nodes(), changes.Rows(last.Rows(group.Table('r'), 1))}
		cells := changes.Cells(last.Cells(group.Table('p')))
		if !known || !slices.EqualFunc(got, [][]uint32{{0, codec.MaxChunk}, {5}, {6}, {7}}, slices.Equal) || len(cells) != codec.PageCells || cells[0] != codec.PageCells {
			t.Errorf("known: %v; changed %v and the cells %v", known, got, cells)
		}
	}
	if !last.CommitID().After(first.CommitID()) || first.CommitID().After(first.CommitID()) {
		t.Error("the commit ids are out of order")
	}
	_, other := openTest(t, "", Options{InMemory: true})
	foreign, err := other.View()
	must(t, err)
	defer foreign.Close()
	for name, id := range map[string]CommitID{"none": {}, "before the change log": untracked.CommitID(), "another graph's": foreign.CommitID()} {
		if _, known := last.ChangesSince(id); known {
			t.Errorf("the change log covers a commit id that is %s", name)
		}
	}
	overflowed := write(func(w *Writer) {
		for u := range uint32(100) {
			w.SetTypedEdge(PlainEdge(u+1, u+2, 1))
		}
	})
	if _, known := overflowed.ChangesSince(last.CommitID()); known {
		t.Error("the change log has outgrown its bytes")
	}
}
