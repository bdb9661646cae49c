// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Write calls fill on a temporary file beside path, which replaces path only if fill succeeds.
// Once it returns nil, the file survives a power cut. The file is created first, so a path that
// cannot be written fails before any work. A link is followed, and a device or pipe is written in place.
func Write(path string, fill func(io.Writer) error) error {
	return write(path, 0o666, fill, SyncFolder)
}

// WritePrivate is Write for a file that only its owner may read.
func WritePrivate(path string, fill func(io.Writer) error) error {
	return write(path, 0o600, fill, SyncFolder)
}

func write(path string, mode fs.FileMode, fill func(io.Writer) error, syncFolder func(string) error) (err error) {
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(file), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temporary := filepath.Join(filepath.Dir(path), ".partial-"+rand.Text())
	defer func() {
		if failed := (*fs.PathError)(nil); errors.As(err, &failed) && failed.Path == temporary {
			failed.Path = path
		}
	}()
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	defer file.Close()
	if statErr == nil {
		if err := file.Chmod(old.Mode().Perm() & mode); err != nil {
			return err
		}
	}
	if err := fill(file); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(temporary, path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// SyncFolder makes the names in a folder durable. On macOS it also flushes the drive's cache.
// It does nothing on Windows and on the file systems that cannot sync a folder.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
