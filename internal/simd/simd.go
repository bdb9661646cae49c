// Package simd holds the hot float32 loops.
//
// Each kernel is defined by a plain Go loop in portable.go and has assembly for AVX2, AVX-512 and
// NEON. The widest set that the CPU runs is chosen at start; the build tag noasm leaves only the
// Go loops. One set always gives the same result, but two sets round differently.
//
// The exported functions check every length and index, and panic on a bad one as a slice
// expression would. The kernels under them check nothing, and take no empty list of rows.
package simd

//go:generate go run -C gen . -pkg simd -out ../kernels_amd64.s -stubs ../kernels_amd64.go

// kernels is one implementation of every loop.
type kernels struct {
	name     string
	tileCols int // columns of the block that tile computes

	dot    func(x, y []float32) float32
	axpy   func(alpha float32, x, y []float32)
	scale  func(alpha float32, x []float32)
	gather func(dst, rows []float32, stride int, ids []uint32, weights []float32)
	tile   func(c []float32, cStride int, a []float32, aRowStride, aColStride int, panel []float32)

	// gatherEach saves a call and a pass over the ids for each row. It is nil in a set that has only gather.
	gatherEach func(dst, rows []float32, width, height int, offsets []int, ids []uint32, weights []float32) (inRange bool)

	score    func(scores [][lanes]float32, in, out []float32, stride int, inputs []uint32, outputs *[Outputs]uint32)
	gradient func(scores [][lanes]float32, rates []float32, labels, weights *[lanes]float32)
	update   func(steps [][lanes]float32, in, out []float32, stride int, inputs []uint32, outputs *[Outputs]uint32)

	dotCodes func(dst []float32, x []int16, codes []int8, scales, biases []float32)

	peak func(rounds int) (flops int) // bare multiply-adds, the benchmarks' yardstick; nil if portable
}

// active is the first, and fastest, of the sets that this CPU runs.
var active = supported()[0]
