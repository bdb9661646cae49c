package bulk

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store"
)

// merge returns the rewrite's lists of edges, and how much they differ from the stored ones. If all edges are plain it
// never holds them one by one, which would take several times the memory.
func (in *Batch) merge(ctx context.Context, old *store.View, stored *csr.Graph, rewrite *store.Rewrite, numbers []uint32, order int) (merged *csr.Graph, changes float64, err error) {
	id := func(number uint32) string { return old.Node(number).ID } // a sum past the limit has a stored part
	if in.typed == nil && in.TypeChange == nil && in.meanings == nil && old.Types().Plain() {
		merged, changes, err = in.mergeLists(stored, numbers, order)
		if err != nil {
			return nil, 0, err
		}
		return merged, changes, in.checkSums(raisedPastLimit(old, plainEdges(merged)), id)
	}
	types := old.Types().Clone()
	edges, err := in.mergeEdges(ctx, old, &types, numbers)
	if err != nil {
		return nil, 0, err
	}
	if err := in.checkSums(raisedPastLimit(old, slices.Values(edges)), id); err != nil {
		return nil, 0, err
	}
	if err := rewrite.PutTypedEdges(in.Area, types, edges); err != nil {
		return nil, 0, err
	}
	merged, err = types.Graph(in.Area, order, edges)
	if err != nil {
		return nil, 0, err
	}
	return merged, difference(stored, merged), nil
}

// raisedPastLimit yields the merged edges that are past the limit, apart from those that were stored so.
func raisedPastLimit(old *store.View, merged iter.Seq[store.TypedEdge]) iter.Seq[store.TypedEdge] {
	return func(yield func(store.TypedEdge) bool) {
		merged(func(e store.TypedEdge) bool {
			return e.Weight <= limits.MaxWeight || e.Weight == old.TypedEdge(e).Weight || yield(e)
		})
	}
}

// mergeEdges returns the union of the stored and the imported edges, in order, and brings types up to date.
func (in *Batch) mergeEdges(ctx context.Context, old *store.View, types *store.Types, numbers []uint32) ([]store.TypedEdge, error) {
	changes, err := in.meaningChanges(types, old.Head())
	if err != nil {
		return nil, err
	}
	if in.TypeChange != nil {
		changes = append(changes, *in.TypeChange)
	}
	for _, change := range changes {
		if _, err := types.Change(change, old.Head()); err != nil {
			return nil, err
		}
	}
	edges, err := in.renumbered(numbers, func(name string, directed bool) (uint32, error) { return types.Declare(name, directed, old.Head()) })
	if err != nil {
		return nil, err
	}
	for i, e := range edges {
		edges[i] = types.Oriented(e)
	}
	types.Advance(edges, old.Clock())
	var live []store.TypedEdge
	if old.Types().Total(old.Head()) > 0 {
		var replaced []store.TypedEdge
		edges, replaced = in.againstStored(old, types, edges)
		slices.SortFunc(replaced, store.TypedEdge.Compare)
		live = slices.DeleteFunc(old.LoadTypedEdges(ctx, in.Area), func(e store.TypedEdge) bool {
			expired := old.Expired(e)
			if expired {
				types.List[e.Type].Expired++
			}
			_, isReplaced := slices.BinarySearchFunc(replaced, e, store.TypedEdge.Compare)
			return expired || isReplaced
		})
	}
	edges, err = in.countEvents(old, types, edges, func(e store.TypedEdge) store.TypedEdge {
		if i, found := slices.BinarySearchFunc(live, e, store.TypedEdge.Compare); found {
			return live[i]
		}
		return store.TypedEdge{}
	})
	if err != nil {
		return nil, err
	}
	if len(live) > 0 {
		edges, err = spill.Append(in.Area, live, edges...)
		if err != nil {
			return nil, err
		}
	}
	return positive(mergeRepeats(edges, nil, in.storedWeight(types))), old.Err()
}

// mergeLists returns the union of the stored and the imported plain edges, and how much it differs from the stored.
func (in *Batch) mergeLists(stored *csr.Graph, numbers []uint32, order int) (merged *csr.Graph, changes float64, err error) {
	if stored.Order() == 0 {
		return in.Graph, float64(in.Report.Edges), nil
	}
	all := csr.Edges{Area: in.Area}
	defer all.Discard()
	for e := range plainEdges(stored) {
		all.Add(e.Source, e.Target, e.Weight)
	}
	for e := range plainEdges(in.Graph) {
		u, v := numbers[e.Source], numbers[e.Target]
		all.Add(u, v, e.Weight)
		old := weightIn(stored, u, v)
		changes += math.Abs(1 - old/in.combine(old, e.Weight))
	}
	merged = all.Graph(order, in.sum)
	return merged, changes, all.Err()
}

// difference returns how much two graphs differ, counted as store.Head counts changes.
func difference(before, after *csr.Graph) (changes float64) {
	kept := 0
	for u := range uint32(after.Order()) {
		targets, weights := after.Neighbors(u)
		for i, v := range targets {
			if weight := csr.Weight(weights, i); u < v {
				old := weightIn(before, u, v)
				changes += math.Abs(weight-old) / max(weight, old)
				if old > 0 {
					kept++
				}
			}
		}
	}
	return changes + float64(len(before.Targets)/2-kept)
}

// weightIn returns an edge's weight, or 0 if g lacks the edge or its nodes.
func weightIn(g *csr.Graph, u, v uint32) float64 {
	var edges store.List
	if int(u) < g.Order() {
		edges.IDs, edges.Weights = g.Neighbors(u)
	}
	return edges.Find(v)
}
