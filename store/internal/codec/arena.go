package codec

import "slices"

// An Arena provides the memory of many small keys and values from few allocations. The zero value is ready to use.
type Arena struct {
	free  []byte // empty, with the capacity that is left
	bytes int    // that were kept
	block int    // the size of the last allocation
}

// Reserve returns an empty slice with room for n bytes. Fill it, and then pass it to Keep.
func (a *Arena) Reserve(n int) []byte {
	const minBlock, maxBlock = 1 << 10, 256 << 10
	if cap(a.free) < n {
		a.block = min(max(2*a.block, minBlock), maxBlock)
		a.free = make([]byte, 0, max(a.block, n))
	}
	return a.free[:0:n]
}

// Keep takes the filled part of the last reservation out of the arena, and returns it.
func (a *Arena) Keep(filled []byte) []byte {
	a.free, a.bytes = a.free[len(filled):len(filled)], a.bytes+len(filled)
	return slices.Clip(filled)
}

// Clone returns a copy in the arena. That of nil is nil.
func (a *Arena) Clone(value []byte) []byte {
	if len(value) == 0 {
		return slices.Clip(value)
	}
	return a.Keep(append(a.Reserve(len(value)), value...))
}

// Bytes returns how much has been kept.
func (a *Arena) Bytes() int { return a.bytes }
