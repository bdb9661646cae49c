package embed

import (
	"context"
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// Memory is a Source held in memory. It is safe for concurrent use.
type Memory struct {
	*csr.Graph
	Partition csr.Partition
	Rows      dense.Matrix
	Missing   []bool // by supernode, those without a row; nil if all have one

	// An inductive model reads these instead of rows, and a Projection or a Perceptron reads the features in addition to rows.
	IDs          []string
	NodeFeatures dense.Sparse
}

// Supernode returns the node's supernode.
func (m *Memory) Supernode(node uint32) uint32 { return m.Partition.Supernode[node] }

// Row returns the supernode's row, or nil if it has none.
func (m *Memory) Row(supernode uint32) []float32 {
	if m.Missing != nil && m.Missing[supernode] {
		return nil
	}
	return m.Rows.Row(int(supernode))
}

// cachedDegrees avoids summing a hub's weights again for each of its neighbours.
type cachedDegrees struct {
	*Memory
	degrees []float64
}

func (k cachedDegrees) Degree(node uint32) float64 { return k.degrees[node] }

// Batch returns a function that does what Restore does on m, and is faster when most nodes are restored.
// The function is safe for concurrent use.
func (r Rule) Batch(ctx context.Context, m *Memory, threads int) (func(node uint32, vector []float32) Outcome, error) {
	if r.Encoder != nil {
		return r.encodeAll(ctx, m, threads)
	}
	if r.Settings.Refine != RefinePaper {
		var source Source = m
		if r.Settings.Neural() {
			source = cachedDegrees{m, m.Degrees()}
		}
		return func(node uint32, vector []float32) Outcome { return r.Restore(source, node, vector) }, nil
	}
	// Only the nodes that read rows have a place in the two matrices.
	order, dim := m.Order(), r.Settings.Dim
	nodes, places := make([]uint32, 0, order), make([]uint32, order)
	for u := range uint32(order) {
		if m.Len(u) > 0 || r.Settings.Neural() && m.Supernode(u) != csr.None {
			places[u], nodes = uint32(len(nodes)), append(nodes, u)
		}
	}
	vectors, spare := dense.New(len(nodes), dim), dense.New(len(nodes), dim)
	embedded, spareEmbedded := make([]bool, order), make([]bool, order)
	scale := m.Degrees()
	for place, u := range nodes {
		scale[u] = 1 / math.Sqrt(scale[u]+r.Loop)
		embedded[u] = copy(vectors.Row(place), m.Row(m.Supernode(u))) > 0
		simd.Scale(float32(r.restorationFactor(m, u)), vectors.Row(place))
	}
	for range r.Settings.Hops {
		err := parallel.For(ctx, threads, len(nodes), 256, func(_, lo, hi int) {
			for place := lo; place < hi; place++ {
				u := nodes[place]
				clear(spare.Row(place))
				sum := rowSum{recent: spare.Row(place)}
				sum.add(scale[u]*r.Loop*scale[u], vectors.Row(place))
				spareEmbedded[u] = embedded[u]
				targets, weights := m.Neighbors(u)
				for i, v := range targets {
					sum.add(scale[u]*csr.Weight(weights, i)*scale[v], vectors.Row(int(places[v])))
					spareEmbedded[u] = spareEmbedded[u] || embedded[v]
				}
				sum.finish()
			}
		})
		if err != nil {
			return nil, err
		}
		vectors, spare, embedded, spareEmbedded = spare, vectors, spareEmbedded, embedded
	}
	return func(node uint32, vector []float32) Outcome {
		switch {
		case m.Len(node) == 0 && !r.Settings.Neural():
			return r.finish(m, node, vector, NoSignal)
		case !embedded[node]:
			return r.finish(m, node, vector, NotEmbedded)
		}
		copy(vector, vectors.Row(int(places[node])))
		return r.finish(m, node, vector, Restored)
	}, nil
}
