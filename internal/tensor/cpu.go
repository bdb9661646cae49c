package tensor

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// taskSize is about how many elements one goroutine takes at a time.
const taskSize = 1 << 15

type cpu struct{ threads int }

// NewCPU returns the engine that runs on the processor, with threads 0 for every core. It never
// fails, and its results do not depend on threads.
func NewCPU(threads int) Engine { return cpu{threads} }

// Host returns m as a matrix of the CPU engine, sharing its memory.
func Host(m dense.Matrix) Dense { return Dense{Rows: m.Rows, Cols: m.Cols, Memory: &m.Data} }

func numbers(d Dense) []float32 { return (*d.Memory.(*[]float32))[:d.Len()] }

func matrix(d Dense) dense.Matrix { return dense.Matrix{Rows: d.Rows, Cols: d.Cols, Data: numbers(d)} }

// hostSparse shares the caller's matrix until it is first written to.
type hostSparse struct {
	dense.Sparse
	ownsValues bool
}

func entries(s Sparse) *hostSparse { return s.Memory.(*hostSparse) }

func (cpu) New(rows, cols int) Dense { return Host(dense.New(rows, cols)) }

func (cpu) NewSparse(s dense.Sparse) Sparse {
	return Sparse{Rows: s.Rows, Cols: s.Cols, Memory: &hostSparse{Sparse: s}}
}

func (cpu) Free(any)                          {}
func (cpu) Upload(dst Dense, src []float32)   { copy(numbers(dst), src) }
func (cpu) Download(dst []float32, src Dense) { copy(dst, numbers(src)) }
func (cpu) Err() error                        { return nil }

// split calls body on blocks of rows that have about width elements each.
func (c cpu) split(rows, width int, body func(lo, hi int)) {
	grain := max(1, taskSize/max(1, width))
	if rows <= grain {
		body(0, rows)
		return
	}
	_ = parallel.For(context.Background(), c.threads, rows, grain, func(_, lo, hi int) { body(lo, hi) }) // only a context can fail it
}

func (c cpu) Mul(dst, a, b Dense, form Form) {
	products := [...]func(dst, a, b dense.Matrix, threads int){AB: dense.Mul, ABt: dense.MulT, AtB: dense.TMul}
	products[form](matrix(dst), matrix(a), matrix(b), c.threads)
}

func (c cpu) SparseMul(dst Dense, s Sparse, b Dense) {
	if dst.Len() > 0 {
		dense.SparseMul(matrix(dst), entries(s).Sparse, matrix(b), c.threads)
	}
}

func (cpu) SumRows(dst, x Dense) {
	sum, in := numbers(dst), matrix(x)
	clear(sum)
	for i := range in.Rows {
		simd.Axpy(1, in.Row(i), sum)
	}
}

func (c cpu) Combine(dst Dense, alpha float32, x Dense, beta float32, y Dense) {
	if dst.Memory == y.Memory {
		alpha, x, beta, y = beta, y, alpha, x
	}
	c.split(dst.Len(), 1, func(lo, hi int) {
		out := numbers(dst)[lo:hi]
		if dst.Memory != x.Memory {
			copy(out, numbers(x)[lo:hi])
		}
		if x.Memory == y.Memory {
			simd.Scale(alpha+beta, out)
			return
		}
		if alpha != 1 {
			simd.Scale(alpha, out)
		}
		simd.Axpy(beta, numbers(y)[lo:hi], out)
	})
}

func (c cpu) Hadamard(dst, x, y Dense) {
	c.split(dst.Len(), 1, func(lo, hi int) {
		out, a, b := numbers(dst)[lo:hi], numbers(x)[lo:hi], numbers(y)[lo:hi]
		for i := range out {
			out[i] = a[i] * b[i]
		}
	})
}

func (c cpu) DropEntries(dst, src Sparse, d Dropout, transposed bool) {
	out, in := entries(dst), entries(src)
	if !out.ownsValues {
		out.Values, out.ownsValues = slices.Clone(out.Values), true
	}
	rowStride, colStride := uint32(in.Cols), uint32(1)
	if transposed {
		rowStride, colStride = 1, uint32(in.Rows)
	}
	threshold, scale := d.Threshold(), d.Scale()
	c.split(in.Rows, len(in.Values)/max(1, in.Rows), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			columns, values := in.Row(i)
			_, kept := out.Row(i)
			for at, j := range columns {
				kept[at] = keptIf(values[at]*scale, d.Hash(uint32(i)*rowStride+j*colStride), threshold)
			}
		}
	})
}

func (c cpu) MaxPool(dst, winners Dense, groups Sparse, x Dense) {
	out, won, in, members := matrix(dst), matrix(winners), matrix(x), entries(groups)
	c.split(out.Rows, 4*out.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			best, from := out.Row(i), won.Row(i)
			group, _ := members.Row(i)
			first := float32(-1)
			if len(group) == 0 {
				clear(best)
			} else {
				copy(best, in.Row(int(group[0])))
				first, group = float32(group[0]), group[1:]
			}
			for k := range from {
				from[k] = first
			}
			for _, j := range group {
				for k, v := range in.Row(int(j)) {
					if v > best[k] {
						best[k], from[k] = v, float32(j)
					}
				}
			}
		}
	})
}

func (c cpu) MaxPoolGrad(dst, grad, winners Dense, transposed Sparse) {
	out, in, won, groups := matrix(dst), matrix(grad), matrix(winners), entries(transposed)
	c.split(out.Rows, out.Cols, func(lo, hi int) {
		for j := lo; j < hi; j++ {
			sum := out.Row(j)
			clear(sum)
			joined, _ := groups.Row(j)
			for _, i := range joined {
				g := in.Row(int(i))
				for k, winner := range won.Row(int(i)) {
					if winner == float32(j) {
						sum[k] += g[k]
					}
				}
			}
		}
	})
}
