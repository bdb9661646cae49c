package main

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/dustin/go-humanize"

	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/limits"
)

// memoryFlag is the value of --memory, in bytes; 0 is no budget.
type memoryFlag int

const leastMemory = 256 << 20

func (m *memoryFlag) Type() string { return "size" }

func (m *memoryFlag) String() string {
	if *m == 0 {
		return ""
	}
	return budget.Text(int(*m))
}

func (m *memoryFlag) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < leastMemory || bytes > math.MaxInt {
		return errors.New("give a size of at least 256MiB, such as 500MB or 8GiB")
	}
	*m = memoryFlag(bytes)
	return nil
}

// holdCollector keeps Go's own memory under the budget, less the program's code and Badger's logs.
func (m *memoryFlag) holdCollector() {
	if *m > 0 {
		debug.SetMemoryLimit(int64(*m) - budget.Base/2)
	}
}

// cacheBytes returns the caches' part of the budget, or 0 for their default.
func (m *memoryFlag) cacheBytes() int { return min(int(*m)/5*2, limits.DefaultCacheBytes) }

// extrapolate adds to a refusal for want of memory what the whole of a partly read file may need.
func extrapolate(err error, read, size int64) error {
	var refusal *budget.Error
	if !errors.As(err, &refusal) || read <= 0 || read >= size {
		return err
	}
	share := float64(read) / float64(size)
	whole := budget.Base + int(float64(refusal.Need-budget.Base)/share)
	return fmt.Errorf("%w; that was %.2g%% of the file, so all of it may need --memory %q", err, 100*share, budget.Text(whole))
}
