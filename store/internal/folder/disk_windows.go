package folder

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

func freeBytes(dir string) (int64, error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return int64(free), err
}

// allocatedBytes returns the whole size, since files are not sparse here unless they ask to be.
func allocatedBytes(info fs.FileInfo) int64 { return info.Size() }
