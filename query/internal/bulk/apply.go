package bulk

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

// partition returns the imported partition, extended to every node of a graph in which the imported
// nodes have these numbers.
func (in *Batch) partition(edges store.Lists, numbers []uint32) csr.Partition {
	p := csr.Partition{Supernode: slices.Repeat([]uint32{csr.None}, edges.Order()), Count: in.Partition.Count}
	for i, supernode := range in.Partition.Supernode {
		p.Supernode[numbers[i]] = supernode
	}
	return index.Extend(edges, p, false)
}

// described returns a node with the imported attributes in place of its own.
func described(node store.Node, a *Attributes) store.Node {
	if a == nil {
		return node
	}
	node.Kind, node.Split = cmp.Or(a.Kind, node.Kind), cmp.Or(a.Split, node.Split)
	if a.Labels != nil {
		node.Labels = edit.LabelSet(a.Labels)
	}
	return node
}

// The costs of an edge and a node in a transaction, where each costs 1 in a rewrite of the graph. A transaction blocks
// no other writer, so while its memory is modest it is preferred even if it is slower.
const (
	edgeCost, nodeCost = 16, 2
	modestEdgeCost     = 5
	modestEdges        = 250_000
	budgetPerEdge      = 4 << 10 // bytes: over twice what the lists and values of an edge take in a transaction
)

// SmallFor reports whether this graph should get the batch as a transaction, and not by Rewrite.
// budget is the bytes of memory allowed, or 0 for any.
func (in *Batch) SmallFor(head *store.Head, budget int) bool {
	cost := edgeCost
	if edges := in.Report.Edges; edges <= modestEdges && (budget == 0 || edges*budgetPerEdge <= budget) {
		cost = modestEdgeCost
	}
	return in.Report.Placed == 0 && cost*in.Report.Edges+nodeCost*in.Report.Nodes < head.Edges+head.Nodes
}

// Apply makes a small import as an ordinary transaction.
func (in *Batch) Apply(w *store.Writer) error {
	numbers := make([]uint32, len(in.IDs))
	for i, id := range in.IDs {
		numbers[i] = w.AddNode(id)
		if a := in.Attributes[uint32(i)]; a != nil {
			w.SetNode(numbers[i], described(w.Node(numbers[i]), a))
			if a.Indices != nil {
				w.SetFeatures(numbers[i], store.Features{Indices: a.Indices, Values: a.Values})
			}
			if a.Properties != nil {
				if err := edit.SetProperties(w, numbers[i], a.Properties); err != nil {
					return err
				}
			}
		}
	}
	changes, err := in.meaningChanges(w.Types(), w.Head())
	if err != nil {
		return err
	}
	for _, change := range changes {
		if _, err := w.ChangeType(change); err != nil {
			return err
		}
	}
	edges, err := in.renumbered(numbers, w.DeclareType)
	if err != nil {
		return err
	}
	edges, replaced := in.againstStored(&w.View, w.Types(), edges)
	edges, err = in.countEvents(&w.View, w.Types(), edges, w.LiveEdge)
	if err != nil {
		return err
	}
	weightOf := in.storedWeight(w.Types())
	for i, e := range edges {
		edges[i].Weight = max(0, weightOf(w.LiveEdge(e), e))
	}
	for _, e := range replaced {
		e.Weight = 0
		edges = append(edges, e)
	}
	if err := in.checkSums(slices.Values(edges), func(number uint32) string { return w.Node(number).ID }); err != nil {
		return err
	}
	w.SetTypedEdge(edges...)
	return nil
}
