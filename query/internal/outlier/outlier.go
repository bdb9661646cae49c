// Package outlier scores how badly nodes fit their neighbours.
//
// A node's misfit m(u) is 1 less the mean cosine of its vector with its neighbours', weighted by the edges.
// Its score is m(u) − allowance · the mean of m over those neighbours.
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

// allowance excuses a node in a part of the graph where all fit loosely. A half found planted nodes
// more evenly across graphs than none or the whole.
const allowance = 0.5

// blockNodes is how many nodes a goroutine takes at once.
const blockNodes = 256

// Bytes estimates what Scores holds.
func Bytes(whole *model.Whole) int { return len(whole.IDs) * (4*whole.Dim + 2*8 + 1) }

// Scores returns a score by node number, which is NaN unless the node and some neighbour have vectors.
func Scores(ctx context.Context, whole *model.Whole, threads int) ([]float64, error) {
	g := whole.Graph
	vectors, has := dense.New(g.Order(), whole.Dim), make([]bool, g.Order())
	misfits, scores := make([]float64, g.Order()), make([]float64, g.Order())
	// mean averages over the neighbours that have a vector.
	mean := func(u int, of func(v int) float64) float64 {
		targets, weights := g.Neighbors(uint32(u))
		sum, total := 0.0, 0.0
		for i, v := range targets {
			if has[u] && has[v] {
				sum, total = sum+csr.Weight(weights, i)*of(int(v)), total+csr.Weight(weights, i)
			}
		}
		if total == 0 {
			return math.NaN()
		}
		return sum / total
	}
	for _, pass := range []func(u int){
		func(u int) {
			has[u] = g.Len(uint32(u)) > 0 && whole.Restore(uint32(u), vectors.Row(u)) == embed.Restored && !dense.AllZero(vectors.Row(u))
			dense.NormalizeRows(dense.Matrix{Rows: 1, Cols: whole.Dim, Data: vectors.Row(u)})
		},
		func(u int) {
			misfits[u] = 1 - mean(u, func(v int) float64 { return float64(simd.Dot(vectors.Row(u), vectors.Row(v))) })
		},
		func(u int) { scores[u] = misfits[u] - allowance*mean(u, func(v int) float64 { return misfits[v] }) },
	} {
		err := parallel.For(ctx, threads, g.Order(), blockNodes, func(_, lo, hi int) {
			for u := lo; u < hi; u++ {
				pass(u)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return scores, nil
}
