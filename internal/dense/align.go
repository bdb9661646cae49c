package dense

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// Align returns m·Q, where Q is the orthogonal map that best turns the direction of each from[i]
// into that of to[i] (orthogonal Procrustes: Q = U Vᵀ for Xᵀ Y = U Σ Vᵀ). With no pairs it returns m.
func Align(m Matrix, from, to [][]float32, threads int) Matrix {
	if len(from) == 0 {
		return m
	}
	dim := m.Cols
	cross := New(dim, dim)
	TMul(cross, directions(from), directions(to), threads)
	wide := mat.NewDense(dim, dim, nil)
	for i, x := range cross.Data {
		wide.RawMatrix().Data[i] = float64(x)
	}
	var svd mat.SVD
	if !svd.Factorize(wide, mat.SVDFull) {
		return m
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	wide.Mul(&u, v.T())
	for i, x := range wide.RawMatrix().Data {
		cross.Data[i] = float32(x)
	}
	aligned := New(m.Rows, dim)
	Mul(aligned, m, cross, threads)
	return aligned
}

// directions returns the rows scaled to unit length.
func directions(rows [][]float32) Matrix {
	m := New(len(rows), len(rows[0]))
	for i, row := range rows {
		if square := float64(simd.Dot(row, row)); square > 1e-30 && !math.IsInf(square, 0) {
			simd.Axpy(float32(1/math.Sqrt(square)), row, m.Row(i))
		}
	}
	return m
}
