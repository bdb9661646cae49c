// Package csr holds an undirected weighted graph in memory, in compressed sparse rows.
package csr

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/spill"
)

// None stands where a node or supernode number is absent.
const None = math.MaxUint32

// Graph is a symmetric matrix A with positive entries. Each row is sorted by target.
// An input graph has no diagonal; a summary has one, in which an inner edge counts twice.
type Graph struct {
	Offsets []int     // row u is [Offsets[u], Offsets[u+1])
	Targets []uint32  // both directions of every edge
	Weights []float64 // parallel to Targets; nil means that every weight is 1
}

// MoveTo puts the entries in an area, if it is started.
func (g *Graph) MoveTo(area *spill.Area) (err error) {
	if !area.Started() {
		return nil
	}
	g.Targets, err = spill.Clone(area, g.Targets)
	if err != nil {
		return err
	}
	g.Weights, err = spill.Clone(area, g.Weights)
	return err
}

// makeEntries allocates Targets, and Weights too if the graph is weighted.
func (g *Graph) makeEntries(area *spill.Area, entries int, weighted bool) (err error) {
	if weighted {
		g.Targets, g.Weights, err = spill.MakePair[uint32, float64](area, entries)
	} else {
		g.Targets, err = spill.Make[uint32](area, entries)
	}
	return err
}

// Order returns the number of nodes.
func (g *Graph) Order() int { return len(g.Offsets) - 1 }

// Len returns the number of entries in row u.
func (g *Graph) Len(u uint32) int { return g.Offsets[u+1] - g.Offsets[u] }

// Neighbors returns row u, which the caller must not change. weights is nil if every weight is 1.
func (g *Graph) Neighbors(u uint32) (targets []uint32, weights []float64) {
	lo, hi := g.Offsets[u], g.Offsets[u+1]
	if g.Weights != nil {
		weights = g.Weights[lo:hi]
	}
	return g.Targets[lo:hi], weights
}

// Weight returns weights[i], or 1 if weights is nil.
func Weight(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// Degree returns the sum of row u: a node's degree d_i, or a supernode's volume D_p.
func (g *Graph) Degree(u uint32) float64 {
	targets, weights := g.Neighbors(u)
	if weights == nil {
		return float64(len(targets))
	}
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	return sum
}

// Degrees returns the sum of every row.
func (g *Graph) Degrees() []float64 {
	degrees := make([]float64, g.Order())
	for u := range degrees {
		degrees[u] = g.Degree(uint32(u))
	}
	return degrees
}

// TypicalWeight returns the geometric mean of the weights, or 1 if there are none. Formulas that
// assume weights near 1 divide by it.
func (g *Graph) TypicalWeight() float64 {
	if len(g.Weights) == 0 {
		return 1
	}
	sum := 0.0
	for _, w := range g.Weights {
		sum += math.Log(w)
	}
	return math.Exp(sum / float64(len(g.Weights)))
}
