package store

import "slices"

// A slab hands out the memory of many small keys and values from few allocations.
type slab struct {
	free  []byte // empty, with the capacity that is left
	block int    // the size of the last allocation
}

// room returns an empty slice to append up to n bytes to, and then to pass to keep.
func (s *slab) room(n int) []byte {
	const leastBlock, mostBlock = 1 << 10, 256 << 10
	if cap(s.free) < n {
		s.block = min(max(2*s.block, leastBlock), mostBlock)
		s.free = make([]byte, 0, max(s.block, n))
	}
	return s.free[:0:n]
}

func (s *slab) keep(filled []byte) []byte {
	s.free = s.free[len(filled):len(filled)]
	return slices.Clip(filled)
}
