package dense

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// Sparse is a matrix in compressed sparse rows.
type Sparse struct {
	Rows, Cols int
	Offsets    []int // row i is [Offsets[i], Offsets[i+1])
	Indices    []uint32
	Values     []float32
}

// Row returns the columns and values of row i, sharing the matrix's memory.
func (s Sparse) Row(i int) (indices []uint32, values []float32) {
	lo, hi := s.Offsets[i], s.Offsets[i+1]
	return s.Indices[lo:hi], s.Values[lo:hi]
}

// Transpose returns Sᵀ, with each row sorted by column.
func (s Sparse) Transpose() Sparse {
	return s.TransposeInto(make([]uint32, len(s.Indices)), make([]float32, len(s.Indices)))
}

// TransposeInto is Transpose into the caller's arrays, which are as long as those of s.
func (s Sparse) TransposeInto(indices []uint32, values []float32) Sparse {
	t := Sparse{Rows: s.Cols, Cols: s.Rows, Offsets: make([]int, s.Cols+1), Indices: indices, Values: values}
	for _, j := range s.Indices {
		t.Offsets[j+1]++
	}
	for j := range t.Rows {
		t.Offsets[j+1] += t.Offsets[j]
	}
	next := slices.Clone(t.Offsets)
	for i := range s.Rows {
		indices, values := s.Row(i)
		for at, j := range indices {
			t.Indices[next[j]], t.Values[next[j]] = uint32(i), values[at]
			next[j]++
		}
	}
	return t
}

// SparseMul sets dst to S·B.
func SparseMul(dst Matrix, s Sparse, b Matrix, threads int) {
	mustConform(dst, s.Rows, s.Cols, b.Rows, b.Cols)
	eachBlock(threads, s.Rows, 64, func(_, lo, hi int) {
		simd.GatherEach(dst.Data[lo*dst.Cols:hi*dst.Cols], b.Data, b.Cols, s.Offsets[lo:hi+1], s.Indices, s.Values)
	})
}
