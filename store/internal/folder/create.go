package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/atomicfile"
)

// Badger creates its files for all users to read, so only the folder's mode keeps them private.
const privateMode = 0o700

// Ignorable reports whether a folder that holds only this file counts as empty.
func Ignorable(name string) bool { return name == "lost+found" || strings.HasPrefix(name, ".") }

// prepare makes sure that dir holds a database of ours, or is an empty and private place for a new one.
func (f *Folder) prepare(dir string) error {
	entries, err := os.ReadDir(dir)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return fmt.Errorf("%w: %w", ErrNoDatabase, err)
	}
	has := func(matches func(string) bool) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return matches(e.Name()) })
	}
	hasManifest := has(func(name string) bool { return name == badger.ManifestFilename })
	hasLock := has(func(name string) bool { return name == lockName })
	switch {
	case hasManifest && hasLock:
		return nil
	case hasManifest: // make no lock file until the folder is known to be ours
		_, err := f.inspectUnused(dir, false)
		return err
	case has(func(name string) bool { return strings.HasSuffix(name, ".sst") }):
		return fmt.Errorf("%w: %s has table files but no %s", ErrDamaged, dir, badger.ManifestFilename)
	case hasLock: // killed while it was being created
		return nil
	case f.options.ReadOnly || f.options.MustExist:
		return fmt.Errorf("%w at %s", ErrNoDatabase, dir)
	case has(func(name string) bool { return !Ignorable(name) }):
		return fmt.Errorf("%w at %s, and the folder holds other files; name a new or empty folder", ErrNoDatabase, dir)
	case absent:
		return makeFolder(filepath.Clean(dir))
	}
	if err := os.Chmod(dir, privateMode); err != nil {
		return fmt.Errorf("the folder cannot be made private, so name a new folder inside it: %w", err)
	}
	return nil
}

// makeFolder creates a private folder and any missing parents, so that they survive a power cut.
func makeFolder(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err := makeFolder(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, privateMode); err != nil {
		return err
	}
	return atomicfile.SyncFolder(parent)
}

// keepPrivate closes an existing database's folder to other users if all of them may enter it. It leaves alone
// one that is shared on purpose, for which the lock file's mode must have been changed.
func (f *Folder) keepPrivate(dir string) {
	const group, others = 0o070, 0o007
	folder, folderErr := os.Stat(dir)
	lock, lockErr := os.Stat(filepath.Join(dir, lockName))
	if folderErr != nil || lockErr != nil || folder.Mode()&others == 0 || lock.Mode()&(group|others) != 0 {
		return
	}
	if err := os.Chmod(dir, privateMode); err != nil {
		f.options.Logger.Warn("other users can read the database", "error", err)
	}
}
