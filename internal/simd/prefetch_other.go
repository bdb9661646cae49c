//go:build !amd64 || noasm

package simd

// Prefetch is a hint that a row is soon to be written. Only amd64 acts on it.
func Prefetch([]float32) {}

// Fetch is a hint that what p points to is soon to be read. Only amd64 acts on it.
func Fetch[T any](*T) {}
