// Package simd holds the hot float32 loops.
//
// Each kernel is defined by a plain Go loop in portable.go and has assembly for AVX2, AVX-512 and
// NEON. The widest set that the CPU runs is chosen at start; the build tag noasm leaves only the
// Go loops. One set always gives the same result, but two sets round differently.
//
// The exported functions check every length and index, and panic on a bad one as a slice
// expression would. The kernels under them check nothing.
package simd

// kernels is one implementation of every loop.
type kernels struct {
	name     string
	tileCols int // columns of the block that tile computes

	dot    func(x, y []float32) float32
	axpy   func(alpha float32, x, y []float32)
	scale  func(alpha float32, x []float32)
	gather func(dst, rows []float32, stride int, ids []uint32, weights []float32)
	tile   func(c []float32, cStride int, a []float32, aRowStride, aColStride int, panel []float32)
}

// active is the first, and fastest, of the sets that this CPU runs.
var active = supported()[0]

// Name returns the name of the kernels in use: avx512, avx2, neon or portable.
func Name() string { return active.name }
