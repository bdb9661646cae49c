package tensor

import (
	"math"
	"slices"
)

// Probabilities writes to dst, which is not scores, what link makes of one row of scores.
func (link Link) Probabilities(dst, scores []float32) {
	if link == Logistic {
		for k, z := range scores {
			dst[k] = sigmoid(z)
		}
		return
	}
	softmax(dst, scores)
}

// Choose calls chosen with the best class of a row of scores, and under Logistic with every other
// that is at least as likely as not.
func (link Link) Choose(scores []float32, chosen func(class int)) {
	best := slices.Index(scores, slices.Max(scores))
	for class, z := range scores {
		if class == best || link == Logistic && z >= 0 {
			chosen(class)
		}
	}
}

// softmax also returns log Σ exp(score).
func softmax(dst, scores []float32) (logSum float64) {
	if len(scores) == 0 {
		return 0
	}
	top, sum := float64(slices.Max(scores)), 0.0
	for k, z := range scores {
		e := math.Exp(float64(z) - top)
		dst[k] = float32(e)
		sum += e
	}
	for k := range dst {
		dst[k] /= float32(sum)
	}
	return top + math.Log(sum)
}

func (c cpu) Loss(losses, grad, scores, targets Dense, link Link, scale float32) {
	perRow, gs, zs, ts := numbers(losses), matrix(grad), matrix(scores), matrix(targets)
	c.split(zs.Rows, 16*zs.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			g, target, loss := gs.Row(i), ts.Row(i), 0.0
			if link == Softmax {
				logSum := softmax(g, zs.Row(i))
				for k, z := range zs.Row(i) {
					loss += float64(target[k]) * (logSum - float64(z))
				}
			} else {
				for k, z := range zs.Row(i) {
					g[k] = sigmoid(z)
					loss += float64(max(z, 0)-z*target[k]) + math.Log1p(math.Exp(-math.Abs(float64(z))))
				}
			}
			for k := range g {
				g[k] = flushed((g[k] - target[k]) * scale)
			}
			perRow[i] = float32(loss) * scale
		}
	})
}

// flushed returns 0 for a number so small that its square is subnormal, and so very slow to compute with.
func flushed(x float32) float32 {
	const least = 0x26800000 // the bits of 2⁻⁵⁰
	return keptIf(x, math.Float32bits(x)<<1, least<<1)
}

func (c cpu) Adam(weights, mean, square, grad Dense, step AdamStep) {
	c.split(weights.Len(), 2, func(lo, hi int) {
		ws, ms, vs, gs := numbers(weights)[lo:hi], numbers(mean)[lo:hi], numbers(square)[lo:hi], numbers(grad)[lo:hi]
		rate, decay, beta1, beta2, epsilon := step.Rate, step.Decay, step.Beta1, step.Beta2, step.Epsilon
		for i, w := range ws {
			g := flushed(gs[i] + decay*w)
			m, v := flushed(beta1*ms[i]+(1-beta1)*g), beta2*vs[i]+(1-beta2)*g*g
			ms[i], vs[i] = m, v
			ws[i] = flushed(w - rate*m/(float32(math.Sqrt(float64(v)))+epsilon))
		}
	})
}
