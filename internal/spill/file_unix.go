//go:build unix

package spill

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// createAndUnlink makes a file whose name lasts for an instant, while it is empty.
func createAndUnlink(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, ".gelsumm-spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// mapFile takes the file over if it succeeds.
func mapFile(file *os.File, size int) (*mapping, error) {
	bytes, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	_ = file.Close()                           // the mapping holds it
	unmap := func() { _ = unix.Munmap(bytes) } // fails only for what is not mapped
	return &mapping{bytes: bytes, unmap: unmap}, nil
}

func isFull(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EFBIG)
}

// writeZeros reserves a file's space on any file system.
func writeZeros(file *os.File, size int) error {
	zeros := make([]byte, min(size, 1<<20))
	for ; size > 0; size -= len(zeros) {
		if _, err := file.Write(zeros[:min(size, len(zeros))]); err != nil {
			return err
		}
	}
	return nil
}
