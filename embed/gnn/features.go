package gnn

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// A scaler turns features into a model's input. Its msgpack names are part of the disk format.
type scaler struct {
	Columns []uint32 `msgpack:"columns"` // the indices seen in training, ascending; others are ignored
	ByRow   bool     `msgpack:"rows"`    // each node's features get unit length

	// By column, if set: a value x becomes (x − Shift)·Factor. A shift makes the rows dense.
	Shift  []float64 `msgpack:"shift"`
	Factor []float64 `msgpack:"factor"`
}

// newScaler fits a scale. Under auto, sparse features such as words are scaled by rows, and dense
// ones, which may be measurements in any units, by columns.
func newScaler(features dense.Sparse, scale string) *scaler {
	s, used := &scaler{}, make([]bool, features.Cols)
	for _, j := range features.Indices {
		used[j] = true
	}
	for j := range used {
		if used[j] {
			s.Columns = append(s.Columns, uint32(j))
		}
	}
	described := 0
	for i := range features.Rows {
		described += min(features.Offsets[i+1]-features.Offsets[i], 1)
	}
	isDense := 2*len(features.Values) > described*len(s.Columns)
	s.ByRow = scale == "rows" || scale == "auto" && !isDense
	if !s.ByRow && scale != "none" {
		s.standardize(features, float64(described), isDense)
	}
	return s
}

// standardize gives each column a mean square of 1 over the nodes with features, after centring it if asked.
func (s *scaler) standardize(features dense.Sparse, nodes float64, centre bool) {
	means, squares := make([]float64, len(s.Columns)), make([]float64, len(s.Columns))
	for at, j := range features.Indices {
		column, _ := s.column(j)
		x := float64(features.Values[at])
		means[column] += x / nodes
		squares[column] += x * x / nodes
	}
	if s.Factor = make([]float64, len(s.Columns)); centre {
		s.Shift = means
	}
	for column, square := range squares {
		spread := square
		if centre {
			spread -= means[column] * means[column]
		}
		if spread > 1e-13*square { // else it is constant, but for rounding
			s.Factor[column] = 1 / math.Sqrt(spread)
		}
	}
}

func (s *scaler) column(index uint32) (column int, seen bool) {
	// Few indices are unused as a rule, which leaves a short range to search.
	unused := int(s.Columns[len(s.Columns)-1]) + 1 - len(s.Columns)
	hi := min(int(index)+1, len(s.Columns))
	lo := min(max(int(index)-unused, 0), hi)
	column, seen = slices.BinarySearch(s.Columns[lo:hi], index)
	return lo + column, seen
}

// apply adds a node's scaled features to input as a row.
func (s *scaler) apply(input *sparseRows, indices []uint32, values []float32) {
	defer input.endRow()
	first := len(input.Values)
	if s.Shift != nil && len(indices) > 0 {
		for column, shift := range s.Shift {
			input.put(uint32(column), -shift*s.Factor[column])
		}
	}
	square := 0.0
	for at, index := range indices {
		column, seen := s.column(index)
		switch x := float64(values[at]); {
		case !seen:
		case s.Shift != nil:
			input.Values[first+column] = float32((x - s.Shift[column]) * s.Factor[column])
		case s.Factor != nil:
			input.put(uint32(column), x*s.Factor[column])
		default:
			input.put(uint32(column), x)
			square += x * x
		}
	}
	if s.ByRow && square > 0 {
		factor := 1 / math.Sqrt(square)
		for at := first; at < len(input.Values); at++ {
			input.Values[at] = float32(float64(input.Values[at]) * factor)
		}
	}
}

func (s *scaler) applyAll(features dense.Sparse) dense.Sparse {
	input := newSparseRows(len(s.Columns), len(features.Values))
	for i := range features.Rows {
		indices, values := features.Row(i)
		s.apply(input, indices, values)
	}
	return input.Sparse
}
