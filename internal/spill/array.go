package spill

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/gelsumm/gelsumm/internal/huge"
)

const (
	// Arrays under ownFileBytes share files, each as large as all those before it, within these bounds.
	ownFileBytes        = 1 << 20
	leastSlab, mostSlab = ownFileBytes, 64 << 20
	alignment           = 64
)

// A failure is what Make panics with.
type failure struct{ error }

// Catch turns a failure to make a file into an error, when it is deferred. Arrays are made deep inside arithmetic
// that cannot otherwise fail, so the failure travels as a panic, and whoever starts an Area defers Catch.
func Catch(err *error) {
	recovered := recover()
	var failed failure
	if cause, _ := recovered.(error); errors.As(cause, &failed) {
		*err = failed.error
	} else if recovered != nil {
		panic(recovered)
	}
}

// Make returns n zeros of a type that has no pointers.
func Make[T any](a *Area, n int) []T {
	if !a.Started() || n == 0 {
		return huge.Make[T](n)
	}
	var element T
	bytes, err := a.allocate(n * int(unsafe.Sizeof(element)))
	switch {
	case err == nil:
		return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), n)
	case a.required.Load():
		panic(failure{fmt.Errorf("spilling to disk: %w", err)})
	}
	return huge.Make[T](n)
}

// Clone is slices.Clone in an area.
func Clone[T any](a *Area, s []T) []T {
	if !a.Started() || len(s) == 0 {
		return slices.Clone(s)
	}
	return append(Make[T](a, len(s))[:0], s...)
}

// Grow is slices.Grow in an area, for a slice that nothing else refers to: it frees the file that s outgrows.
// A short slice stays on the heap.
func Grow[T any](a *Area, s []T, more int) []T {
	if more <= cap(s)-len(s) {
		return s
	}
	var element T
	if !a.Started() || (len(s)+more)*int(unsafe.Sizeof(element)) < ownFileBytes {
		return slices.Grow(s, more)
	}
	grown := append(Make[T](a, max(len(s)+more, cap(s)+cap(s)/2))[:0], s...)
	a.files.free((*byte)(unsafe.Pointer(unsafe.SliceData(s))))
	return grown
}

func (a *Area) allocate(bytes int) ([]byte, error) {
	f := a.files
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, errors.New("the work has ended")
	}
	bytes = (bytes + alignment - 1) / alignment * alignment
	own := bytes >= ownFileBytes
	if own || bytes > len(f.slab) {
		size := bytes
		if !own {
			size = min(max(f.shared, leastSlab), mostSlab)
		}
		m, err := a.newMapping(size)
		if err != nil {
			return nil, err
		}
		if m.own, f.mapped = own, append(f.mapped, m); own {
			return m.bytes, nil
		}
		f.slab, f.shared = m.bytes, f.shared+size
	}
	taken := f.slab[:bytes]
	f.slab = f.slab[bytes:]
	return taken, nil
}

// free releases the array that starts here, if it has a file of its own.
func (f *files) free(start *byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.mapped, func(m *mapping) bool { return m.own && unsafe.SliceData(m.bytes) == start }); i >= 0 {
		f.mapped[i].release()
		f.mapped = slices.Delete(f.mapped, i, i+1)
	}
}
