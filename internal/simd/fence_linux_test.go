package simd

import (
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"unsafe"
)

// fenced returns a page of ones that is followed by a page which faults when touched.
func fenced[T float32 | uint32](t *testing.T) []T {
	size := os.Getpagesize()
	pages, err := syscall.Mmap(-1, 0, 2*size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(pages) })
	if err := syscall.Mprotect(pages[size:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	page := unsafe.Slice((*T)(unsafe.Pointer(&pages[0])), size/4)
	for i := range page {
		page[i] = 1
	}
	return page
}

func last[T any](page []T, n int) []T { return page[len(page)-n:] }

// Guard values cannot show a read whose result is thrown away, but a fault does.
func TestKernelsStopAtTheEndOfTheirSlices(t *testing.T) {
	conform(t, func(t *testing.T, _ *rand.Rand) {
		ones, scratch, ids := fenced[float32](t), fenced[float32](t), fenced[uint32](t)
		for n := 1; n < 150; n++ {
			x, y := last(ones, n), last(scratch, n)
			copy(y, x)
			Scale(2, y)
			Axpy(3, x, y)
			Gather(y, last(ones, 2*n), n, last(ids, 2), last(ones, 2))
			MulAdd(View{y, 1, n, n, 1}, View{last(ones, 3), 1, 3, 3, 1}, View{last(ones, 3*n), 3, n, n, 1})
			if got := Dot(x, y); got != float32(10*n) {
				t.Fatalf("the sum of %d is %v", n, got)
			}
		}
		for n := 1; n < 5; n++ {
			step := Step{Inputs: last(ids, n), Rates: last(ones, n), Outputs: [Outputs]uint32{1, 1, 1, 1, 1, 1}}
			step.Apply(last(scratch, 2*RowAlign), last(ones, 2*RowAlign), RowAlign)
		}
	})
}
