package table

import (
	"errors"
	"io"
	"slices"
)

// prefetchedRows is the sample of a binary format, which needs little guessing and may have very wide rows.
const prefetchedRows = 256

// Prefetch fills Sample and Next from a function that returns rows and then io.EOF. It keeps the
// number of the last row returned in *number.
func (t *Table) Prefetch(next func() ([]string, error), number *int) error {
	var sample [][]string
	for len(sample) < prefetchedRows {
		row, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		sample = append(sample, slices.Clone(row))
	}
	t.Sample = sample
	t.Next = func() ([]string, error) {
		*number++
		if *number <= len(sample) {
			return sample[*number-1], nil
		}
		return next()
	}
	return nil
}
