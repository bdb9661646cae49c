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
	ownFileBytes     = 1 << 20
	minSlab, maxSlab = ownFileBytes, 64 << 20
	alignment        = 64
)

// Make returns n zeros of a type that has no pointers. It can fail only in an Area whose files are required.
func Make[T any](a *Area, n int) ([]T, error) {
	if !a.Started() || n == 0 {
		return huge.Make[T](n), nil
	}
	var element T
	bytes, err := a.allocate(n * int(unsafe.Sizeof(element)))
	switch {
	case err == nil:
		return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), n), nil
	case a.required.Load():
		return nil, fmt.Errorf("%w: %w", ErrFailed, err)
	}
	return huge.Make[T](n), nil
}

// MakePair makes two parallel arrays of length n, such as the columns and the values of a sparse matrix.
func MakePair[A, B any](a *Area, n int) ([]A, []B, error) {
	first, err := Make[A](a, n)
	if err != nil {
		return nil, nil, err
	}
	second, err := Make[B](a, n)
	return first, second, err
}

// Clone is slices.Clone in an area. If it fails it returns s.
func Clone[T any](a *Area, s []T) ([]T, error) {
	if !a.Started() || len(s) == 0 {
		return slices.Clone(s), nil
	}
	clone, err := Make[T](a, len(s))
	if err != nil {
		return s, err
	}
	copy(clone, s)
	return clone, nil
}

// Grow is slices.Grow in an area. It frees the file that s outgrows, so nothing else may refer to s.
// A short slice stays on the heap. If Grow fails it returns s.
func Grow[T any](a *Area, s []T, more int) ([]T, error) {
	if more <= cap(s)-len(s) {
		return s, nil
	}
	var element T
	if !a.Started() || (len(s)+more)*int(unsafe.Sizeof(element)) < ownFileBytes {
		return slices.Grow(s, more), nil
	}
	grown, err := Make[T](a, max(len(s)+more, cap(s)+cap(s)/2))
	if err != nil {
		return s, err
	}
	grown = append(grown[:0], s...)
	a.files.free((*byte)(unsafe.Pointer(unsafe.SliceData(s))))
	return grown, nil
}

// Append is append after Grow.
func Append[T any](a *Area, s []T, more ...T) ([]T, error) {
	s, err := Grow(a, s, len(more))
	if err != nil {
		return s, err
	}
	return append(s, more...), nil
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
			size = min(max(f.shared, minSlab), maxSlab)
		}
		m, err := a.newMapping(size)
		if err != nil {
			return nil, err
		}
		m.own, f.mapped = own, append(f.mapped, m)
		if own {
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
