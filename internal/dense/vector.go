package dense

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// Cosine returns 0 if either vector is zero.
func Cosine(a, b []float32) float64 {
	aa, bb := simd.Dot(a, a), simd.Dot(b, b)
	if !ordinary(aa) || !ordinary(bb) {
		if AllZero(a) || AllZero(b) {
			return 0
		}
		a, b, aa, bb = Normalize(slices.Clone(a)), Normalize(slices.Clone(b)), 1, 1
	}
	return min(max(float64(simd.Dot(a, b))/math.Sqrt(float64(aa)*float64(bb)), -1), 1)
}

// ordinary reports whether a sum of squares is far from both ends of float32.
func ordinary(square float32) bool { return square > 1e-30 && square < 1e30 }

// Normalize scales a vector to length 1, unless it is zero.
func Normalize(vector []float32) []float32 {
	if square := simd.Dot(vector, vector); ordinary(square) {
		simd.Scale(float32(1/math.Sqrt(float64(square))), vector)
	} else {
		NormalizeRows(Matrix{Rows: 1, Cols: len(vector), Data: vector})
	}
	return vector
}

// NormalizeRows scales every row to length 1, unless it is zero. It adds in float64, so no value is too large or small.
func NormalizeRows(vectors Matrix) {
	for i := range vectors.Rows {
		row, squares := vectors.Row(i), 0.0
		for _, x := range row {
			squares += float64(x) * float64(x)
		}
		for j := 0; j < len(row) && squares > 0; j++ {
			row[j] = float32(float64(row[j]) / math.Sqrt(squares))
		}
	}
}

// AllZero reports whether a vector has no entry but 0.
func AllZero(vector []float32) bool {
	return !slices.ContainsFunc(vector, func(x float32) bool { return x != 0 })
}
