// Package driver puts the CUDA driver and OpenCL behind one small interface.
//
// The tests compare every signature and constant here with the makers' headers. They read a
// constant's C name from the comment beside it.
package driver

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
)

// ErrOutOfMemory marks a call that failed for lack of memory.
var ErrOutOfMemory = errors.New("out of memory")

// Device is something that runs kernels.
type Device struct {
	ID     string // such as cuda:0
	Name   string
	GPU    bool  // false for an OpenCL device that is a CPU
	Memory int64 // in bytes
	Units  int   // multiprocessors, or compute units, whose size differs between makers
	// Integrated is set if Memory is the host's own, or the driver will not say.
	Integrated bool
	// Open compiles the program and returns a context that the caller must close.
	Open func(Program) (Context, error)
}

// Program is one set of kernels in the form that each driver takes.
type Program struct {
	Source string // OpenCL C
	PTX    string
}

// Buffer is memory on a device.
type Buffer uint64

// Context runs calls on a device in the order that they are made. One goroutine uses it at a time,
// from any thread. A kernel's failure may be reported by a later call. No size may be zero.
type Context interface {
	Alloc(bytes int) (Buffer, error)
	Free(Buffer) error
	// Write and Read are done with the slice when they return.
	Write(dst Buffer, src []byte) error
	Read(dst []byte, src Buffer) error
	// Launch queues groups of size threads. Each argument is a Buffer, uint64, uint32 or float32.
	Launch(kernel string, groups, size int, args ...any) error
	// Wait returns once everything queued has run.
	Wait() error
	// Close waits, and frees all that the context holds.
	Close() error
}

// encode returns a kernel argument as a little-endian word, and how many of its bytes count.
func encode(arg any) (word uint64, size uint) {
	switch x := arg.(type) {
	case Buffer:
		return uint64(x), 8
	case uint64:
		return x, 8
	case uint32:
		return uint64(x), 4
	case float32:
		return uint64(math.Float32bits(x)), 4
	}
	panic(fmt.Sprintf("driver: a kernel takes no %T", arg))
}

// text returns the C string that starts a buffer.
func text(buffer []byte) string {
	before, _, _ := bytes.Cut(buffer, []byte{0})
	return strings.TrimSpace(string(before))
}

// withLog adds a compiler's output to its error.
func withLog(err error, log []byte) error {
	if text(log) == "" {
		return err
	}
	return fmt.Errorf("%w: %.2000s", err, text(log))
}
