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
func (l *lookups) HasEdge(a, b string) bool { return hasEdgeLookup.On(l.handle, Edge{A: a, B: b}) }

var hasEdgeLookup = declareLookup("HasEdge", func(l *localView, e Edge) bool {
	u, v := l.view.Number(e.A), l.view.Number(e.B)
	return u != csr.None && v != csr.None && len(l.view.EdgesBetween(u, v)) > 0
})

// Weight returns the weight between two nodes that summaries and models see: the sum of factor × weight
// over their edges that are an Interest. It is 0 if none of those shapes the vectors; see HasEdge.
func (l *lookups) Weight(a, b string) float64 { return weightLookup.On(l.handle, Edge{A: a, B: b}) }

var weightLookup = declareLookup("Weight", func(l *localView, e Edge) float64 {
	u, v := l.view.Number(e.A), l.view.Number(e.B)
	if u == csr.None || v == csr.None {
		return 0
	}
	return l.view.Weight(u, v)
})

// Neighbors yields every node that any edge joins to this one, with their Weight, as they are when the
// loop starts. One that only a Dislike, a Hide or a type of factor 0 joins has the weight 0. An unknown node has none.
func (l *lookups) Neighbors(id string) iter.Seq2[string, float64] {
	return unpacked(neighborsSeq.On(l.handle, id))
}

var neighborsSeq = declareSeq("Neighbors", func(l *localView, id string, yield func(tuple[string, float64]) bool) {
	number := l.view.Number(id)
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
		if id == "" || !yield(tuple[string, float64]{id, csr.Weight(edges.Weights, i)}) {
			return
		}
	}
})

// Edges yields once each pair of nodes that any edge joins, with their Weight, which may be 0 as in
// Neighbors. TypedEdges yields the edges themselves.
func (s *Snapshot) Edges() iter.Seq[Edge] { return edgesSeq.On(s.handle, none{}) }

var edgesSeq = declareSeq("Edges", func(l *localView, _ none, yield func(Edge) bool) {
	var edges store.List
	l.eachNumber(func(node uint32, ids []string) bool {
		l.view.Neighbors(node, &edges)
		for i, other := range edges.IDs {
			if other > node && !yield(Edge{ids[node], ids[other], csr.Weight(edges.Weights, i)}) {
				return false
			}
		}
		return true
	})
})

// eachNumber calls visit with each node's number, and the ids of all, until it returns false or the snapshot ends.
func (l *localView) eachNumber(visit func(node uint32, ids []string) bool) {
	ids := l.view.LoadIDs(l.ctx)
	for node, id := range ids {
		if l.ended() || l.view.Stopped(l.ctx) || id != "" && !visit(uint32(node), ids) {
			return
		}
	}
}
