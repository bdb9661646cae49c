package csr

import (
	"cmp"
	"slices"
)

// Edges is a list of undirected edges, in any order and possibly repeated.
type Edges struct {
	ends    [][2]uint32
	weights []float64 // nil while every weight is 1
}

// Add appends an edge between two different nodes.
func (e *Edges) Add(u, v uint32, weight float64) {
	if weight != 1 && e.weights == nil {
		e.weights = ones(len(e.ends))
	}
	e.ends = append(e.ends, [2]uint32{u, v})
	if e.weights != nil {
		e.weights = append(e.weights, weight)
	}
}

// Len returns the number of edges added.
func (e *Edges) Len() int { return len(e.ends) }

// Graph builds the graph of these edges on order nodes. A repeated edge keeps its greatest
// weight, or with sum the total.
func (e *Edges) Graph(order int, sum bool) *Graph {
	g := &Graph{Offsets: make([]int, order+1), Targets: make([]uint32, 2*len(e.ends))}
	if e.weights != nil || sum {
		g.Weights = make([]float64, len(g.Targets))
	}
	for _, ends := range e.ends {
		g.Offsets[ends[0]+1]++
		g.Offsets[ends[1]+1]++
	}
	for u := range order {
		g.Offsets[u+1] += g.Offsets[u]
	}
	next := slices.Clone(g.Offsets)
	for i, ends := range e.ends {
		for side, u := range ends {
			g.Targets[next[u]] = ends[1-side]
			if g.Weights != nil {
				g.Weights[next[u]] = Weight(e.weights, i)
			}
			next[u]++
		}
	}
	g.mergeRepeats(sum)
	return g
}

// mergeRepeats sorts each row and closes up its repeated targets in place.
func (g *Graph) mergeRepeats(sum bool) {
	var scratch []weighted
	kept, lo := 0, 0
	for u := range g.Order() {
		hi, first := g.Offsets[u+1], kept
		if g.Weights == nil {
			slices.Sort(g.Targets[lo:hi])
		} else {
			scratch = sortWeighted(g.Targets[lo:hi], g.Weights[lo:hi], scratch)
		}
		for i := lo; i < hi; i++ {
			repeat := kept > first && g.Targets[kept-1] == g.Targets[i]
			switch {
			case !repeat:
				g.Targets[kept] = g.Targets[i]
				if g.Weights != nil {
					g.Weights[kept] = g.Weights[i]
				}
				kept++
			case sum:
				g.Weights[kept-1] += g.Weights[i]
			case g.Weights != nil:
				g.Weights[kept-1] = max(g.Weights[kept-1], g.Weights[i])
			}
		}
		lo, g.Offsets[u+1] = hi, kept
	}
	g.Targets = g.Targets[:kept]
	if g.Weights != nil {
		g.Weights = g.Weights[:kept]
	}
}

type weighted struct {
	target uint32
	weight float64
}

// sortWeighted orders a row by target and then by weight, so that both directions of a repeated
// edge add up to the same float.
func sortWeighted(targets []uint32, weights []float64, scratch []weighted) []weighted {
	scratch = scratch[:0]
	for i, target := range targets {
		scratch = append(scratch, weighted{target, weights[i]})
	}
	slices.SortFunc(scratch, func(a, b weighted) int {
		return cmp.Or(cmp.Compare(a.target, b.target), cmp.Compare(a.weight, b.weight))
	})
	for i, entry := range scratch {
		targets[i], weights[i] = entry.target, entry.weight
	}
	return scratch
}

func ones(n int) []float64 {
	weights := make([]float64, n, n+1)
	for i := range weights {
		weights[i] = 1
	}
	return weights
}
