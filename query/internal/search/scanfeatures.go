package search

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search/topk"
	"github.com/gelsumm/gelsumm/store"
)

// scanFeatures is scan for the model features. It reads them once as they are stored, so it holds none of them, and
// sparse ones cost only their entries. It asks the filters only about a node that would be a hit.
func scanFeatures(ctx context.Context, r *model.Reader, q *Criteria, targets []Target, chosen []int, hits [][]Hit) {
	dim := r.Model.Settings.Dim
	directions, vector := dense.New(dim, len(chosen)), make([]float32, dim) // a column for each target
	for i, at := range chosen {
		for j, x := range dense.Normalize(append(vector[:0], targets[at].Vector...)) {
			directions.Row(j)[i] = x
		}
	}
	clear(vector)
	rankings := slices.Repeat([]topk.Ranking{{K: q.K, Floor: q.Floor}}, len(chosen))
	var unit []float32
	products := make([]float32, len(chosen))
	r.View.ScanFeatures(ctx, func(number uint32, f store.Features) {
		if dense.AllZero(f.Values) {
			return
		}
		unit = dense.Normalize(append(unit[:0], f.Values...))
		multiply(products, directions, f.Indices, unit)
		var node store.Node
		for i, product := range products {
			t, best := targets[chosen[i]], &rankings[i]
			if float64(product)+topk.RoundingSlack < best.Floor || number == t.Node {
				continue
			}
			if node.ID == "" {
				node = r.View.Node(number)
				if node.ID == "" || !q.Keeps(number, node) {
					return
				}
				for j, index := range f.Indices {
					vector[index] = f.Values[j]
				}
			}
			hit := Hit{ID: node.ID}
			if product != 0 || len(unit) == dim { // most pairs of sparse vectors have no column in common
				hit.Score = dense.Cosine(t.Vector, vector)
			}
			best.Offer(hit)
		}
		for j := 0; j < len(f.Indices) && node.ID != ""; j++ {
			vector[f.Indices[j]] = 0
		}
	})
	for i, at := range chosen {
		hits[at] = rankings[i].Best()
	}
}

// multiply sets products to a sparse vector times a matrix.
func multiply(products []float32, m dense.Matrix, indices []uint32, values []float32) {
	if m.Cols == 1 && len(values) == m.Rows {
		products[0] = simd.Dot(values, m.Data)
		return
	}
	clear(products)
	simd.Gather(products, m.Data, m.Cols, indices, values)
}
