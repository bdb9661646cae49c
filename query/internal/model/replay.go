package model

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store"
)

// A training works on a snapshot while writes continue, and replays those writes before it is published. The replay
// runs in rounds. Each round uses a newer snapshot and writes to the staging areas. When little is left, the
// publishing transaction replays the rest.
//
// There is no log of the writes. A writeSet records only which keys (nodes, pairs and supernodes) they touch, and a
// round compares those keys in two snapshots. This is safe because a writeSet starts under the write lock, no later
// than the first snapshot, and ends with the second. It may hold more than has changed, as after a rollback, but never
// less. A rewrite of the whole graph bypasses the writeSet, so package derived never runs one during a training.

const (
	// maxFinalRound is how many keys the publishing transaction may have to compare: a few milliseconds of work.
	maxFinalRound = 48
	// maxRounds is never reached while each round halves what is left.
	maxRounds = 24
)

// A writeSet records which keys writes touch. A nil one records nothing.
type writeSet struct {
	nodes      numberSet // added or removed
	pairs      map[[2]uint32]struct{}
	supernodes map[store.TableGroup]numberSet // by summary
	others     []*writeSet                    // finished ones, whose keys count too
}

func newWriteSet() *writeSet {
	return &writeSet{nodes: numberSet{}, pairs: map[[2]uint32]struct{}{}, supernodes: map[store.TableGroup]numberSet{}}
}

type numberSet map[uint32]struct{}

// add does nothing to a nil set.
func (s numberSet) add(number uint32) {
	if s != nil {
		s[number] = struct{}{}
	}
}

func (s numberSet) has(number uint32) bool {
	_, found := s[number]
	return found
}

func (s numberSet) sorted() []uint32 { return slices.Sorted(maps.Keys(s)) }

func (w *writeSet) record(changes []store.Change) {
	for i := 0; i < len(changes) && w != nil; i++ {
		if c := changes[i]; c.V == csr.None {
			w.nodes.add(c.U)
		} else {
			w.pairs[[2]uint32{min(c.U, c.V), max(c.U, c.V)}] = struct{}{}
		}
	}
}

// supernodesOf returns the set in which to note a summary's changing supernodes, or nil.
func (w *writeSet) supernodesOf(summary store.TableGroup) numberSet {
	if w == nil {
		return nil
	}
	if w.supernodes[summary] == nil {
		w.supernodes[summary] = numberSet{}
	}
	return w.supernodes[summary]
}

// mergeOthers adds the keys of the other sets to w.
func (w *writeSet) mergeOthers() {
	for _, other := range w.others {
		maps.Copy(w.nodes, other.nodes)
		maps.Copy(w.pairs, other.pairs)
		for summary, supernodes := range other.supernodes {
			maps.Copy(w.supernodesOf(summary), supernodes)
		}
	}
	w.others = nil
}

// size counts the keys that a generation would have to compare.
func (w *writeSet) size(g *generation) int {
	count := len(w.supernodes[g.model.Summary])
	if g.staged != nil {
		count = len(w.nodes) + len(w.pairs)
	}
	for _, other := range w.others {
		count += other.size(g)
	}
	return count
}

// A replay brings a generation from the snapshot that it was trained on up to date.
type replay struct {
	generation *generation
	base, seen *store.View // that snapshot, and the one that the last round reached
	nodes      numberSet   // added or removed since then
}

// replayAndPublish runs the rounds, and then publish in the transaction that replays the rest.
// The generation's rows are in stage.
func (k *Manager) replayAndPublish(ctx context.Context, then *store.View, g *generation, stage *store.StagingArea, publish func(*store.Writer)) error {
	r := &replay{generation: g, base: then, seen: then.Fork(), nodes: numberSet{}}
	defer func() { r.seen.Close() }()
	for round, last := 0, 0; ; round++ {
		var now *store.View
		var writes *writeSet
		err := k.Graph.WriteAlone(ctx, func(w *store.Writer) error {
			writes = k.writes
			keys := writes.size(g)
			if keys > maxFinalRound && (round == 0 || keys < last) && round < maxRounds {
				now, last, k.writes = w.Fork(), keys, newWriteSet()
				return nil
			}
			k.writes = nil
			publish(w)
			err := r.round(w, writes)
			pruneSummaries(w)
			return err
		})
		if now == nil {
			return err
		}
		if err == nil {
			err = stage.Revise(now, func(w *store.Writer) error { return r.stagedRound(w, writes) })
		}
		r.seen.Close()
		r.seen = now
		if err != nil {
			return err
		}
	}
}

// stagedRound runs a round as if the generation were published.
func (r *replay) stagedRound(w *store.Writer, writes *writeSet) error {
	g := r.generation
	if g.staged == nil {
		return r.round(w, writes)
	}
	edit(w).put(g.model, false)
	index.Install(w, g.staged.stage, g.staged.record, false)
	err := r.round(w, writes)
	g.staged.record = *index.Read(&w.View).Find(g.model.Summary)
	return err
}

// round carries the writes at the recorded keys into the generation's summary if that is new, and into its rows.
func (r *replay) round(w *store.Writer, writes *writeSet) error {
	g := r.generation
	writes.mergeOthers()
	if g.staged != nil {
		updateSummary(w, g.model.Summary, changesSince(r.seen, &w.View, writes))
	} else {
		maps.Copy(r.nodes, writes.nodes)
		for _, table := range openRows(w, &g.model) {
			catchUpRows(r.base, w, g, table, r.nodes, writes.supernodes[g.model.Summary])
		}
	}
	return cmp.Or(r.base.Err(), r.seen.Err())
}

// changesSince returns steps that turn the graph in then into the one in now, given all keys at which they
// may differ. A number that has passed to another id is a node removed and a node added.
func changesSince(then, now *store.View, writes *writeSet) []store.Change {
	var removals, nodes, additions []store.Change
	replaced := numberSet{}
	for _, u := range writes.nodes.sorted() {
		oldID, newID := then.Node(u).ID, now.Node(u).ID
		if oldID == newID {
			continue
		}
		replaced.add(u)
		if oldID != "" {
			nodes = append(nodes, store.Change{U: u, V: csr.None, Old: 1})
		}
		if newID != "" {
			nodes = append(nodes, store.Change{U: u, V: csr.None, New: 1})
		}
	}
	for _, pair := range slices.SortedFunc(maps.Keys(writes.pairs), func(a, b [2]uint32) int { return slices.Compare(a[:], b[:]) }) {
		u, v := pair[0], pair[1]
		old, weight := then.Weight(u, v), now.Weight(u, v)
		kept := weight // of the edge between the same two nodes
		if old == 0 || replaced.has(u) || replaced.has(v) {
			kept = 0
		}
		if old != kept {
			removals = append(removals, store.Change{U: u, V: v, Old: old, New: kept})
		}
		if weight != kept {
			additions = append(additions, store.Change{U: u, V: v, New: weight})
		}
	}
	return slices.Concat(removals, nodes, additions)
}

// catchUpRows updates rows that were trained on a summary in the snapshot then, to match the current summary. Each
// supernode that may have changed gets the mean of the rows that its members had in the training.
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
