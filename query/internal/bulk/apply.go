package bulk

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

// checkSums refuses the first imported edge that would pass the limit when added to its stored
// weight. stored takes the imported nodes' own numbers.
func (in *Batch) checkSums(stored func(u, v uint32) float64) error {
	if !in.Sum {
		return nil
	}
	for u := range uint32(len(in.IDs)) {
		targets, weights := in.Graph.Neighbors(u)
		for i, v := range targets {
			if u > v {
				continue
			}
			if err := limits.Sum(in.IDs[u], in.IDs[v], stored(u, v)+csr.Weight(weights, i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// combine returns the weight of an edge that is stored with one weight and imported with another.
func (in *Batch) combine(stored, imported float64) float64 {
	if in.Sum {
		return stored + imported
	}
	return max(stored, imported)
}

// partition returns the imported partition, extended to every node of a graph in which the imported
// nodes have these numbers.
func (in *Batch) partition(edges store.Lists, numbers []uint32) csr.Partition {
	p := csr.Partition{Supernode: slices.Repeat([]uint32{csr.None}, edges.Order()), Count: in.Partition.Count}
	for i, supernode := range in.Partition.Supernode {
		p.Supernode[numbers[i]] = supernode
	}
	return index.Extend(edges, p, false)
}

// edges calls visit once for each edge of Graph, with its nodes renumbered unless numbers is nil.
func (in *Batch) edges(numbers []uint32, visit func(u, v uint32, weight float64)) {
	if in.Graph == nil {
		return
	}
	for u := range uint32(len(in.IDs)) {
		targets, weights := in.Graph.Neighbors(u)
		for i, v := range targets {
			switch {
			case u > v:
			case numbers == nil:
				visit(u, v, csr.Weight(weights, i))
			default:
				visit(numbers[u], numbers[v], csr.Weight(weights, i))
			}
		}
	}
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

// CheckSums refuses a batch in which the repeats of an edge add up to more than the limit.
func (in *Batch) CheckSums() error {
	if in.Typed != nil {
		return checkTypedSums(in.Typed, func(number uint32) string { return in.IDs[number] })
	}
	return in.checkSums(func(_, _ uint32) float64 { return 0 })
}

// What an edge and a node cost in a transaction, where either costs 1 in a new edition of the graph.
// A transaction holds no writer up, so up to a size whose memory is modest it is allowed to be the slower way.
const (
	edgeCost, nodeCost = 16, 2
	modestEdgeCost     = 5
	modestEdges        = 250_000
	budgetPerEdge      = 4 << 10 // bytes: over twice what the lists and values of an edge take in a transaction
)

// SmallBeside reports whether this graph should get the batch as a transaction, and not by Rewrite.
// budget is the bytes of memory allowed, or 0 for any.
func (in *Batch) SmallBeside(head *store.Head, budget int) bool {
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
	if in.Typed != nil || !w.Types().Plain() {
		return in.applyTyped(w, numbers)
	}
	if err := in.checkSums(func(u, v uint32) float64 { return w.Weight(numbers[u], numbers[v]) }); err != nil {
		return err
	}
	in.edges(numbers, func(u, v uint32, weight float64) { w.SetEdge(u, v, in.combine(w.Weight(u, v), weight)) })
	return nil
}
