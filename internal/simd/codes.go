package simd

// CodeStep is what the width of a row of codes must be a multiple of.
const CodeStep = 32

// DotCodes sets dst[i] to biases[i] + scales[i] · ⟨x, row i of codes⟩, where a row is as wide as x.
// The inner product is exact, and must fit an int32.
func DotCodes(dst []float32, x []int16, codes []int8, scales, biases []float32) {
	mustMatch(len(dst), len(scales))
	mustMatch(len(dst), len(biases))
	mustMatch(len(dst)*len(x), len(codes))
	if len(x) == 0 || len(x)%CodeStep != 0 {
		panic("simd: a row of codes has the wrong width")
	}
	if len(dst) > 0 {
		active.dotCodes(dst, x, codes, scales, biases)
	}
}
