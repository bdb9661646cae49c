// Package measure scores vectors against what was held out of a graph in memory.
package measure

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// SmoothedNoise returns unit vectors that have learned nothing: Gaussian noise, replaced ten times
// by its weighted mean over each node and its neighbours.
func SmoothedNoise(ctx context.Context, g *csr.Graph, dim int, random *rand.Rand, threads int) (dense.Matrix, error) {
	const steps = 10
	n, loop := g.Order(), g.TypicalWeight()
	mean := dense.Sparse{Rows: n, Cols: n, Offsets: g.Offsets, Indices: g.Targets, Values: make([]float32, len(g.Targets))}
	own := make([]float32, n)
	for u := range uint32(n) {
		total := g.Degree(u) + loop
		own[u] = float32(loop / total)
		for i := g.Offsets[u]; i < g.Offsets[u+1]; i++ {
			mean.Values[i] = float32(csr.Weight(g.Weights, i) / total)
		}
	}
	noise, next := dense.New(n, dim), dense.New(n, dim)
	for i := range noise.Data {
		noise.Data[i] = float32(random.NormFloat64())
	}
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		dense.SparseMul(next, mean, noise, threads)
		for u := range n {
			simd.Axpy(own[u], noise.Row(u), next.Row(u))
		}
		noise, next = next, noise
	}
	dense.NormalizeRows(noise)
	return noise, ctx.Err()
}

// gather returns the rows of some nodes.
func gather(vectors dense.Matrix, nodes []uint32) dense.Matrix {
	rows := dense.New(len(nodes), vectors.Cols)
	for i, node := range nodes {
		copy(rows.Row(i), vectors.Row(int(node)))
	}
	return rows
}

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// expectedInTop returns how many of the wanted places are among the k greatest scores, on average
// over the ways to break ties. Scores of minus infinity are never among them.
func expectedInTop(scores []float32, k int, wanted []uint32) float64 {
	top := make([]float32, k) // falling
	for i := range top {
		top[i] = excluded
	}
	for _, score := range scores {
		if score > top[k-1] {
			i := k - 1
			for ; i > 0 && top[i-1] < score; i-- {
				top[i] = top[i-1]
			}
			top[i] = score
		}
	}
	last, above, tied := top[k-1], 0, 0
	for _, score := range scores {
		if score > last {
			above++
		} else if score == last {
			tied++
		}
	}
	hits := 0.0
	for _, place := range wanted {
		if score := scores[place]; score > last {
			hits++
		} else if score == last && score != excluded {
			hits += float64(k-above) / float64(tied)
		}
	}
	return hits
}

var excluded = float32(math.Inf(-1))
