package spill

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// createUnnamed makes a file that Windows deletes when its last handle closes, however the process ends.
func createUnnamed(folder string) (*os.File, error) {
	name := filepath.Join(folder, ".gelsumm-spill-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

// reserve relies on a file that is not sparse being given its clusters with its length.
func reserve(file *os.File, size int) error { return file.Truncate(int64(size)) }

// mapFile takes the file over if it succeeds.
func mapFile(file *os.File, size int) (*mapping, error) {
	section, err := windows.CreateFileMapping(windows.Handle(file.Fd()), nil, windows.PAGE_READWRITE, 0, 0, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateFileMapping", err)
	}
	defer windows.CloseHandle(section) //nolint:errcheck // the view holds it
	address, err := windows.MapViewOfFile(section, windows.FILE_MAP_WRITE, 0, 0, uintptr(size))
	if err != nil {
		return nil, os.NewSyscallError("MapViewOfFile", err)
	}
	unmap := func() {
		_ = windows.UnmapViewOfFile(address) // fails only for what is not mapped
		_ = file.Close()                     // its content is not wanted
	}
	return &mapping{bytes: unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), unmap: unmap}, nil
}

func isFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

// InMemory reports whether a folder is known to be kept in memory.
func InMemory(string) bool { return false }
