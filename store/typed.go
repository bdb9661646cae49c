package store

import (
	"context"
	"iter"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// The lists of edges hold one weight per pair of nodes. The typed table holds what that weight is made of: the pair's
// edges, at both of its nodes. The weight is always computed again from those, because float sums do not cancel
// exactly.
//
// A pair that is not in the typed table has at most one plain edge, whose weight is in the lists. So a plain graph has
// an empty typed table, and its first typed edge changes nothing else.

// Oriented returns an edge with its ends as they are stored.
func (t *Types) Oriented(e TypedEdge) TypedEdge {
	if e.Source > e.Target && (t.Plain() || !t.List[e.Type].Directed) {
		e.Source, e.Target = e.Target, e.Source
	}
	return e
}

// PlainEdge returns an edge without type, direction and time.
func PlainEdge(u, v uint32, weight float64) TypedEdge {
	return TypedEdge{Source: min(u, v), Target: max(u, v), Weight: weight, Time: NoTime}
}

// weigh returns the weight that a pair's edges have in the lists.
func (t *Types) weigh(pair []TypedEdge) float64 {
	sum := 0.0
	for _, e := range pair {
		sum += float64(t.At(e.Type).EffectiveFactor() * e.Weight) // the conversion prevents a fused multiply-add, which differs by processor
	}
	if sum == 0 {
		return 0
	}
	return min(max(sum, limits.MinWeight), limits.MaxWeight)
}

// implied reports whether the lists fully describe a pair's edges, so that the typed table leaves them out.
func (t *Types) implied(pair []TypedEdge) bool {
	unnamed := t.At(0)
	return len(pair) == 0 || len(pair) == 1 && pair[0].Type == 0 && pair[0].Time == NoTime && unnamed.EffectiveFactor() == 1 && !unnamed.Directed
}

// count adds a pair's edges in the typed table to the counts. With sign -1 it subtracts them.
func (t *Types) count(pair []TypedEdge, sign int) {
	for _, e := range pair {
		t.List[e.Type].Edges += sign
		if e.Time != NoTime {
			t.List[e.Type].Timed += sign
		}
	}
	if t.weigh(pair) > 0 {
		t.Shaping += sign
	}
}

// pairsOf yields the edges of each pair of nodes, from edges in the order of Compare.
func pairsOf(edges []TypedEdge) iter.Seq[[]TypedEdge] {
	return func(yield func([]TypedEdge) bool) {
		for first, end := 0, 1; first < len(edges); first, end = end, end+1 {
			for end < len(edges) && edges[end].Pair() == edges[first].Pair() {
				end++
			}
			if !yield(edges[first:end]) {
				return
			}
		}
	}
}

// EdgesBetween returns the edges between two nodes, of every type and in both directions.
func (v *View) EdgesBetween(a, b uint32) []TypedEdge {
	if !v.Types().Plain() {
		if pair := v.readPair(a, b, nil); len(pair) > 0 {
			return pair
		}
	}
	if weight := v.Weight(a, b); weight > 0 {
		return []TypedEdge{PlainEdge(a, b, weight)}
	}
	return nil
}

// TypedEdge returns the stored edge with e's ends and type. Its weight is 0 if there is none.
func (v *View) TypedEdge(e TypedEdge) TypedEdge {
	e = v.Types().Oriented(e)
	if v.Types().Plain() {
		return PlainEdge(e.Source, e.Target, v.Weight(e.Source, e.Target))
	}
	for _, stored := range v.EdgesBetween(e.Source, e.Target) {
		if stored.Compare(e) == 0 {
			return stored
		}
	}
	e.Weight, e.Time = 0, NoTime
	return e
}

// LiveEdge is TypedEdge for a write that builds on the stored edge. One that has expired counts as
// absent, so the result does not depend on whether it has been removed yet.
func (v *View) LiveEdge(e TypedEdge) TypedEdge {
	e = v.TypedEdge(e)
	if v.Expired(e) {
		e.Weight, e.Time = 0, NoTime
	}
	return e
}

// TypedEdges returns all edges of a node that exists, plain ones too, ordered by their other end. It reuses the memory of into.
func (v *View) TypedEdges(node uint32, into []TypedEdge) []TypedEdge {
	edges := into[:0]
	if !v.Types().Plain() {
		edges = v.readTyped(node, edges)
	}
	var lists List
	v.Edges(node, &lists)
	typed := len(edges)
	edges = appendImplied(edges, edges, node, lists.IDs, lists.Weights)
	if 0 < typed && typed < len(edges) {
		slices.SortFunc(edges, TypedEdge.Compare)
	}
	return edges
}

// Neighbors is Edges, but also lists the neighbours whose edges all have the effective factor 0. Their weight is 0.
func (v *View) Neighbors(node uint32, into *List) {
	types := v.Types()
	if !slices.ContainsFunc(types.List, func(t EdgeType) bool { return t.Edges > 0 && t.EffectiveFactor() == 0 }) {
		v.Edges(node, into)
		return
	}
	*into = List{}
	for pair := range pairsOf(v.TypedEdges(node, nil)) {
		into.IDs, into.Weights = append(into.IDs, pair[0].Other(node)), append(into.Weights, types.weigh(pair))
	}
}

// appendImplied appends a plain edge for each of a node's neighbours that its typed edges do not reach.
func appendImplied(edges, typed []TypedEdge, node uint32, neighbors []uint32, weights []float64) []TypedEdge {
	for i, neighbor := range neighbors {
		for len(typed) > 0 && typed[0].Other(node) < neighbor {
			typed = typed[1:]
		}
		if len(typed) == 0 || typed[0].Other(node) != neighbor {
			edges = append(edges, PlainEdge(node, neighbor, csr.Weight(weights, i)))
		}
	}
	return edges
}

// LoadTypedEdges reads every committed edge once, plain ones too, in the order of Compare.
func (v *View) LoadTypedEdges(ctx context.Context, area *spill.Area) []TypedEdge {
	types, head := v.Types(), v.Head()
	edges, err := spill.Make[TypedEdge](area, max(types.Total(head), 0))
	v.fail(err)
	edges = edges[:0]
	v.scanTyped(ctx, types, func(node uint32, chunk []TypedEdge) {
		for _, e := range chunk {
			if node < e.Other(node) {
				edges = append(edges, e)
			}
		}
	})
	if typed := edges; head.Edges > types.Shaping {
		lists := v.LoadGraph(ctx, area)
		for node := range uint32(lists.Order()) {
			own := 0
			for own < len(typed) && min(typed[own].Source, typed[own].Target) == node {
				own++
			}
			neighbors, weights := lists.Neighbors(node)
			above, _ := slices.BinarySearch(neighbors, node)
			edges = appendImplied(edges, typed[:own], node, neighbors[above:], weights[min(above, len(weights)):])
			typed = typed[own:]
		}
		slices.SortFunc(edges, TypedEdge.Compare)
	}
	if len(edges) != types.Total(head) {
		v.Damaged("the graph should have %d edges of all types, not %d", types.Total(head), len(edges))
	}
	return edges
}

// SetTypedEdge sets the weights of edges of declared types, each between two different nodes; 0 removes
// one. An edge keeps the later of its two times, unless it had expired. Now advances once all are set.
func (w *Writer) SetTypedEdge(edges ...TypedEdge) {
	for _, e := range edges {
		w.putEdge(e)
	}
	if types := w.Types(); !types.Plain() && slices.ContainsFunc(edges, func(e TypedEdge) bool { return e.Time > types.Newest }) {
		w.editTypes().Advance(edges, w.Clock())
	}
}

// MoveTypedEdges is SetTypedEdge for edges whose times the graph has had before, and leaves Now as it is. One of
// those times may have been ahead of the clock.
func (w *Writer) MoveTypedEdges(edges []TypedEdge) {
	for _, e := range edges {
		w.putEdge(e)
	}
}

// putEdge sets an edge, and leaves Now as it is.
func (w *Writer) putEdge(e TypedEdge) {
	if w.graph.attempt.Load() != nil && w == w.graph.writer {
		w.current.pairs = append(w.current.pairs, [2]uint32{min(e.Source, e.Target), max(e.Source, e.Target)})
	}
	if w.Types().Plain() && e.Time == NoTime {
		w.logEdge(PlainEdge(e.Source, e.Target, w.setWeight(e.Source, e.Target, e.Weight)), e)
		return
	}
	types := w.editTypes()
	e = types.Oriented(e)
	var room [2][4]TypedEdge // enough for most pairs
	typed := w.readPair(e.Source, e.Target, room[0][:0])
	pair := append(room[1][:0], typed...)
	if weight := w.Weight(e.Source, e.Target); len(typed) == 0 && weight > 0 {
		pair = append(pair, PlainEdge(e.Source, e.Target, weight))
	}
	at, found := slices.BinarySearchFunc(pair, e, TypedEdge.Compare)
	old := TypedEdge{Time: NoTime}
	if found {
		old = pair[at]
		pair = slices.Delete(pair, at, at+1)
	}
	if e.Time < old.Time && !w.Expired(old) {
		e.Time = old.Time
	}
	if e.Weight == old.Weight && (e.Weight == 0 || e.Time == old.Time) || w.err != nil {
		return
	}
	if e.Weight > 0 {
		pair, types.List[e.Type].Declared = slices.Insert(pair, at, e), true
		w.noteTime(e, old.Time)
	}
	w.setWeight(e.Source, e.Target, types.weigh(pair))
	w.logEdge(old, e)
	types.Changes++
	if types.implied(pair) {
		pair = nil
	}
	if len(typed)+len(pair) > 0 {
		types.count(typed, -1)
		types.count(pair, 1)
		w.putPair(e.Source, e.Target, pair)
		w.putPair(e.Target, e.Source, pair)
	}
}

// Graph returns the lists of edges for these typed edges, which are in the order of Compare.
// A nil area means the heap, and then the error is nil.
func (t *Types) Graph(area *spill.Area, order int, edges []TypedEdge) (*csr.Graph, error) {
	weighed := csr.Edges{Area: area}
	defer weighed.Discard()
	for pair := range pairsOf(edges) {
		if weight := t.weigh(pair); weight > 0 {
			weighed.Add(pair[0].Source, pair[0].Target, weight)
		}
	}
	g := weighed.Graph(order, false)
	return g, weighed.Err()
}

// checkTyped verifies the typed table against itself, the record of types and the lists of edges.
func (v *View) checkTyped(ctx context.Context, area *spill.Area, lists Lists) {
	types := v.Types()
	var lower, upper []TypedEdge
	v.scanTyped(ctx, types, func(node uint32, chunk []TypedEdge) {
		for _, e := range chunk {
			var err error
			if node < e.Other(node) {
				lower, err = spill.Append(area, lower, e)
			} else {
				upper, err = spill.Append(area, upper, e)
			}
			v.fail(err)
		}
	})
	slices.SortFunc(upper, TypedEdge.Compare)
	if !slices.Equal(lower, upper) {
		v.Damaged("the two ends of a typed edge disagree")
	}
	left := types.Clone()
	for pair := range pairsOf(lower) {
		u, target := pair[0].Source, pair[0].Target
		var edges List
		edges.IDs, edges.Weights = lists.Neighbors(u)
		sound := lists.Exists[u] && lists.Exists[target] && edges.Find(target) == types.weigh(pair) && !types.implied(pair)
		for i, e := range pair {
			sound = sound && limits.Weight(e.Weight) == nil && e == types.Oriented(e) && (i == 0 || e.Compare(pair[i-1]) > 0)
		}
		left.count(pair, -1)
		if !sound {
			v.Damaged("the typed edges between node numbers %d and %d are wrong", u, target)
		}
	}
	if left.Shaping != 0 || slices.ContainsFunc(left.List, func(t EdgeType) bool { return t.Edges != 0 || t.Timed != 0 }) {
		v.Damaged("the counts of edges by type are wrong")
	}
	if !types.implied([]TypedEdge{PlainEdge(0, 1, 1)}) && types.Shaping != v.Head().Edges {
		v.Damaged("some edges are missing from the typed table")
	}
	for number, t := range types.List {
		if first, _ := types.Find(t.Name); int(first) != number || limits.Factor(t.Factor) != nil || t.Meaning().Check() != nil || t.Keep < 0 || t.Edges > 0 && !t.Declared {
			v.Damaged("edge type %q is invalid", t.Name)
		}
	}
	v.checkExpiry(ctx, lower)
}
