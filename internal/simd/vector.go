package simd

import (
	"math/bits"
	"slices"
)

// Dot returns the inner product of x and y, which have one length.
func Dot(x, y []float32) float32 {
	mustMatch(len(x), len(y))
	return active.dot(x, y)
}

// Axpy adds alpha times x to y, which has the same length.
func Axpy(alpha float32, x, y []float32) {
	mustMatch(len(x), len(y))
	active.axpy(alpha, x, y)
}

// Scale multiplies x by alpha.
func Scale(alpha float32, x []float32) {
	active.scale(alpha, x)
}

// Gather adds Σ weights[i] · rows[ids[i]*stride:][:len(dst)] to dst, which must not overlap those rows.
// It is the inner loop of a sparse matrix times a dense one.
func Gather(dst, rows []float32, stride int, ids []uint32, weights []float32) {
	mustMatch(len(ids), len(weights))
	if len(ids) == 0 {
		return
	}
	mustHold(rows, int(slices.Max(ids)), stride, len(dst))
	active.gather(dst, rows, stride, ids, weights)
}

// GatherEach sets row i of dst to what Gather sums for the ids and weights in [offsets[i], offsets[i+1]).
// The rows of both dst and rows are width apart.
func GatherEach(dst, rows []float32, width int, offsets []int, ids []uint32, weights []float32) {
	mustMatch(len(ids), len(weights))
	mustMatch(len(dst), width*(len(offsets)-1))
	if len(dst) == 0 {
		return
	}
	if active.gatherEach == nil {
		clear(dst)
		for i, end := range offsets[1:] {
			Gather(dst[i*width:][:width], rows, width, ids[offsets[i]:end], weights[offsets[i]:end])
		}
		return
	}
	inRange := offsets[0] >= 0 && offsets[len(offsets)-1] <= len(ids) && slices.IsSorted(offsets)
	if !inRange || !active.gatherEach(dst, rows, width, len(rows)/width, offsets, ids, weights) {
		panic("simd: row out of range")
	}
}

func mustMatch(a, b int) {
	if a != b {
		panic("simd: lengths differ")
	}
}

// mustHold panics unless data reaches width numbers into the given row.
func mustHold(data []float32, row, stride, width int) {
	overflow, start := bits.Mul(uint(row), uint(stride))
	if row|stride|width < 0 || overflow != 0 || width > len(data) || start > uint(len(data)-width) {
		panic("simd: row out of range")
	}
}
