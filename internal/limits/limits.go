// Package limits states what a graph may hold, and checks values against it.
package limits

import (
	"errors"
	"fmt"
	"math"
)

// The limits on stored data.
const (
	MaxText         = 4096    // bytes in a node id, a kind or a label
	MaxFeatureIndex = 1 << 24 // a feature index is below this
	MaxNodes        = 1 << 31

	// Weights lie in this range so that their sums, products and quotients stay finite.
	MinWeight = 1e-100
	MaxWeight = 1e100
)

// The limits on input files.
const (
	MaxLine       = 16 << 20 // bytes in a line, or in a quoted field that spans lines
	MaxColumns    = 1 << 17  // columns in a table
	MaxMatrixSize = 1 << 28  // rows, or columns, that a matrix declares
	MaxIsolated   = 1 << 22  // rows that a sparse matrix declares beyond those its entries can name
)

// DefaultCacheBytes is the budget for a database's caches when none is given.
const DefaultCacheBytes = 512 << 20

// MaxThreads is the most threads that can be asked for.
const MaxThreads = 4096

// ErrInvalid marks a value that a graph cannot hold.
var ErrInvalid = errors.New("invalid input")

// ErrNotUTF8 marks text in another encoding.
var ErrNotUTF8 = errors.New("not UTF-8")

// Text checks a node id, a kind or a label; what names it in the error.
func Text(what, text string) error { return Name(what, text, MaxText) }

// Weight checks an edge's weight.
func Weight(weight float64) error {
	switch {
	case weight >= MinWeight && weight <= MaxWeight:
		return nil
	case weight > 0 && !math.IsInf(weight, 0):
		return fmt.Errorf("%w: weight %v is outside %v to %v", ErrInvalid, weight, MinWeight, MaxWeight)
	}
	return fmt.Errorf("%w: weight %v is not finite and positive", ErrInvalid, weight)
}

// Sum checks the total weight of the edge between a and b.
func Sum(a, b string, total float64) error {
	if total > MaxWeight {
		return fmt.Errorf("%w: the weights of the edge between %.60q and %.60q add up to %v; the limit is %v", ErrInvalid, a, b, total, MaxWeight)
	}
	return nil
}

// Split checks the name of a split; the empty name is no split.
func Split(split string) error {
	switch split {
	case "", "train", "val", "test":
		return nil
	}
	return fmt.Errorf("%w: split %.40q is not train, val or test", ErrInvalid, split)
}

// Features checks a sparse feature vector: ascending indices, each with a finite value.
func Features(indices []uint32, values []float32) error {
	if len(indices) != len(values) {
		return fmt.Errorf("%w: %d feature indices but %d values", ErrInvalid, len(indices), len(values))
	}
	for i, index := range indices {
		switch value := float64(values[i]); {
		case index >= MaxFeatureIndex:
			return fmt.Errorf("%w: feature index %d is over the limit of %d", ErrInvalid, index, MaxFeatureIndex-1)
		case i > 0 && index <= indices[i-1]:
			return fmt.Errorf("%w: feature index %d follows %d; indices must ascend", ErrInvalid, index, indices[i-1])
		case math.IsNaN(value) || math.IsInf(value, 0):
			return fmt.Errorf("%w: feature %d is %v, which is not finite", ErrInvalid, index, value)
		}
	}
	return nil
}
