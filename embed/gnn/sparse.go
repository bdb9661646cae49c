package gnn

import (
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
)

// sparseRows builds a sparse matrix a row at a time.
type sparseRows struct{ dense.Sparse }

func newSparseRows(cols, entries int) *sparseRows {
	return &sparseRows{dense.Sparse{Cols: cols, Offsets: []int{0}, Indices: make([]uint32, 0, entries), Values: make([]float32, 0, entries)}}
}

func (s *sparseRows) put(column uint32, value float64) {
	s.Indices, s.Values = append(s.Indices, column), append(s.Values, float32(value))
}

func (s *sparseRows) endRow() { s.Offsets, s.Rows = append(s.Offsets, len(s.Indices)), s.Rows+1 }

// selection returns the matrix that picks these of cols rows; csr.None picks zeros.
func selection(picked []uint32, cols int) dense.Sparse {
	s := newSparseRows(cols, len(picked))
	for _, row := range picked {
		if row != csr.None {
			s.put(row, 1)
		}
		s.endRow()
	}
	return s.Sparse
}

func pick(picked []uint32, x *expr) *expr {
	return spread(&operator{Sparse: selection(picked, x.rows)}, x)
}

// upTo returns the numbers below n.
func upTo(n int) []uint32 {
	numbers := make([]uint32, n)
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	return numbers
}

// product returns A·B, with unsorted rows.
func product(a, b dense.Sparse) dense.Sparse {
	most := 0
	for _, k := range a.Indices {
		most += b.Offsets[k+1] - b.Offsets[k]
	}
	c, after := newSparseRows(b.Cols, min(most, a.Rows*b.Cols)), make([]int, b.Cols) // after a column's latest entry
	for i := range a.Rows {
		inner, factors := a.Row(i)
		for at, k := range inner {
			columns, values := b.Row(int(k))
			for n, j := range columns {
				if after[j] <= c.Offsets[i] {
					c.put(j, 0)
					after[j] = len(c.Values)
				}
				c.Values[after[j]-1] += factors[at] * values[n]
			}
		}
		c.endRow()
	}
	return c.Sparse
}
