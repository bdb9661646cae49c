//go:build !amd64 || noasm

package simd

// Warm does nothing on this processor.
func Warm([]float32) {}
