package ivf

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// codes is a list of vectors of length 1 or 0, each as its offset from an origin in whole steps of its own size.
//
// A vector x that is coded as x + e gets the bias (|x|² − |x + e|²) / 2. Its inner product with q is then off
// by (q − x)·e − |e|²/2 rather than by q·e, so the estimate is best for the vectors that matter, those near q.
type codes struct {
	steps  []int8
	scales []float32 // the size of a step, over fullScale
	biases []float32
}

// fullScale stands for 1 in a quantized vector. By Cauchy-Schwarz its product with a code fits an int32 up to 266,000 numbers.
const fullScale = math.MaxInt16

// A quantized is a vector of length 1 or 0 in whole numbers, as wide as a code.
type quantized []int16

func widthOf(dim int) int { return (dim + simd.CodeStep - 1) / simd.CodeStep * simd.CodeStep }

// round returns the nearest whole number to an x under 2²². Adding 1.5 · 2²³ leaves it in the last bits of a float32.
func round(x float32) int32 {
	const shift, shiftBits = 3 << 22, 0x4b400000
	return int32(math.Float32bits(x+shift)) - shiftBits
}

func (p quantized) set(unit []float32) {
	p = p[:len(unit)]
	for i, x := range unit {
		p[i] = int16(max(min(round(x*fullScale), fullScale), -fullScale))
	}
}

func (p quantized) addTo(sum []float32) {
	for i, x := range p[:len(sum)] {
		sum[i] += float32(x) * (1.0 / fullScale)
	}
}

// add appends a vector, and overwrites it.
func (c *codes) add(unit, origin []float32) {
	square, offset := simd.Dot(unit, unit), unit
	simd.Axpy(-1, origin, offset)
	const magnitude, minStep = 1<<31 - 1, 1e-12
	largest := uint32(0)
	for _, x := range offset {
		largest = max(largest, math.Float32bits(x)&magnitude)
	}
	step := max(math.Float32frombits(largest)/math.MaxInt8, minStep)
	first := len(c.steps)
	c.steps = append(c.steps, make([]int8, widthOf(len(unit)))...)
	steps, inverse := c.steps[first:][:len(offset)], 1/step
	for i, x := range offset {
		whole := round(x * inverse)
		steps[i], offset[i] = int8(whole), float32(whole)*step
	}
	coded := offset
	simd.Axpy(1, origin, coded)
	c.scales, c.biases = append(c.scales, step/fullScale), append(c.biases, (square-simd.Dot(coded, coded))/2)
}

// addAll appends other codes.
func (c *codes) addAll(other codes) {
	c.steps, c.scales, c.biases = append(c.steps, other.steps...), append(c.scales, other.scales...), append(c.biases, other.biases...)
}

// part returns the codes in [lo, hi), of a list that is not empty.
func (c *codes) part(lo, hi int) codes {
	width := len(c.steps) / len(c.scales)
	return codes{c.steps[lo*width : hi*width], c.scales[lo:hi], c.biases[lo:hi]}
}

// score estimates each vector's inner product with p, less the origin's. It reuses the memory of scores.
func (c *codes) score(scores []float32, p quantized) []float32 {
	scores = slices.Grow(scores[:0], len(c.scales))[:len(c.scales)]
	simd.DotCodes(scores, p, c.steps, c.scales, c.biases)
	return scores
}

// errorOf returns what an estimate of this cosine is seldom off by, in a code with this scale.
func errorOf(cosine, scale float32, dim int) float32 {
	const (
		deviations = 4        // which a normal error passes once in 30,000 times
		deviation  = 0.289    // of a rounding error, in steps: 1/√12
		querySteps = 1.0 / 16 // covers the query's own rounding
		rounding   = 1e-6     // of the float32 arithmetic
	)
	step, distance := scale*fullScale, float32(math.Sqrt(float64(max(2-2*cosine, 0))))
	return step*(deviations*deviation*distance+querySteps+float32(dim)*step/8) + rounding
}

// best returns the position of the greatest score.
func best(scores []float32) (at int) {
	greatest := scores[0]
	for i, score := range scores {
		if score > greatest {
			at, greatest = i, score
		}
	}
	return at
}
