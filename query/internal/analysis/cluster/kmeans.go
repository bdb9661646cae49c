package cluster

import (
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
)

const (
	blockRows = 240  // the points compared with the centres at once, which is one block of a product
	tolerance = 1e-5 // the share of the spread that a step of Lloyd's must gain for another to follow
)

// points are weighted vectors: each is one node, or the mean of as many as its weight.
type points struct {
	dense.Matrix
	weights []float64
	threads int
}

func rowsOf(m dense.Matrix, lo, hi int) dense.Matrix {
	return dense.Matrix{Rows: hi - lo, Cols: m.Cols, Data: m.Data[lo*m.Cols : hi*m.Cols]}
}

func squares(m dense.Matrix) []float32 {
	squares := make([]float32, m.Rows)
	for i := range squares {
		squares[i] = simd.Dot(m.Row(i), m.Row(i))
	}
	return squares
}

// distances calls visit, from several goroutines, with each point's squared distances to the centres.
func (p points) distances(ctx context.Context, centres dense.Matrix, visit func(point int, distances []float32)) error {
	lengths, scratch := squares(centres), make([]dense.Matrix, parallel.Threads(p.threads))
	return parallel.For(ctx, p.threads, p.Rows, blockRows, func(worker, lo, hi int) {
		if scratch[worker].Rows == 0 {
			scratch[worker] = dense.New(blockRows, centres.Rows)
		}
		products := rowsOf(scratch[worker], 0, hi-lo)
		dense.MulT(products, rowsOf(p.Matrix, lo, hi), centres, 1)
		for i := lo; i < hi; i++ {
			row, own := products.Row(i-lo), simd.Dot(p.Row(i), p.Row(i))
			for c, product := range row {
				row[c] = own + lengths[c] - 2*product
			}
			visit(i, row)
		}
	})
}

// assign gives each point its nearest centre, and its squared distance to that.
func (p points) assign(ctx context.Context, centres dense.Matrix, nearest []uint32, gaps []float32) error {
	return p.distances(ctx, centres, func(point int, distances []float32) {
		best, least := 0, distances[0]
		for c, distance := range distances {
			if distance < least {
				best, least = c, distance
			}
		}
		nearest[point], gaps[point] = uint32(best), max(least, 0)
	})
}

// means returns the mean and the weight of each group of points. A point of no group below count is left out.
func (p points) means(group []uint32, count int) points {
	means := points{dense.New(count, p.Cols), make([]float64, count), p.threads}
	for i, g := range group {
		if g < uint32(count) {
			simd.Axpy(float32(p.weights[i]), p.Row(i), means.Row(int(g)))
			means.weights[g] += p.weights[i]
		}
	}
	means.divide()
	return means
}

// divide turns sums into means.
func (p points) divide() {
	for i, weight := range p.weights {
		if weight > 0 {
			simd.Scale(float32(1/weight), p.Row(i))
		}
	}
}

// lloyd moves centres to the means of their points for at most this many steps, and returns them with
// the spread: the weighted sum of squared distances. A centre left empty goes to the farthest point.
func (p points) lloyd(ctx context.Context, centres dense.Matrix, steps int) (dense.Matrix, float64, error) {
	nearest, gaps, spread := make([]uint32, p.Rows), make([]float32, p.Rows), math.Inf(1)
	for range steps {
		if err := p.assign(ctx, centres, nearest, gaps); err != nil {
			return centres, 0, err
		}
		before := spread
		spread = 0
		for i, gap := range gaps {
			spread += p.weights[i] * float64(gap)
		}
		means := p.means(nearest, centres.Rows)
		for c, weight := range means.weights {
			if weight == 0 && ctx.Err() == nil {
				farthest := slices.Index(gaps, slices.Max(gaps))
				copy(means.Row(c), p.Row(farthest))
				gaps[farthest] = 0
			}
		}
		centres = means.Matrix
		if before-spread <= tolerance*spread {
			break
		}
	}
	return centres, spread, nil
}

