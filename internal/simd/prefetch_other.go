//go:build !amd64 || noasm

package simd

// Prefetch is a hint that a row is soon to be written. Only amd64 acts on it.
func Prefetch([]float32) {}
