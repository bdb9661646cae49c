package spill

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func createUnnamed(folder string) (*os.File, error) {
	if file, err := os.OpenFile(folder, os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return createAndUnlink(folder)
}

func reserve(file *os.File, size int) error {
	for {
		switch err := unix.Fallocate(int(file.Fd()), 0, 0, int64(size)); {
		case errors.Is(err, errors.ErrUnsupported):
			return writeZeros(file, size)
		case !errors.Is(err, unix.EINTR):
			return os.NewSyscallError("fallocate", err)
		}
	}
}

// InMemory reports whether a folder is known to be kept in memory.
func InMemory(folder string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(folder, &stat) == nil && (uint32(stat.Type) == unix.TMPFS_MAGIC || uint32(stat.Type) == unix.RAMFS_MAGIC)
}
