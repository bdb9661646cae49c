//go:build !noasm

package simd

// Prefetch starts bringing a row that is soon to be written into this core's cache.
//
//go:noescape
func Prefetch(row []float32)
