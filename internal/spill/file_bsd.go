//go:build unix && !linux

package spill

import "os"

func createUnnamed(folder string) (*os.File, error) { return createAndUnlink(folder) }

func reserve(file *os.File, size int) error { return writeZeros(file, size) }

// InMemory reports whether a folder is known to be kept in memory.
func InMemory(string) bool { return false }
