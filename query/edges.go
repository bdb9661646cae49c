package query

import (
	"iter"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store"
)

// An Edge is a pair of nodes as summaries and models see it, whatever edges join them.
type Edge struct {
	A, B   string
	Weight float64 // see Snapshot.Weight
}

// HasEdge reports whether any edge joins two nodes, of any type and in either direction.
func (l *lookups) HasEdge(a, b string) bool {
	u, v := l.number(a), l.number(b)
	return u != csr.None && v != csr.None && len(l.view.EdgesBetween(u, v)) > 0
}

// Weight returns the weight between two nodes that summaries and models see: the sum of factor × weight
// over their edges that are an Interest. It is 0 if none of those shapes the vectors; see HasEdge.
func (l *lookups) Weight(a, b string) float64 {
	u, v := l.number(a), l.number(b)
	if u == csr.None || v == csr.None {
		return 0
	}
	return l.view.Weight(u, v)
}

// Neighbors yields every node that any edge joins to this one, with their Weight, as they are when the
// loop starts. One that only a Dislike, a Hide or a type of factor 0 joins has the weight 0. An unknown node has none.
func (l *lookups) Neighbors(id string) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		number := l.number(id)
		if number == csr.None {
			return
		}
		var edges store.List
		l.view.Neighbors(number, &edges)
		ids := make([]string, len(edges.IDs)) // before the loop's body can reuse a number
		for i, target := range edges.IDs {
			ids[i] = l.view.Node(target).ID
		}
		for i, id := range ids {
			if id == "" || !yield(id, csr.Weight(edges.Weights, i)) {
				return
			}
		}
	}
}

// Edges yields once each pair of nodes that any edge joins, with their Weight, which may be 0 as in
// Neighbors. TypedEdges yields the edges themselves.
func (s *Snapshot) Edges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		var edges store.List
		s.eachNumber(func(node uint32, ids []string) bool {
			s.view.Neighbors(node, &edges)
			for i, other := range edges.IDs {
				if other > node && !yield(Edge{ids[node], ids[other], csr.Weight(edges.Weights, i)}) {
					return false
				}
			}
			return true
		})
	}
}

// eachNumber calls visit with each node's number, and the ids of all, until it returns false or the snapshot ends.
func (s *Snapshot) eachNumber(visit func(node uint32, ids []string) bool) {
	if s.view == nil {
		return
	}
	ids := s.view.LoadIDs(s.ctx)
	for node, id := range ids {
		if s.view == nil || s.view.Stopped(s.ctx) || id != "" && !visit(uint32(node), ids) {
			return
		}
	}
}
