package dense

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// InvertDefinite replaces a well-conditioned, positive definite matrix by its inverse. It is Gauss-Jordan
// elimination in blocks, which needs no pivoting for such a matrix and spends its time in products.
func InvertDefinite(ctx context.Context, m Matrix, threads int) error {
	const block, grain = 96, 192
	whole := m.view()
	for first := 0; first < m.Rows; first += block {
		size := min(block, m.Rows-first)
		pivot, left := New(size, size), New(m.Rows, size)
		for i := range m.Rows {
			part := m.Row(i)[first : first+size]
			if i >= first && i < first+size {
				copy(pivot.Row(i-first), part)
				clear(part)
				part[i-first] = 1
				continue
			}
			simd.Axpy(-1, part, left.Row(i))
			clear(part)
		}
		invertSmall(pivot)
		rows, solved := Matrix{Rows: size, Cols: m.Cols, Data: m.Data[first*m.Cols:][:size*m.Cols]}, New(size, m.Cols)
		Mul(solved, pivot, rows, threads)
		copy(rows.Data, solved.Data)
		err := parallel.For(ctx, threads, m.Rows, grain, func(_, lo, hi int) {
			simd.MulAdd(whole.Block(lo, 0, hi-lo, m.Cols), left.view().Block(lo, 0, hi-lo, size), solved.view())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func invertSmall(m Matrix) {
	for k := range m.Rows {
		row := m.Row(k)
		inverse := 1 / row[k]
		row[k] = 1
		simd.Scale(inverse, row)
		for i := range m.Rows {
			if other := m.Row(i); i != k {
				factor := other[k]
				other[k] = 0
				simd.Axpy(-factor, row, other)
			}
		}
	}
}
