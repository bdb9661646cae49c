package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/dustin/go-humanize"

	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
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
// Without a budget or GOMEMLIMIT, it keeps it under the machine's.
func (m *memoryFlag) holdCollector() {
	if *m > 0 {
		debug.SetMemoryLimit(int64(*m) - budget.Base/2)
	} else if machine := budget.Machine(); machine >= leastMemory && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(machine - max(machine/10, budget.Base/2)))
	}
}

// cacheBytes returns the caches' part of the budget, or 0 for their default.
func (m *memoryFlag) cacheBytes() int { return min(int(*m)/5*2, limits.DefaultCacheBytes) }

// spillDirBeside returns the folder of an output, or "" for the default if the output is no file on a disk.
func spillDirBeside(output string) string {
	info, err := os.Stat(output)
	if output == "-" || err == nil && !info.Mode().IsRegular() || spill.InMemory(filepath.Dir(output)) {
		return ""
	}
	return filepath.Dir(output)
}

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
