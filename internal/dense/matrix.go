// Package dense holds float32 matrices and their products.
package dense

import "github.com/gelsumm/gelsumm/internal/huge"

// Matrix is a row-major matrix without padding.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix {
	return Matrix{Rows: rows, Cols: cols, Data: huge.Make[float32](rows * cols)}
}

// Row returns row i, sharing the matrix's memory.
func (m Matrix) Row(i int) []float32 {
	return m.Data[i*m.Cols : (i+1)*m.Cols : (i+1)*m.Cols]
}

// Identity returns the n × n identity.
func Identity(n int) Matrix {
	m := New(n, n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}
