// Package huge allocates large arrays that are read at random. On huge pages far fewer of those reads
// miss the TLB, and filling the array takes fewer page faults.
package huge

import "unsafe"

const pageBytes = 2 << 20

// Make returns n zeros. It asks for huge pages where whole ones fit, which is only a hint.
func Make[T any](n int) []T {
	s := make([]T, n)
	var element T
	bytes := uintptr(n) * unsafe.Sizeof(element)
	if bytes >= 2*pageBytes {
		start := unsafe.Pointer(unsafe.SliceData(s))
		skip := -uintptr(start) % pageBytes
		advise(unsafe.Slice((*byte)(unsafe.Add(start, skip)), (bytes-skip)/pageBytes*pageBytes))
	}
	return s
}
