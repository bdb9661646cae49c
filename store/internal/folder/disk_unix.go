//go:build linux || darwin || freebsd

package folder

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func freeBytes(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(stat.Bavail) * int64(stat.Bsize), err //nolint:unconvert // the types vary by system
}

// allocatedBytes returns how much of a sparse file has been written.
func allocatedBytes(info fs.FileInfo) int64 {
	const blockBytes = 512
	return info.Sys().(*syscall.Stat_t).Blocks * blockBytes
}
