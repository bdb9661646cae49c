//go:build !noasm

package simd

// Warm starts bringing a row that is soon to be read into this core's cache. Unlike Prefetch, it
// leaves the row in other cores' caches.
//
//go:noescape
func Warm(row []float32)
