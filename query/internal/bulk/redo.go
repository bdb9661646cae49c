package bulk

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store"
)

// tinySize is the number of nodes and edges that a transaction stores in a few milliseconds.
const tinySize = 200

// Tiny reports whether Apply is over so soon that other writers may as well wait for it.
func (in *Batch) Tiny() bool { return in.Report.Nodes+in.Report.Edges <= tinySize }

// Redoer returns a function that applies again the parts of the batch that other writes have overwritten.
func (in *Batch) Redoer() func(*store.Writer, store.Conflicts) error {
	parts := in.index()
	return func(w *store.Writer, conflicts store.Conflicts) error { return parts.of(conflicts).Apply(w) }
}

// A batchIndex finds the parts of a batch by the ids of their nodes.
type batchIndex struct {
	in      *Batch
	numbers map[string]uint32
	pairs   *csr.Graph        // links the nodes that have an edge; it is the batch's Graph unless there are
	typed   []store.TypedEdge // these
}

func (in *Batch) index() *batchIndex {
	x := &batchIndex{in: in, numbers: make(map[string]uint32, len(in.IDs)), pairs: in.Graph, typed: in.typed}
	for number, id := range in.IDs {
		x.numbers[id] = uint32(number)
	}
	if x.pairs == nil {
		var pairs csr.Edges
		for _, e := range in.typed {
			pairs.Add(e.Source, e.Target, 1)
		}
		x.pairs = pairs.Graph(len(in.IDs), false)
	}
	return x
}

// between returns the edges between two nodes, the lower first.
func (x *batchIndex) between(u, v uint32) []store.TypedEdge {
	first := store.PlainEdge(u, v, 0) // no edge of theirs sorts before it
	if x.typed == nil {
		first.Weight = weightIn(x.pairs, u, v)
		if first.Weight == 0 {
			return nil
		}
		return []store.TypedEdge{first}
	}
	start, _ := slices.BinarySearchFunc(x.typed, first, store.TypedEdge.Compare)
	end := start
	for end < len(x.typed) && min(x.typed[end].Source, x.typed[end].Target) == u && x.typed[end].Other(u) == v {
		end++
	}
	return x.typed[start:end]
}

// of returns the part of the batch that has conflicts, as a batch to Apply.
func (x *batchIndex) of(conflicts store.Conflicts) *Batch {
	in := x.in
	part := &Batch{Attributes: map[uint32]*Attributes{}, typed: []store.TypedEdge{}, types: in.types, sum: in.sum, rated: in.rated, counted: in.counted}
	renumbered, taken := map[uint32]uint32{}, map[[2]uint32]bool{}
	node := func(u uint32) uint32 {
		if _, known := renumbered[u]; !known {
			renumbered[u], part.IDs = uint32(len(part.IDs)), append(part.IDs, in.IDs[u])
		}
		return renumbered[u]
	}
	take := func(u, v uint32) {
		u, v = min(u, v), max(u, v)
		if taken[[2]uint32{u, v}] {
			return
		}
		taken[[2]uint32{u, v}] = true
		for _, e := range x.between(u, v) {
			e.Source, e.Target = node(e.Source), node(e.Target)
			part.typed = append(part.typed, e)
		}
	}
	for i, id := range slices.Concat(conflicts.Removed, conflicts.Described) {
		u, named := x.numbers[id]
		if !named {
			continue
		}
		part.Attributes[node(u)] = in.Attributes[u]
		if i < len(conflicts.Removed) {
			targets, _ := x.pairs.Neighbors(u)
			for _, v := range targets {
				take(u, v)
			}
		}
	}
	for _, pair := range conflicts.Pairs {
		u, first := x.numbers[pair[0]]
		if v, second := x.numbers[pair[1]]; first && second {
			take(u, v)
		}
	}
	return part
}
