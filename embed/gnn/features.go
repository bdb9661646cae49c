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
	Blank  []float64 `msgpack:"blank"` // if set, the input of a node with no features; else that is zeros
}

const (
	// Zeros are not stored, so in a table this narrow a node with no features may just have all zeros.
	fewColumns = 32
	// farthestBlank bounds such a node's input, in standard deviations, in case its values are missing after all.
	farthestBlank = 4
	// largestInput keeps a wild value that arrives after training from overflowing the layers.
	largestInput = 1e18
)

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
	if s.Shift != nil && described < features.Rows && len(s.Columns) <= fewColumns {
		s.placeBlank()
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

// placeBlank puts a node with no features where one with zeros would be.
func (s *scaler) placeBlank() {
	for column, mean := range s.Shift {
		if s.Factor[column] == 0 && mean != 0 { // a flag, which is set wherever it is stored
			s.Factor[column] = 1 / math.Abs(mean)
		}
		s.Blank = append(s.Blank, min(max(-mean*s.Factor[column], -farthestBlank), farthestBlank))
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
	if len(indices) == 0 {
		for column, x := range s.Blank {
			input.put(uint32(column), x)
		}
		return
	}
	for column, shift := range s.Shift {
		input.put(uint32(column), -shift*s.Factor[column])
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

// applyBounded is apply for a node that training may not have seen.
func (s *scaler) applyBounded(input *sparseRows, indices []uint32, values []float32) {
	first := len(input.Values)
	s.apply(input, indices, values)
	for at, x := range input.Values[first:] {
		input.Values[first+at] = min(max(x, -largestInput), largestInput)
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
