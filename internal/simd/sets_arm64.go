//go:build !noasm

package simd

var neon = kernels{
	name: "neon", tileCols: 16,
	dot: dotNEON, axpy: axpyNEON, scale: scaleNEON, gather: gatherNEON, tile: tileNEON,
	score: scoreNEON, gradient: gradientNEON, update: updateNEON, peak: peakNEON, dotCodes: dotCodesNEON,
}

// supported tests for nothing, since every arm64 CPU has NEON.
func supported() []kernels { return []kernels{neon, portable} }

func dotNEON(x, y []float32) float32
func axpyNEON(alpha float32, x, y []float32)
func scaleNEON(alpha float32, x []float32)
func gatherNEON(dst, rows []float32, stride int, ids []uint32, weights []float32)
func tileNEON(c []float32, cStride int, a []float32, aRowStride, aColStride int, panel []float32)
func scoreNEON(scores [][8]float32, in, out []float32, stride int, inputs []uint32, outputs *[6]uint32)
func gradientNEON(scores [][8]float32, rates []float32, labels, weights *[8]float32)
func updateNEON(steps [][8]float32, in, out []float32, stride int, inputs []uint32, outputs *[6]uint32)
func dotCodesNEON(dst []float32, x []int16, codes []int8, scales, biases []float32)
func peakNEON(rounds int) (flops int)
