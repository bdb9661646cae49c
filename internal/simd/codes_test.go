package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDotCodes(t *testing.T) {
	conform(t, func(t *testing.T, random *rand.Rand) {
		for round := range 100 {
			width, rows, skew := CodeStep*(1+round%7), random.IntN(9), random.IntN(16)
			x, codes := make([]int16, skew+width)[skew:], make([]int8, skew+rows*width)[skew:]
			for i := range x {
				x[i] = int16(random.Uint32())
			}
			for i := range codes {
				codes[i] = int8(random.Uint32())
			}
			dst, scales, biases := newOperand(random, rows), slices.Clone(newOperand(random, rows).data()), newOperand(random, rows)
			Scale(1e-6, scales)
			want := dst.clone()
			DotCodes(dst.data(), x, codes, scales, biases.data())
			dotCodesGo(want.data(), x, codes, scales, biases.data())
			dst.mustEqual(t, want)
		}
	})
}
