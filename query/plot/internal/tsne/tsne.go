// Package tsne lays vectors out in the plane by t-SNE (van der Maaten and Hinton, 2008), with the
// sparse affinities and the Barnes-Hut repulsion of van der Maaten (2014).
package tsne

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/svd"
)

const (
	steps        = 750
	earlySteps   = 250 // those in which attraction is exaggerated
	exaggeration = 12.0
	grain        = 128
)

// A Point is x and y.
type Point = [2]float64

// Options steer Layout.
type Options struct {
	Perplexity float64          // about how many neighbours a point keeps near; lowered to a third of the others
	Nearest    int              // how many of its nearest rows to list for each row
	Unlisted   map[int][]uint32 // by row, the rows that its list leaves out
	Seed       uint64
	Threads    int
	Progress   progress.Func
}

// Layout returns a point for each row of x, and the other rows nearest to it in x, nearest first.
// The result does not depend on the number of threads.
func Layout(ctx context.Context, x dense.Matrix, o Options) (points []Point, nearest [][]uint32, err error) {
	if x.Rows < 2 {
		return make([]Point, x.Rows), make([][]uint32, x.Rows), nil
	}
	p, nearest, err := affinities(ctx, x, o)
	if err != nil {
		return nil, nil, err
	}
	points, err = start(x, o)
	if err != nil {
		return nil, nil, err
	}
	return points, nearest, descend(ctx, p, points, o)
}

// descend moves the points down the gradient.
func descend(ctx context.Context, p *csr.Graph, points []Point, o Options) error {
	n := len(points)
	attraction, repulsion, kernels := make([]Point, n), make([]Point, n), make([]float64, n)
	velocity, gains := make([]Point, n), slices.Repeat([]Point{{1, 1}}, n)
	var space tree
	for step := range steps {
		space.build(points)
		err := parallel.For(ctx, o.Threads, n, grain, func(_, lo, hi int) {
			for i := lo; i < hi; i++ {
				attraction[i] = attract(p, points, i)
			}
			for _, i := range space.rows[lo:hi] { // near points in turn, since they visit the same cells
				repulsion[i], kernels[i] = space.repel(points[i])
			}
		})
		if err != nil {
			return err
		}
		total, pull, momentum := 0.0, 1.0, 0.8
		for _, kernel := range kernels {
			total += kernel
		}
		if step < earlySteps {
			pull, momentum = exaggeration, 0.5
		}
		rate := float64(n) / pull // the greatest that is stable (Belkina et al., 2019)
		for i := range points {
			for axis := range 2 {
				slope, gain := pull*attraction[i][axis]-repulsion[i][axis]/total, &gains[i][axis]
				if slope*velocity[i][axis] < 0 {
					*gain += 0.2
				} else {
					*gain = max(*gain*0.8, 0.01)
				}
				velocity[i][axis] = momentum*velocity[i][axis] - rate**gain*slope
				points[i][axis] += velocity[i][axis]
			}
		}
		o.Progress.Report("layout", step+1, steps)
	}
	return nil
}

// start returns the two principal components, shrunk, with a little noise to part equal rows.
func start(x dense.Matrix, o Options) ([]Point, error) {
	const spread = 1e-4
	mean, centred := make([]float32, x.Cols), dense.New(x.Rows, x.Cols)
	for i := range x.Rows {
		simd.Axpy(1/float32(x.Rows), x.Row(i), mean)
	}
	copy(centred.Data, x.Data)
	for i := range x.Rows {
		simd.Axpy(-1, mean, centred.Row(i))
	}
	squares, axes, err := svd.Axes(centred, 2, o.Threads)
	if err != nil {
		return nil, err
	}
	components := dense.New(x.Rows, 2)
	dense.Mul(components, centred, axes, o.Threads)
	deviation := max(math.Sqrt(squares[0]/float64(x.Rows)), 1e-6)
	points, random := make([]Point, x.Rows), rand.New(rand.NewPCG(o.Seed, 0))
	for i := range points {
		for axis, component := range components.Row(i) {
			points[i][axis] = spread * (float64(component)/deviation + 0.01*random.NormFloat64())
		}
	}
	return points, nil
}
