//go:build !noasm

package simd

import "unsafe"

// Prefetch starts bringing a row that is soon to be written into this core's cache.
//
//go:noescape
func Prefetch(row []float32)

// Fetch starts bringing the two cache lines from p on into this core's cache.
func Fetch[T any](p *T) { fetch(unsafe.Pointer(p)) }

//go:noescape
func fetch(p unsafe.Pointer)
