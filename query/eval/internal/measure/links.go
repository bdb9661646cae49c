package measure

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

const (
	topK       = 10
	maxQueries = 2000    // nodes for which every other node is ranked
	maxPairs   = 100_000 // hidden edges, and non-edges, behind the AUC
	queryBlock = 16      // queries scored in one pass over the vectors
)

type edge struct {
	u, v   uint32
	weight float64
}

// LinkPrediction is the task of finding edges that were taken out of a graph.
type LinkPrediction struct {
	Kept   *csr.Graph // all that a model may see
	Hidden *csr.Graph

	positives, negatives []edge
	queries              []uint32
}

// NewLinkPrediction hides a share of g's edges. It spares a random spanning forest, so components
// stay connected, and hides fewer if the rest are too few.
func NewLinkPrediction(g *csr.Graph, share float64, random *rand.Rand) (*LinkPrediction, error) {
	edges := make([]edge, 0, len(g.Targets)/2)
	for u := range uint32(g.Order()) {
		targets, weights := g.Neighbors(u)
		for i, v := range targets {
			if u < v {
				edges = append(edges, edge{u, v, csr.Weight(weights, i)})
			}
		}
	}
	shuffle(random, edges)
	var kept, hidden csr.Edges
	var spare []edge
	components := newUnionFind(g.Order())
	for _, e := range edges {
		if components.join(e.u, e.v) {
			kept.Add(e.u, e.v, e.weight)
		} else {
			spare = append(spare, e)
		}
	}
	if len(spare) == 0 {
		return nil, errors.New("the graph has no cycle, so hiding any edge would split a component")
	}
	shuffle(random, spare) // the first to close cycles lie mostly among hubs
	count := min(len(spare), max(1, int(math.Round(share*float64(len(edges))))))
	for _, e := range spare[:count] {
		hidden.Add(e.u, e.v, e.weight)
	}
	for _, e := range spare[count:] {
		kept.Add(e.u, e.v, e.weight)
	}
	l := &LinkPrediction{Kept: kept.Graph(g.Order(), false), Hidden: hidden.Graph(g.Order(), false)}
	l.positives = slices.Clone(spare[:min(count, maxPairs)])
	if l.negatives = nonEdges(g, len(l.positives), random); len(l.negatives) == 0 {
		return nil, errors.New("nearly every pair of nodes has an edge")
	}
	for u := range uint32(g.Order()) {
		if l.Hidden.Len(u) > 0 {
			l.queries = append(l.queries, u)
		}
	}
	shuffle(random, l.queries)
	l.queries = l.queries[:min(len(l.queries), maxQueries)]
	return l, nil
}

// nonEdges draws up to count pairs that have no edge. Isolated nodes, which would be easy, are left out.
func nonEdges(g *csr.Graph, count int, random *rand.Rand) (pairs []edge) {
	var nodes []uint32
	for u := range uint32(g.Order()) {
		if g.Len(u) > 0 {
			nodes = append(nodes, u)
		}
	}
	for tries := 100*count + 1000; tries > 0 && len(pairs) < count; tries-- {
		u, v := nodes[random.IntN(len(nodes))], nodes[random.IntN(len(nodes))]
		targets, _ := g.Neighbors(u)
		if _, joined := slices.BinarySearch(targets, v); u != v && !joined {
			pairs = append(pairs, edge{u: u, v: v})
		}
	}
	return pairs
}

// AUC returns the chance that a hidden edge outscores a random non-edge; a tie counts half.
func (l *LinkPrediction) AUC(s Scorer) float64 {
	negatives := make([]float32, len(l.negatives))
	for i, e := range l.negatives {
		negatives[i] = s.Pair(e.u, e.v)
	}
	slices.Sort(negatives)
	wins := 0.0
	for _, e := range l.positives {
		score := s.Pair(e.u, e.v)
		below, _ := slices.BinarySearch(negatives, score)
		notAbove, _ := slices.BinarySearch(negatives, math.Nextafter32(score, math.MaxFloat32))
		wins += float64(below+notAbove) / 2
	}
	return wins / float64(len(l.positives)) / float64(len(negatives))
}

// Hits returns the share of a node's hidden edges that are in its top ten, among all nodes that it
// has no kept edge to, over a sample of the nodes that lost an edge.
func (l *LinkPrediction) Hits(ctx context.Context, s Scorer, threads int) (float64, error) {
	n, hits := l.Kept.Order(), make([]float64, len(l.queries))
	scratch := make([][]float32, parallel.Threads(threads))
	err := parallel.For(ctx, threads, len(l.queries), queryBlock, func(worker, lo, hi int) {
		if scratch[worker] == nil {
			scratch[worker] = make([]float32, queryBlock*n)
		}
		scores := dense.Matrix{Rows: hi - lo, Cols: n, Data: scratch[worker][:(hi-lo)*n]}
		s.Rows(scores, l.queries[lo:hi])
		for i, u := range l.queries[lo:hi] {
			row := scores.Row(i)
			known, _ := l.Kept.Neighbors(u)
			for _, v := range known {
				row[v] = excluded
			}
			row[u] = excluded
			wanted, _ := l.Hidden.Neighbors(u)
			hits[lo+i] = expectedInTop(row, topK, wanted)
		}
	})
	found, all := 0.0, 0
	for i, u := range l.queries {
		found, all = found+hits[i], all+l.Hidden.Len(u)
	}
	return found / float64(all), err
}

// unionFind holds each node's parent; a root is its own.
type unionFind []uint32

func newUnionFind(n int) unionFind {
	parents := make(unionFind, n)
	for u := range parents {
		parents[u] = uint32(u)
	}
	return parents
}

func (f unionFind) root(u uint32) uint32 {
	for ; f[u] != u; u = f[u] {
		f[u] = f[f[u]]
	}
	return u
}

// join merges the sets of two nodes, and reports whether they were apart.
func (f unionFind) join(u, v uint32) bool {
	u, v = f.root(u), f.root(v)
	f[u] = v
	return u != v
}
