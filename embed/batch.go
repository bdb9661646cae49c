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

	// An inductive model reads these instead of rows, and blend reads the features beside them.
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

// knownDegrees spares a hub's list being added up for each of its neighbours.
type knownDegrees struct {
	*Memory
	degrees []float64
}

func (k knownDegrees) Degree(node uint32) float64 { return k.degrees[node] }

// Batch returns a function that does what Restore does on m, made for restoring most of its nodes.
// The function is safe for concurrent use.
func (r Rule) Batch(ctx context.Context, m *Memory, threads int) (func(node uint32, vector []float32) Outcome, error) {
	if r.Encoder != nil {
		return r.encodeAll(ctx, m, threads)
	}
	if r.Settings.Refine != RefinePaper {
		var source Source = m
		if r.Settings.Neural() {
			source = knownDegrees{m, m.Degrees()}
		}
		return func(node uint32, vector []float32) Outcome {
			if m.Supernode(node) == csr.None {
				return NoSignal
			}
			return r.Restore(source, node, vector)
		}, nil
	}
	order, dim := m.Order(), r.Settings.Dim
	vectors, spare := dense.New(order, dim), dense.New(order, dim)
	embedded, spareEmbedded := make([]bool, order), make([]bool, order)
	scale := m.Degrees()
	for u := range uint32(order) {
		scale[u] = 1 / math.Sqrt(scale[u]+r.Loop)
		if m.Len(u) > 0 || r.Settings.Neural() && m.Supernode(u) != csr.None {
			embedded[u] = copy(vectors.Row(int(u)), m.Row(m.Supernode(u))) > 0
			simd.Scale(float32(r.lift(m, u)), vectors.Row(int(u)))
		}
	}
	for range r.Settings.Hops {
		err := parallel.For(ctx, threads, order, 256, func(_, lo, hi int) {
			for u := lo; u < hi; u++ {
				clear(spare.Row(u))
				sum := rowSum{recent: spare.Row(u)}
				sum.add(scale[u]*r.Loop*scale[u], vectors.Row(u))
				spareEmbedded[u] = embedded[u]
				targets, weights := m.Neighbors(uint32(u))
				for i, v := range targets {
					sum.add(scale[u]*csr.Weight(weights, i)*scale[v], vectors.Row(int(v)))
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
		copy(vector, vectors.Row(int(node)))
		return r.finish(m, node, vector, Restored)
	}, nil
}
