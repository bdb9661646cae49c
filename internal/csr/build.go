package csr

import (
	"cmp"
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/internal/huge"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

// Edges is a list of undirected edges, in any order and possibly repeated.
type Edges struct {
	Threads int // that Graph may use; 0 is every core

	blocks   []edgeBlock // so that growing never copies more than one
	count    int
	weighted bool
}

const blockEdges = 1 << 16

type edgeBlock struct {
	ends    [][2]uint32
	weights []float64 // nil while every weight is 1
}

// Add appends an edge between two different nodes.
func (e *Edges) Add(u, v uint32, weight float64) {
	if e.count%blockEdges == 0 {
		e.blocks = append(e.blocks, edgeBlock{ends: make([][2]uint32, 0, min(e.count, blockEdges))})
	}
	b := &e.blocks[len(e.blocks)-1]
	if weight != 1 && b.weights == nil {
		b.weights, e.weighted = append(make([]float64, 0, cap(b.ends)), slices.Repeat([]float64{1}, len(b.ends))...), true
	}
	if b.ends = append(b.ends, [2]uint32{u, v}); b.weights != nil {
		b.weights = append(b.weights, weight)
	}
	e.count++
}

// Len returns the number of edges added.
func (e *Edges) Len() int { return e.count }

// MarkEnds sets the mark of every node that has an edge.
func (e *Edges) MarkEnds(marks []bool) {
	for _, b := range e.blocks {
		for _, ends := range b.ends {
			marks[ends[0]], marks[ends[1]] = true, true
		}
	}
}

// Weighted reports whether any weight differs from 1.
func (e *Edges) Weighted() bool { return e.weighted }

// Graph builds the graph of these edges on order nodes. A repeated edge keeps its greatest
// weight, or with sum the total.
func (e *Edges) Graph(order int, sum bool) *Graph {
	g := &Graph{Offsets: huge.Make[int](order + 1), Targets: huge.Make[uint32](2 * e.count)}
	if e.weighted || sum {
		g.Weights = huge.Make[float64](len(g.Targets))
	}
	for _, b := range e.blocks {
		for _, ends := range b.ends {
			g.Offsets[ends[0]+1]++
			g.Offsets[ends[1]+1]++
		}
	}
	for u := range order {
		g.Offsets[u+1] += g.Offsets[u]
	}
	next := slices.Clone(g.Offsets)
	for _, b := range e.blocks {
		for i, ends := range b.ends {
			for side, u := range ends {
				g.Targets[next[u]] = ends[1-side]
				if g.Weights != nil {
					g.Weights[next[u]] = Weight(b.weights, i)
				}
				next[u]++
			}
		}
	}
	g.sortRows(e.Threads)
	g.mergeRepeats(sum)
	return g
}

func (g *Graph) sortRows(threads int) {
	_ = parallel.For(context.Background(), threads, g.Order(), 1024, func(_, lo, hi int) { // never cancelled
		var scratch []weighted
		for u := lo; u < hi; u++ {
			if targets, weights := g.Neighbors(uint32(u)); weights == nil {
				slices.Sort(targets)
			} else {
				scratch = sortWeighted(targets, weights, scratch)
			}
		}
	})
}

// mergeRepeats closes up the repeated targets of sorted rows in place.
func (g *Graph) mergeRepeats(sum bool) {
	kept, lo := 0, 0
	for u := range g.Order() {
		hi, first := g.Offsets[u+1], kept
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
