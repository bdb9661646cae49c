package model

import (
	"maps"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/store"
)

// updateSummary carries changes into one summary, and keeps the rows of its models in step. It notes the
// supernodes that change in each of the recorders.
func updateSummary(w *store.Writer, summary store.TableGroup, changes []store.Change, recorders ...numberSet) {
	rows := &rowUpdater{recorders: recorders}
	for _, m := range Read(&w.View).Models {
		if m.Summary == summary {
			rows.tables = append(rows.tables, openRows(w, &m)...)
			rows.keepsIsolated = rows.keepsIsolated || m.readsIsolatedFromRows()
		}
	}
	index.Update(w, summary, changes, rows)
	slices.Sort(rows.linked)
	rows.linked = slices.Compact(rows.linked)
	for _, table := range rows.tables {
		table.fillMissing(slices.Clone(rows.linked), storedLinks(w, summary))
		if table.movable {
			for _, supernode := range slices.Sorted(maps.Keys(rows.grown)) {
				table.moveToNeighbors(supernode, min(moveGain*rows.grown[supernode], 1), storedLinks(w, summary))
			}
		}
	}
}

// A row that was trained on few edges says little once its supernode has others, as when a small
// component joins a large one.
const (
	minGrowth = 0.1 // the share of a supernode's volume from which a new edge moves its row,
	moveGain  = 5   // by this many times that share of the way to its neighbours' mean
)

// rowUpdater keeps a row for each supernode between trainings. A supernode that splits off copies its parent's row. A
// merge takes the mean of the two rows, weighted by volume. A supernode without a row takes the mean of its
// neighbours' rows, and one that grows a lot moves toward that mean.
type rowUpdater struct {
	tables    []rowTable
	linked    []uint32
	grown     map[uint32]float64 // the share of each one's volume that is new
	recorders []numberSet        // each wants the supernodes that change, or is nil

	keepsIsolated bool
}

func (k *rowUpdater) KeepsIsolated() bool { return k.keepsIsolated }

func (k *rowUpdater) note(supernode uint32) {
	for _, set := range k.recorders {
		set.add(supernode)
	}
}

func (k *rowUpdater) Split(parent, child uint32) {
	k.note(child)
	for _, t := range k.tables {
		t.set(child, t.At(parent))
	}
}

func (k *rowUpdater) Merge(into, from uint32, share float64) {
	k.note(into)
	for _, t := range k.tables {
		if absorbed := t.At(from); absorbed != nil {
			var mean rowMean
			mean.add(absorbed, share)
			mean.add(t.At(into), 1-share)
			t.set(into, mean.row())
		}
	}
}

func (k *rowUpdater) Vanish(supernode uint32) {
	delete(k.grown, supernode)
	k.note(supernode)
	for _, t := range k.tables {
		t.set(supernode, nil)
	}
}

func (k *rowUpdater) Linked(supernode uint32) {
	k.note(supernode)
	if len(k.tables) > 0 {
		k.linked = append(k.linked, supernode)
	}
}

func (k *rowUpdater) Grew(supernode uint32, share float64) {
	if share >= minGrowth && len(k.tables) > 0 {
		if k.grown == nil {
			k.grown = map[uint32]float64{}
		}
		k.grown[supernode] += share
	}
}

// rowTable is one of a model's tables of rows within a transaction.
type rowTable struct {
	store.Rows
	writer  *store.Writer
	table   store.Table
	letter  byte
	movable bool // its rows come from the edges alone, and so may be moved
}

func openRows(w *store.Writer, m *Model) (tables []rowTable) {
	for _, letter := range m.tables() {
		tables = append(tables, rowTable{m.table(&w.View, letter), w, m.TableGroup.Table(letter), letter, m.Neural == nil})
	}
	return tables
}

func (t rowTable) set(supernode uint32, row []float32) {
	if row != nil || t.At(supernode) != nil {
		t.writer.SetRow(t.table, supernode, row)
	}
}

// links returns a supernode's superedges, valid until the next call.
type links func(supernode uint32) (targets []uint32, weights []float64)

func storedLinks(w *store.Writer, summary store.TableGroup) links {
	var list store.List
	return func(supernode uint32) ([]uint32, []float64) {
		index.Superedges(&w.View, summary, supernode, &list)
		return list.IDs, list.Weights
	}
}

// Rows spread to spreadFactor times the supernodes that a write linked, and spreadSlack more. That covers a small
// component that joins the rest, and keeps one edge to a large component from costing a write for each supernode.
const spreadFactor, spreadSlack = 4, 256

// fillMissing gives a row to each of these supernodes that lacks one and has a neighbour with one, and
// spreads from them to others that lack one, for a bounded number of steps.
func (t rowTable) fillMissing(queue []uint32, linksOf links) {
	limit := spreadFactor*len(queue) + spreadSlack
	for at := 0; at < len(queue); at++ {
		if t.At(queue[at]) != nil {
			continue
		}
		var mean rowMean
		targets, weights := linksOf(queue[at])
		list, waiting := store.List{IDs: targets, Weights: weights}, len(queue)
		for i, target := range targets {
			if row := t.At(target); row != nil {
				weight, _ := list.At(i)
				mean.add(row, weight)
			} else if len(queue) < limit {
				queue = append(queue, target)
			}
		}
		if row := mean.row(); row != nil {
			t.set(queue[at], row)
		} else {
			queue = queue[:waiting]
		}
	}
}

// moveToNeighbors moves a supernode's row this share of the way to the mean of its neighbours' rows.
func (t rowTable) moveToNeighbors(supernode uint32, share float64, linksOf links) {
	var around, moved rowMean
	targets, weights := linksOf(supernode)
	for i, target := range targets {
		if target != supernode {
			around.add(t.At(target), csr.Weight(weights, i))
		}
	}
	moved.add(t.At(supernode), 1-share)
	moved.add(around.row(), share)
	t.set(supernode, moved.row())
}

// rowMean is a running weighted mean of rows, safe for weights of any size.
type rowMean struct {
	mean   []float32
	weight float64
}

func (m *rowMean) add(row []float32, weight float64) {
	if row == nil {
		return
	}
	m.weight += weight
	if m.mean == nil {
		m.mean = slices.Clone(row)
		return
	}
	if m.weight > 0 {
		share := float32(weight / m.weight)
		simd.Scale(1-share, m.mean)
		simd.Axpy(share, row, m.mean)
	}
}

// row returns the mean, or nil if no row was added.
func (m *rowMean) row() []float32 { return m.mean }
