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
	edges := edgesOf(g)
	shuffle(random, edges)
	var kept csr.Edges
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
	for _, e := range spare[count:] {
		kept.Add(e.u, e.v, e.weight)
	}
	return newLinkPrediction(g, kept.Graph(g.Order(), false), spare[:count], random)
}

// NewLaterLinkPrediction hides the edges that g has and an earlier graph lacks. It asks only for those
// between nodes that have an edge in the earlier graph, since no other node has a vector.
func NewLaterLinkPrediction(g, earlier *csr.Graph, random *rand.Rand) (*LinkPrediction, error) {
	later := slices.DeleteFunc(edgesOf(g), func(e edge) bool {
		return earlier.Len(e.u) == 0 || earlier.Len(e.v) == 0 || joined(earlier, e.u, e.v)
	})
	if len(later) == 0 {
		return nil, errors.New("none of the latest edges is a new one between nodes that have earlier edges")
	}
	shuffle(random, later)
	return newLinkPrediction(g, earlier, later, random)
}

func edgesOf(g *csr.Graph) []edge {
	edges := make([]edge, 0, len(g.Targets)/2)
	for u := range uint32(g.Order()) {
		targets, weights := g.Neighbors(u)
		for i, v := range targets {
			if u < v {
				edges = append(edges, edge{u, v, csr.Weight(weights, i)})
			}
		}
	}
	return edges
}

func joined(g *csr.Graph, u, v uint32) bool {
	targets, _ := g.Neighbors(u)
	_, found := slices.BinarySearch(targets, v)
	return found
}

// newLinkPrediction asks for some edges of g, in a random order, that kept lacks.
func newLinkPrediction(g, kept *csr.Graph, wanted []edge, random *rand.Rand) (*LinkPrediction, error) {
	var hidden csr.Edges
	for _, e := range wanted {
		hidden.Add(e.u, e.v, e.weight)
	}
	l := &LinkPrediction{Kept: kept, Hidden: hidden.Graph(g.Order(), false)}
	l.positives = slices.Clone(wanted[:min(len(wanted), maxPairs)])
	l.negatives = nonEdges(g, kept, len(l.positives), random)
	if len(l.negatives) == 0 {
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

// nonEdges draws up to count pairs that have no edge in g. Nodes that are isolated in kept, which would be easy, are left out.
func nonEdges(g, kept *csr.Graph, count int, random *rand.Rand) (pairs []edge) {
	var nodes []uint32
	for u := range uint32(g.Order()) {
		if kept.Len(u) > 0 {
			nodes = append(nodes, u)
		}
	}
	for tries := 100*count + 1000; tries > 0 && len(pairs) < count; tries-- {
		u, v := nodes[random.IntN(len(nodes))], nodes[random.IntN(len(nodes))]
		if u != v && !joined(g, u, v) {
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
