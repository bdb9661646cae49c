// Package svd finds the leading singular vectors of a large symmetric matrix by randomized
// subspace iteration (Halko, Martinsson and Tropp, 2011).
package svd

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// Symmetric is a square matrix M that is symmetric, or a sampled estimate of one that is.
type Symmetric interface {
	Order() int
	// Mul sets dst to M·b.
	Mul(ctx context.Context, dst, b dense.Matrix) error
}

// Options configure Leading.
type Options struct {
	Rank     int // singular vectors wanted
	Extra    int // further directions carried along, for accuracy
	Passes   int // products with M that find the subspace; one more follows
	Seed     uint64
	Threads  int
	Progress progress.Func
}

var errNotFinite = errors.New("the matrix to factorize is not finite")

// Leading returns UΣ with Rank columns, the greatest singular value first. Columns past M's rank
// are zero or close to it. The result does not depend on the number of threads.
func Leading(ctx context.Context, m Symmetric, o Options) (dense.Matrix, error) {
	order := m.Order()
	width := min(o.Rank+o.Extra, order)
	basis, image := start(order, width, o.Seed), dense.New(order, width)
	if width == order { // the basis spans everything already
		o.Passes = 0
	}
	for pass := 0; ; pass++ {
		if err := m.Mul(ctx, image, basis); err != nil {
			return dense.Matrix{}, err
		}
		o.Progress.Report("factorize", pass+1, o.Passes+1)
		if pass == o.Passes {
			break
		}
		if err := orthonormalize(basis, image, o.Threads); err != nil {
			return dense.Matrix{}, err
		}
	}
	_, axes, err := Axes(image, o.Rank, o.Threads)
	if err != nil {
		return dense.Matrix{}, err
	}
	scaled := dense.Matrix{Rows: order, Cols: o.Rank, Data: slices.Grow(basis.Data[:0], order*o.Rank)[:order*o.Rank]}
	dense.Mul(scaled, image, axes, o.Threads)
	return scaled, nil
}

// Axes returns the count greatest squared singular values of a tall matrix, falling, and as columns
// their right singular vectors. Both are zero past a's width.
func Axes(a dense.Matrix, count, threads int) (squares []float64, axes dense.Matrix, err error) {
	return AxesOf(gram(a, threads), count)
}

// AxesOf is Axes, given AᵀA.
func AxesOf(product dense.Matrix, count int) (squares []float64, axes dense.Matrix, err error) {
	var eigen mat.EigenSym
	if !eigen.Factorize(symmetric(product), true) {
		return nil, axes, errNotFinite
	}
	values, vectors := eigen.RawValues(), eigen.RawQ()
	squares, axes = make([]float64, count), dense.New(product.Cols, count)
	for j := range min(count, product.Cols) {
		rising := product.Cols - 1 - j
		squares[j] = max(values[rising], 0)
		for i := range product.Cols {
			axes.Row(i)[j] = float32(vectors.At(i, rising))
		}
	}
	return squares, axes, nil
}

// start returns the first basis: the identity if it fits, else random. A row depends only on its
// number and the seed, so a slightly changed matrix gives slightly changed vectors.
func start(order, width int, seed uint64) dense.Matrix {
	basis := dense.New(order, width)
	for i := range order {
		row := basis.Row(i)
		if order == width {
			row[i] = 1
			continue
		}
		random := sample.New(seed, uint64(i))
		for j := range row {
			row[j] = random.Float32() - 0.5
		}
	}
	return basis
}

// orthonormalize sets dst to a basis of the columns of A.
func orthonormalize(dst, a dense.Matrix, threads int) error {
	factor, err := inverseRoot(gram(a, threads))
	if err == nil {
		dense.Mul(dst, a, factor, threads)
	}
	return err
}

// inverseRoot returns R⁻¹, where RᵀR is the product AᵀA with its diagonal raised past float32's
// rounding error. In A·R⁻¹, columns that depend on earlier ones come out short instead of failing.
func inverseRoot(product dense.Matrix) (dense.Matrix, error) {
	g, width := symmetric(product), product.Cols
	var cholesky mat.Cholesky
	for shift, done := 1e-6, false; !done; shift *= 10 {
		if shift > 1 {
			return dense.Matrix{}, errNotFinite
		}
		mean := g.Trace()/float64(width) + 1e-30
		for i := range width {
			g.SetSym(i, i, g.At(i, i)+shift*mean)
		}
		done = cholesky.Factorize(g)
	}
	var inverse mat.TriDense
	var illConditioned mat.Condition
	if err := inverse.InverseTri(cholesky.RawU()); err != nil && !errors.As(err, &illConditioned) {
		return dense.Matrix{}, err
	}
	factor := dense.New(width, width)
	for i := range width {
		for j := i; j < width; j++ {
			factor.Row(i)[j] = float32(inverse.At(i, j))
		}
	}
	return factor, nil
}

// gram returns AᵀA.
func gram(a dense.Matrix, threads int) dense.Matrix {
	product := dense.New(a.Cols, a.Cols)
	dense.TMul(product, a, a, threads)
	return product
}

func symmetric(m dense.Matrix) *mat.SymDense {
	data := make([]float64, len(m.Data))
	for i, x := range m.Data {
		data[i] = float64(x)
	}
	return mat.NewSymDense(m.Cols, data)
}
