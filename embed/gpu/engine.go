package gpu

import (
	"github.com/gelsumm/gelsumm/embed/gpu/internal/driver"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// This file and products.go make a session a tensor.Engine.

func memory(d tensor.Dense) driver.Buffer { return d.Memory.(driver.Buffer) }

func pattern(m tensor.Sparse) *sparse { return m.Memory.(*sparse) }

func (s *session) New(rows, cols int) tensor.Dense {
	return tensor.Dense{Rows: rows, Cols: cols, Memory: s.zeros(rows * cols)}
}

func (s *session) Free(memory any) {
	switch held := memory.(type) {
	case driver.Buffer:
		s.free(held)
	case *sparse:
		s.freeSparse(held)
	}
}

func (s *session) Upload(dst tensor.Dense, src []float32) {
	s.write(memory(dst), bytesOf(src[:dst.Len()]))
}

func (s *session) Download(dst []float32, src tensor.Dense) {
	s.read(bytesOf(dst[:src.Len()]), memory(src))
}

func (s *session) Combine(dst tensor.Dense, alpha float32, x tensor.Dense, beta float32, y tensor.Dense) {
	s.each("combine", dst.Len(), memory(dst), alpha, memory(x), beta, memory(y))
}

func (s *session) Hadamard(dst, x, y tensor.Dense) {
	s.each("hadamard", dst.Len(), memory(dst), memory(x), memory(y))
}

func (s *session) Activate(dst, x, bias tensor.Dense, f tensor.Activation, d tensor.Dropout) {
	biasCols := dst.Cols
	if bias.Memory == nil {
		bias, biasCols = x, 0
	}
	s.each("activate", dst.Len(), memory(dst), memory(x), memory(bias), uint32(biasCols), uint32(f), d.Seed, d.Threshold(), d.Scale())
}

func (s *session) ActivateGrad(dst, grad, out tensor.Dense, f tensor.Activation, d tensor.Dropout) {
	s.each("activate_grad", dst.Len(), memory(dst), memory(grad), memory(out), uint32(f), d.Seed, d.Threshold(), d.Scale())
}

func (s *session) DropEntries(dst, src tensor.Sparse, d tensor.Dropout, transposed bool) {
	rowStride, colStride := uint32(src.Cols), uint32(1)
	if transposed {
		rowStride, colStride = 1, uint32(src.Rows)
	}
	in := pattern(src)
	s.teams("drop_entries", src.Rows, in.entries/max(1, src.Rows), pattern(dst).values, in.rowOffsets, in.indices, in.values,
		rowStride, colStride, d.Seed, d.Threshold(), d.Scale())
}

func (s *session) Normalize(dst, x tensor.Dense) {
	s.teams("unit_rows", x.Rows, x.Cols, memory(dst), memory(x), float32(tensor.NormFloor), uint32(x.Cols))
}

func (s *session) NormalizeGrad(dst, grad, x tensor.Dense) {
	s.teams("unit_rows_grad", x.Rows, x.Cols, memory(dst), memory(grad), memory(x), float32(tensor.NormFloor), uint32(x.Cols))
}

func (s *session) MaxPool(dst, winners tensor.Dense, groups tensor.Sparse, x tensor.Dense) {
	m := pattern(groups)
	s.teams("max_pool", dst.Rows, dst.Cols, memory(dst), memory(winners), m.rowOffsets, m.indices, memory(x), uint32(dst.Cols))
}

func (s *session) MaxPoolGrad(dst, grad, winners tensor.Dense, transposed tensor.Sparse) {
	m := pattern(transposed)
	s.teams("max_pool_grad", dst.Rows, dst.Cols, memory(dst), memory(grad), memory(winners), m.rowOffsets, m.indices, uint32(dst.Cols))
}

func (s *session) Loss(losses, grad, scores, targets tensor.Dense, link tensor.Link, scale float32) {
	kernel := "softmax_loss"
	if link == tensor.Logistic {
		kernel = "logistic_loss"
	}
	s.teams(kernel, scores.Rows, scores.Cols, memory(losses), memory(grad), memory(scores), memory(targets), scale, uint32(scores.Cols))
}

func (s *session) Adam(weights, mean, square, grad tensor.Dense, step tensor.AdamStep) {
	s.each("adam", weights.Len(), memory(weights), memory(mean), memory(square), memory(grad),
		step.Rate, step.Decay, step.Beta1, step.Beta2, step.Epsilon)
}
