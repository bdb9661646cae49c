package tsne

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// blobs returns rows around as many centres as there are columns; row i belongs to centre i % cols.
func blobs(rows, cols int, spread float64) dense.Matrix {
	x, random := dense.New(rows, cols), rand.New(rand.NewPCG(1, 2))
	for i := range x.Data {
		x.Data[i] = float32(spread * random.NormFloat64())
	}
	for i := range rows {
		x.Row(i)[i%cols]++
	}
	return x
}

func layout(t *testing.T, x dense.Matrix, threads int) []Point {
	t.Helper()
	points, _, err := Layout(t.Context(), x, Options{Perplexity: 10, Threads: threads})
	if err != nil {
		t.Fatal(err)
	}
	return points
}

func distance(a, b Point) float64 { return math.Hypot(a[0]-b[0], a[1]-b[1]) }

func TestClustersStayApart(t *testing.T) {
	const clusters = 6
	x := blobs(150, clusters, 0.1)
	points := layout(t, x, 1)
	for i, point := range points {
		nearest := (i + 1) % len(points)
		for j, other := range points {
			if j != i && distance(point, other) < distance(point, points[nearest]) {
				nearest = j
			}
		}
		if nearest%clusters != i%clusters {
			t.Errorf("point %d lies beside %d, of another cluster", i, nearest)
		}
	}
	if !slices.Equal(points, layout(t, x, 3)) {
		t.Error("the layout depends on the number of threads")
	}
}

func TestFewOrEqualRowsGiveFinitePoints(t *testing.T) {
	for _, x := range []dense.Matrix{blobs(0, 2, 0), blobs(1, 2, 0), blobs(2, 2, 0), blobs(3, 1, 1), blobs(40, 1, 0), blobs(40, 2, 0)} {
		points := layout(t, x, 1)
		if len(points) != x.Rows || slices.ContainsFunc(points, func(p Point) bool { return !(distance(p, Point{}) < 1e6) }) {
			t.Errorf("%d by %d: %v", x.Rows, x.Cols, points)
		}
	}
}

func TestRepulsionIsCloseToTheExactSum(t *testing.T) {
	x, points := blobs(300, 2, 5), make([]Point, 300)
	for i := range points {
		points[i] = Point{float64(x.Row(i / 2)[0]), float64(x.Row(i / 2)[1])} // every point twice
	}
	var space tree
	space.build(points)
	errs, sizes := 0.0, 0.0
	for _, point := range points {
		want, wantKernels := Point{}, -1.0
		for _, other := range points {
			k := 1 / (1 + math.Pow(distance(point, other), 2))
			want, wantKernels = Point{want[0] + k*k*(point[0]-other[0]), want[1] + k*k*(point[1]-other[1])}, wantKernels+k
		}
		got, kernels := space.repel(point)
		errs, sizes = errs+distance(got, want), sizes+distance(want, Point{})
		if math.Abs(kernels/wantKernels-1) > 0.05 {
			t.Errorf("the kernels add up to %v, want %v", kernels, wantKernels)
		}
	}
	if errs > 0.05*sizes {
		t.Errorf("the forces are off by %v of their size", errs/sizes)
	}
}

func TestCalibrateReachesThePerplexity(t *testing.T) {
	list := make([]neighbour, 30)
	for i := range list {
		list[i].distance = 0.01 * float64(i*i)
	}
	calibrate(list, 10)
	entropy := 0.0
	for _, near := range list {
		entropy -= near.share * math.Log(near.share)
	}
	if !(math.Abs(math.Exp(entropy)-10) < 1e-3) {
		t.Errorf("the perplexity is %v", math.Exp(entropy))
	}
}

func TestLayoutStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, _, err := Layout(ctx, blobs(20, 2, 1), Options{Perplexity: 5, Progress: func(string, int, int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
