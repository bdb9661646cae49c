package tensor

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// keptIf returns x if bits is at least threshold, and else 0. A branch here would be mispredicted half the time.
func keptIf(x float32, bits, threshold uint32) float32 {
	dropped := uint32((int64(bits) - int64(threshold)) >> 63)
	return math.Float32frombits(math.Float32bits(x) &^ dropped)
}

func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(-float64(x)))) }

func (f Activation) apply(xs []float32) {
	switch f {
	case ReLU:
		for i, x := range xs {
			bits := math.Float32bits(x)
			xs[i] = math.Float32frombits(bits &^ uint32(int32(bits)>>31))
		}
	case Sigmoid:
		for i, x := range xs {
			xs[i] = sigmoid(x)
		}
	case Tanh:
		for i, x := range xs {
			xs[i] = float32(math.Tanh(float64(x)))
		}
	}
}

// apply drops out of xs, whose first element has the given counter.
func (d Dropout) apply(xs []float32, counter int) {
	if d.Rate == 0 {
		return
	}
	threshold, scale := d.Threshold(), d.Scale()
	for i, x := range xs {
		xs[i] = keptIf(x*scale, d.Hash(uint32(counter+i)), threshold)
	}
}

func (c cpu) Activate(dst, x, bias Dense, f Activation, d Dropout) {
	out := matrix(dst)
	c.split(out.Rows, out.Cols, func(lo, hi int) {
		block := out.Data[lo*out.Cols : hi*out.Cols]
		if dst.Memory != x.Memory {
			copy(block, numbers(x)[lo*out.Cols:])
		}
		if bias.Memory != nil {
			row := numbers(bias)
			for i := lo; i < hi; i++ {
				simd.Axpy(1, row, out.Row(i))
			}
		}
		f.apply(block)
		d.apply(block, lo*out.Cols)
	})
}

func (c cpu) ActivateGrad(dst, grad, out Dense, f Activation, d Dropout) {
	scale := d.Scale()
	c.split(dst.Len(), 1, func(lo, hi int) {
		result, gs, ys := numbers(dst)[lo:hi], numbers(grad)[lo:hi], numbers(out)[lo:hi]
		switch f {
		case ReLU: // what was dropped is zero already
			for i, y := range ys {
				result[i] = keptIf(gs[i]*scale, math.Float32bits(y)<<1, 1)
			}
			return
		case Sigmoid:
			for i, y := range ys {
				y *= 1 - d.Rate
				result[i] = gs[i] * y * (1 - y)
			}
		case Tanh:
			for i, y := range ys {
				y *= 1 - d.Rate
				result[i] = gs[i] * (1 - y*y)
			}
		default:
			copy(result, gs)
		}
		d.apply(result, lo)
	})
}

func inverseLength(row []float32) float32 {
	return float32(1 / math.Sqrt(float64(simd.Dot(row, row))+NormFloor))
}

func (c cpu) Normalize(dst, x Dense) {
	out, in := matrix(dst), matrix(x)
	c.split(out.Rows, out.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			copy(out.Row(i), in.Row(i))
			simd.Scale(inverseLength(in.Row(i)), out.Row(i))
		}
	})
}

func (c cpu) NormalizeGrad(dst, grad, x Dense) {
	out, gs, in := matrix(dst), matrix(grad), matrix(x)
	c.split(out.Rows, out.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			inverse := inverseLength(in.Row(i))
			copy(out.Row(i), gs.Row(i))
			simd.Axpy(-simd.Dot(gs.Row(i), in.Row(i))*inverse*inverse, in.Row(i), out.Row(i))
			simd.Scale(inverse, out.Row(i))
		}
	})
}
