package tsne

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
)

type neighbour struct {
	row      uint32
	distance float64 // squared
	share    float64 // p(j|i)
}

// affinities returns p_ij = (p(j|i) + p(i|j)) / 2n, over each row's 3 × perplexity nearest rows,
// and the o.Nearest rows nearest to each.
func affinities(ctx context.Context, x dense.Matrix, o Options) (*csr.Graph, [][]uint32, error) {
	n := x.Rows
	perplexity, kept := max(1, min(o.Perplexity, float64(n-1)/3)), min(o.Nearest, n-1)
	closest, done := make([][]uint32, n), atomic.Int64{}
	squares, lists := make([]float32, n), make([][]neighbour, n)
	for i := range n {
		squares[i] = simd.Dot(x.Row(i), x.Row(i))
	}
	err := parallel.For(ctx, o.Threads, n, grain, func(_, lo, hi int) {
		products := dense.New(hi-lo, n)
		dense.MulT(products, dense.Matrix{Rows: hi - lo, Cols: x.Cols, Data: x.Data[lo*x.Cols : hi*x.Cols]}, x, 1)
		for i := lo; i < hi; i++ {
			lists[i] = nearest(i, products.Row(i-lo), squares, min(n-1, int(3*perplexity)))
			calibrate(lists[i], perplexity)
			list, needed := lists[i], min(kept+len(o.Unlisted[i]), n-1)
			if len(list) < needed {
				list = nearest(i, products.Row(i-lo), squares, needed)
			}
			for _, near := range list[:needed] {
				if len(closest[i]) < kept && !slices.Contains(o.Unlisted[i], near.row) {
					closest[i] = append(closest[i], near.row)
				}
			}
		}
		o.Progress.Report("nearest", int(done.Add(int64(hi-lo))), n)
	})
	var p csr.Edges
	for i, list := range lists {
		for _, near := range list {
			if near.share > 1e-12 {
				p.Add(uint32(i), near.row, near.share/float64(2*n))
			}
		}
	}
	return p.Graph(n, true), closest, err
}

// nearest returns the k other rows nearest to row i, nearest first.
func nearest(i int, products, squares []float32, k int) []neighbour {
	list, bound := make([]neighbour, 0, 2*k), math.Inf(1)
	trim := func() {
		slices.SortFunc(list, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
		list, bound = list[:k], list[k-1].distance
	}
	for offset := 1; offset < len(products); offset++ {
		j := i + offset // so that equal rows do not all choose the same few
		if j >= len(products) {
			j -= len(products)
		}
		if distance := float64(squares[i] + squares[j] - 2*products[j]); distance < bound {
			list = append(list, neighbour{row: uint32(j), distance: distance})
			if len(list) == cap(list) {
				trim()
			}
		}
	}
	trim()
	return slices.Clone(list)
}

// calibrate sets the shares to a Gaussian of the distances, whose width it finds by bisection so
// that their entropy is log(perplexity).
func calibrate(list []neighbour, perplexity float64) {
	lo, hi := -20.0, 20.0 // bounds on the logarithm of the precision
	for range 30 {
		middle := (lo + hi) / 2
		precision, sum, energy := math.Exp(middle), 0.0, 0.0
		for j := range list {
			exponent := precision * (list[j].distance - list[0].distance)
			list[j].share = math.Exp(-exponent)
			sum, energy = sum+list[j].share, energy+exponent*list[j].share
		}
		for j := range list {
			list[j].share /= sum
		}
		if math.Log(sum)+energy/sum > math.Log(perplexity) {
			lo = middle
		} else {
			hi = middle
		}
	}
}

// attract returns Σ_j p_ij k_ij (y_i − y_j), where k_ij = 1 / (1 + ‖y_i − y_j‖²).
func attract(p *csr.Graph, points []Point, i int) Point {
	targets, weights := p.Neighbors(uint32(i))
	var x, y float64
	for at, j := range targets {
		dx, dy := points[i][0]-points[j][0], points[i][1]-points[j][1]
		force := weights[at] / (1 + dx*dx + dy*dy)
		x, y = x+force*dx, y+force*dy
	}
	return Point{x, y}
}
