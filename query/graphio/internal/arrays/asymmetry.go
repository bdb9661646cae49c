package arrays

import "math"

// Asymmetry is a sum of hashes in which each entry of a square matrix cancels its mirror image. It is 0 for a symmetric one.
type Asymmetry uint64

// Add counts an entry.
func (a *Asymmetry) Add(row, column uint32, value float64) {
	if value != 0 {
		*a += Asymmetry(hashEntry(row, column, value) - hashEntry(column, row, value))
	}
}

func hashEntry(row, column uint32, value float64) uint64 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio, which spreads bits well
	hash := (uint64(row)<<32|uint64(column))*odd ^ math.Float64bits(value)
	hash = (hash ^ hash>>32) * odd
	return hash ^ hash>>32
}
