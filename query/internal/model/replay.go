package model

import (
	"maps"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store"
)

// A training works on a snapshot while writes go on, and replays them in the commit that publishes it.
// No log of the writes is kept. A watch only notes the nodes and supernodes that they touch, and the
// replay compares those places in the snapshot with the same places now. That is safe because the watch
// starts, under the writer's turn, before the snapshot is taken, and ends in the publishing transaction: it
// may note more than has changed, as when a transaction rolls back, but never less. Work that replaces
// the graph whole does not pass through the watch, so package schedule never runs it beside a training.

// A watch notes where writes happen during a training. The writer's turn guards it.
type watch struct {
	nodes      numberSet                 // nil while no training runs
	supernodes map[store.Space]numberSet // by summary
}

type numberSet map[uint32]struct{}

// add does nothing to a nil set.
func (s numberSet) add(number uint32) {
	if s != nil {
		s[number] = struct{}{}
	}
}

func (s numberSet) sorted() []uint32 { return slices.Sorted(maps.Keys(s)) }

func (w *watch) sawNodes(changes []store.Change) {
	for i := 0; i < len(changes) && w.nodes != nil; i++ {
		if w.nodes.add(changes[i].U); changes[i].V != csr.None {
			w.nodes.add(changes[i].V)
		}
	}
}

// supernodesOf returns the set in which to note a summary's changing supernodes, or nil.
func (w *watch) supernodesOf(summary store.Space) numberSet {
	if w.nodes != nil && w.supernodes[summary] == nil {
		w.supernodes[summary] = numberSet{}
	}
	return w.supernodes[summary]
}

// changesSince returns steps that turn the graph in then into the one in now, given the numbers of
// all nodes whose edges or existence may differ. A number that has passed to another id is a node
// removed and a node added.
func changesSince(then, now *store.View, touched numberSet) []store.Change {
	var removals, nodes, additions []store.Change
	numbers, replaced := touched.sorted(), numberSet{}
	existed, exists := numberSet{}, numberSet{}
	for _, u := range numbers {
		oldID, newID := then.Node(u).ID, now.Node(u).ID
		if oldID != newID {
			replaced.add(u)
		}
		if oldID != "" {
			if existed.add(u); oldID != newID {
				nodes = append(nodes, store.Change{U: u, V: csr.None, Old: 1})
			}
		}
		if newID != "" {
			if exists.add(u); oldID != newID {
				nodes = append(nodes, store.Change{U: u, V: csr.None, New: 1})
			}
		}
	}
	edgesOf := func(v *store.View, u uint32, present numberSet) (edges store.List) {
		if present.has(u) {
			v.Edges(u, &edges)
		}
		return edges
	}
	for _, u := range numbers {
		before, after := edgesOf(then, u, existed), edgesOf(now, u, exists)
		// kept returns the other list's weight for an edge between the same two nodes.
		kept := func(other *store.List, v uint32) float64 {
			if replaced.has(u) || replaced.has(v) {
				return 0
			}
			return other.Find(v)
		}
		for i, v := range before.IDs {
			if old, weight := csr.Weight(before.Weights, i), kept(&after, v); u < v && weight != old {
				removals = append(removals, store.Change{U: u, V: v, Old: old, New: weight})
			}
		}
		for i, v := range after.IDs {
			if u < v && kept(&before, v) == 0 {
				additions = append(additions, store.Change{U: u, V: v, New: csr.Weight(after.Weights, i)})
			}
		}
	}
	return slices.Concat(removals, nodes, additions)
}

func (s numberSet) has(number uint32) bool {
	_, found := s[number]
	return found
}

// catchUpRows fits rows trained on a live summary as it was in then to what has become of it. Each
// supernode that may have changed takes the mean of the rows that its members were trained under.
func catchUpRows(then *store.View, w *store.Writer, g *generation, table rowTable, touched, supernodes numberSet) {
	was := index.Membership(then, g.model.Summary)
	changed := supernodes.sorted()
	var members store.List
	for _, p := range changed {
		var mean rowMean
		index.Members(&w.View, g.model.Summary, p, &members)
		for _, node := range members.IDs {
			old := was.At(node)
			if old != csr.None && (!touched.has(node) || then.Node(node).ID == w.Node(node).ID) {
				mean.add(g.row(table.letter, old), 1)
			}
		}
		table.set(p, mean.row())
	}
	table.fillMissing(changed, storedLinks(w, g.model.Summary))
}
