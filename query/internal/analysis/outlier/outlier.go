// Package outlier scores how badly nodes fit their neighbours.
//
// With q the weighted mean of its neighbours' unit vectors, a node's misfit is m = 1 − ‖q‖ (u · q). The second
// factor is its mean cosine with them, and the first falls as they differ from one another. Its score is
// m − allowance · the mean of m over those neighbours, times d / (d + 1), since few edges are weak evidence.
package outlier

import (
	"context"
	"math"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query/internal/model"
)

// allowance lowers the score of a node whose neighbours fit badly too. Across graphs, 0.5 found planted outliers more
// consistently than 0 or 1.
const allowance = 0.5

// blockNodes is how many nodes a goroutine takes at once.
const blockNodes = 256

// Bytes estimates the memory that Scores needs.
func Bytes(loaded *model.Loaded) int { return len(loaded.IDs) * (4*loaded.Dim + 2*8 + 1) }

// Scores returns a score by node number, which is NaN unless the node and some neighbour have vectors.
func Scores(ctx context.Context, loaded *model.Loaded, threads int) ([]float64, error) {
	g := loaded.Graph
	vectors, has := dense.New(g.Order(), loaded.Dim), make([]bool, g.Order())
	misfits, scores := make([]float64, g.Order()), make([]float64, g.Order())
	// around visits the neighbours that have a vector, if u has one, with their shares of the weight.
	around := func(u int, visit func(v int, share float64)) (count float64) {
		targets, weights := g.Neighbors(uint32(u))
		total := 0.0
		for i, v := range targets {
			if has[u] && has[v] {
				total, count = total+csr.Weight(weights, i), count+1
			}
		}
		for i, v := range targets {
			if has[u] && has[v] {
				visit(int(v), csr.Weight(weights, i)/total)
			}
		}
		return count
	}
	for _, pass := range []func(u int, scratch []float32){
		func(u int, _ []float32) {
			has[u] = g.Len(uint32(u)) > 0 && loaded.Restore(uint32(u), vectors.Row(u)) == embed.Restored && !dense.AllZero(vectors.Row(u))
			dense.NormalizeRows(dense.Matrix{Rows: 1, Cols: loaded.Dim, Data: vectors.Row(u)})
		},
		func(u int, q []float32) {
			clear(q)
			around(u, func(v int, share float64) { simd.Axpy(float32(share), vectors.Row(v), q) })
			misfits[u] = 1 - math.Sqrt(float64(simd.Dot(q, q)))*float64(simd.Dot(vectors.Row(u), q))
		},
		func(u int, _ []float32) {
			usual := 0.0
			d := around(u, func(v int, share float64) { usual += share * misfits[v] })
			scores[u] = (misfits[u] - allowance*usual) * d / (d + 1)
			if d == 0 {
				scores[u] = math.NaN()
			}
		},
	} {
		err := parallel.For(ctx, threads, g.Order(), blockNodes, func(_, lo, hi int) {
			scratch := make([]float32, loaded.Dim)
			for u := lo; u < hi; u++ {
				pass(u, scratch)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return scores, nil
}
