// Package budget refuses work that is estimated to need more memory than is allowed.
package budget

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

// ErrExceeded is what an Error wraps.
var ErrExceeded = errors.New("not enough memory allowed")

// Error is a refusal, with its estimate.
type Error struct {
	Work        string // what was refused, as the subject of a sentence
	Need, Limit int    // bytes
}

func (e *Error) Error() string {
	return fmt.Sprintf("%v: %s needs about %s, and the budget is %s", ErrExceeded, e.Work, Text(e.Need), Text(e.Limit))
}

func (e *Error) Unwrap() error { return ErrExceeded }

// Text spells a number of bytes.
func Text(bytes int) string { return humanize.IBytes(uint64(bytes)) }

// The memory that comes on top of what some work holds.
const (
	Base         = 160 << 20 // the program and Badger
	garbageShare = 0.15      // the room that the collector needs to keep up
)

// Need returns the memory of work that holds this many bytes at once.
func Need(held int) int { return Base + int(float64(held)*(1+garbageShare)) }

// Admit returns an Error if work that holds this many bytes at once does not fit. A limit of 0 admits all.
func Admit(limit, held int, work string) error {
	if need := Need(held); limit > 0 && need > limit {
		return &Error{work, need, limit}
	}
	return nil
}
