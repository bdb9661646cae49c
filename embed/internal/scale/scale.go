// Package scale turns the features of nodes into a model's input.
package scale

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// A Scaler is a fitted scale. Its msgpack names are part of the disk format.
type Scaler struct {
	Columns []uint32 `msgpack:"columns"`       // the indices seen in training, ascending; others are ignored
	ByRow   bool     `msgpack:"rows"`          // each node's features get unit length
	Log     bool     `msgpack:"log,omitempty"` // a value x first becomes ±log(1 + |x|)

	// By column, if set: a value x becomes (x − Shift)·Factor. A shift makes the rows dense.
	Shift  []float64 `msgpack:"shift"`
	Factor []float64 `msgpack:"factor"`
	Blank  []float64 `msgpack:"blank"` // if set, the input of a node with no features; else that is zeros
}

// maxInput keeps a wild value that arrives after training from overflowing the layers.
const maxInput = 1e18

// Valid reports whether the parts of a stored scaler fit together.
func (s *Scaler) Valid() bool {
	n := len(s.Columns)
	fits := func(part []float64) bool { return part == nil || len(part) == n }
	return n > 0 && fits(s.Shift) && fits(s.Factor) && fits(s.Blank) && len(s.Shift) <= len(s.Factor)
}

func (s *Scaler) column(index uint32) (column int, seen bool) {
	// Few indices are unused as a rule, which leaves a short range to search.
	unused := int(s.Columns[len(s.Columns)-1]) + 1 - len(s.Columns)
	if unused == 0 {
		return int(index), int(index) < len(s.Columns)
	}
	hi := min(int(index)+1, len(s.Columns))
	lo := min(max(int(index)-unused, 0), hi)
	column, seen = slices.BinarySearch(s.Columns[lo:hi], index)
	return lo + column, seen
}

// Apply adds a node's scaled features to input as a row.
func (s *Scaler) Apply(input *dense.Sparse, indices []uint32, values []float32) {
	s.put(input, indices, values)
	input.Offsets, input.Rows = append(input.Offsets, len(input.Indices)), input.Rows+1
}

func (s *Scaler) put(input *dense.Sparse, indices []uint32, values []float32) {
	first := len(input.Values)
	put := func(column int, x float64) {
		input.Indices, input.Values = append(input.Indices, uint32(column)), append(input.Values, float32(x))
	}
	if len(indices) == 0 {
		for column, x := range s.Blank {
			put(column, x)
		}
		return
	}
	for column, shift := range s.Shift {
		put(column, -shift*s.Factor[column])
	}
	square := 0.0
	for at, index := range indices {
		column, seen := s.column(index)
		if !seen {
			continue
		}
		x := float64(values[at])
		if s.Shift != nil {
			input.Values[first+column] = float32((x - s.Shift[column]) * s.Factor[column])
			continue
		}
		if s.Log {
			x = damped(x)
		}
		if s.Factor != nil {
			x *= s.Factor[column]
		}
		put(column, x)
		square += x * x
	}
	if s.ByRow && square > 0 {
		factor := 1 / math.Sqrt(square)
		for at := first; at < len(input.Values); at++ {
			input.Values[at] = float32(float64(input.Values[at]) * factor)
		}
	}
}

func damped(x float64) float64 {
	if x == 1 { // as most counts are
		return math.Ln2
	}
	return math.Copysign(math.Log1p(math.Abs(x)), x)
}

// ApplyBounded is Apply for a node that training may not have seen.
func (s *Scaler) ApplyBounded(input *dense.Sparse, indices []uint32, values []float32) {
	first := len(input.Values)
	s.Apply(input, indices, values)
	if s.ByRow {
		return
	}
	for at, x := range input.Values[first:] {
		input.Values[first+at] = min(max(x, -maxInput), maxInput)
	}
}

// ApplyAll returns the input of every wanted node, and an empty row for each other.
func (s *Scaler) ApplyAll(features dense.Sparse, wanted func(node int) bool) dense.Sparse {
	entries := len(features.Values)
	input := dense.Sparse{Cols: len(s.Columns), Offsets: []int{0}, Indices: make([]uint32, 0, entries), Values: make([]float32, 0, entries)}
	for i := range features.Rows {
		if indices, values := features.Row(i); wanted(i) {
			s.put(&input, indices, values)
		}
		input.Offsets, input.Rows = append(input.Offsets, len(input.Indices)), input.Rows+1
	}
	return input
}
