package svd

import (
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// LeadingOn is Leading with every product on an engine. Between the first basis and the result, only
// matrices as small as the basis is wide leave the engine's memory.
func LeadingOn(e tensor.Engine, m dense.Sparse, o Options) (dense.Matrix, error) {
	width := min(o.Rank+o.Extra, m.Rows)
	if width == m.Rows {
		o.Passes = 0
	}
	room := max(width, o.Rank)
	matrix, basis, image, small := e.NewSparse(m), e.New(m.Rows, room), e.New(m.Rows, width), e.New(width, room)
	for _, memory := range []any{matrix.Memory, basis.Memory, image.Memory, small.Memory} {
		defer e.Free(memory)
	}
	basis.Cols, small.Cols = width, width
	e.Upload(basis, start(m.Rows, width, o.Seed).Data)
	product := dense.New(width, width)
	for pass := range o.Passes + 1 {
		e.SparseMul(image, matrix, basis)
		e.Mul(small, image, image, tensor.AtB)
		e.Download(product.Data, small)
		if e.Err() != nil {
			return dense.Matrix{}, e.Err()
		}
		o.Progress.Report("factorize", pass+1, o.Passes+1)
		var factor dense.Matrix
		var err error
		if pass < o.Passes {
			factor, err = inverseRoot(product)
		} else {
			_, factor, err = AxesOf(product, o.Rank)
		}
		if err != nil {
			return dense.Matrix{}, err
		}
		basis.Cols, small.Cols = factor.Cols, factor.Cols
		e.Upload(small, factor.Data)
		e.Mul(basis, image, small, tensor.AB)
	}
	scaled := dense.New(m.Rows, o.Rank)
	e.Download(scaled.Data, basis)
	return scaled, e.Err()
}