// seed adds to some centres, or none, until there are k, by greedy k-means++ (Arthur and Vassilvitskii,
// 2007): of a few points drawn by their squared distances, it takes the one that leaves the least spread.
func (p points) seed(ctx context.Context, given dense.Matrix, k int, random *sample.Random) (dense.Matrix, error) {
	centres, have := dense.New(k, p.Cols), max(given.Rows, 1)
	if copy(centres.Data, given.Data) == 0 {
		copy(centres.Data, p.Row(int(sample.NewAlias(p.weights).Draw(random))))
	}
	gaps, odds := make([]float32, p.Rows), make([]float64, p.Rows)
	if err := p.assign(ctx, rowsOf(centres, 0, have), make([]uint32, p.Rows), gaps); err != nil {
		return centres, err
	}
	candidates := dense.New(2+int(math.Log(float64(k))), p.Cols)
	after := dense.New(candidates.Rows, p.Rows) // the gaps, were each candidate taken
	for ; have < k; have++ {
		total := 0.0
		for i, gap := range gaps {
			total += p.weights[i] * float64(gap)
			odds[i] = total
		}
		for c := range candidates.Rows {
			point, _ := slices.BinarySearch(odds, random.Float64()*total)
			copy(candidates.Row(c), p.Row(point))
		}
		err := p.distances(ctx, candidates, func(point int, distances []float32) {
			for c, distance := range distances {
				after.Data[c*p.Rows+point] = min(gaps[point], max(distance, 0))
			}
		})
		if err != nil {
			return centres, err
		}
		spreads := make([]float64, candidates.Rows)
		for c := range spreads {
			for i, gap := range after.Row(c) {
				spreads[c] += p.weights[i] * float64(gap)
			}
		}
		best := slices.Index(spreads, slices.Min(spreads))
		copy(centres.Row(have), candidates.Row(best))
		copy(gaps, after.Row(best))
	}
	return centres, nil
}

// subsample returns at most n of the points, evenly spaced.
func (p points) subsample(n int) points {
	if p.Rows <= n {
		return p
	}
	some := points{dense.New(n, p.Cols), make([]float64, n), p.threads}
	for i := range n {
		from := i * p.Rows / n
		copy(some.Row(i), p.Row(from))
		some.weights[i] = p.weights[from]
	}
	return some
}

// merge joins points until k are left, each time the pair that adds the least spread (Ward, 1963). It changes p.
func (p points) merge(ctx context.Context, k int) dense.Matrix {
	lengths, partner, costs := squares(p.Matrix), make([]int, p.Rows), make([]float64, p.Rows)
	findPartner := func(a int) {
		costs[a] = math.Inf(1)
		for b, weight := range p.weights {
			if b == a || weight == 0 {
				continue
			}
			gap := float64(lengths[a] + lengths[b] - 2*simd.Dot(p.Row(a), p.Row(b)))
			if cost := gap * weight * p.weights[a] / (weight + p.weights[a]); cost < costs[a] {
				partner[a], costs[a] = b, cost
			}
		}
	}
	for a := 0; a < p.Rows && p.Rows > k && ctx.Err() == nil; a++ {
		findPartner(a)
	}
	for left := p.Rows; left > k && ctx.Err() == nil; left-- {
		a := slices.Index(costs, slices.Min(costs))
		b, total := partner[a], p.weights[a]+p.weights[partner[a]]
		simd.Scale(float32(p.weights[a]/total), p.Row(a))
		simd.Axpy(float32(p.weights[b]/total), p.Row(b), p.Row(a))
		p.weights[a], p.weights[b], lengths[a], costs[b] = total, 0, simd.Dot(p.Row(a), p.Row(a)), math.Inf(1)
		// A merged pair is no cheaper to join than the cheaper of its parts, so other partners stand.
		for c, weight := range p.weights {
			if weight > 0 && (partner[c] == a || partner[c] == b) {
				findPartner(c)
			}
		}
	}
	centres := dense.Matrix{Cols: p.Cols}
	for a, weight := range p.weights {
		if weight > 0 && centres.Rows < k {
			centres.Rows, centres.Data = centres.Rows+1, append(centres.Data, p.Row(a)...)
		}
	}
	return centres
}

// silhouette is the mean of 1 − a/b, where a and b are a point's distances to its two nearest centres.
func (p points) silhouette(ctx context.Context, centres dense.Matrix) (float64, error) {
	scores, sum, total := make([]float64, p.Rows), 0.0, 0.0
	err := p.distances(ctx, centres, func(point int, distances []float32) {
		slices.Sort(distances)
		if distances[1] > 0 {
			scores[point] = 1 - math.Sqrt(float64(max(distances[0], 0)/distances[1]))
		}
	})
	for i, score := range scores {
		sum, total = sum+p.weights[i]*score, total+p.weights[i]
	}
	return sum / total, err
}
