package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/dgraph-io/badger/v4"
)

// Badger syncs its logs and tables with msync. On macOS that stops at the drive's cache, and on
// Windows Badger's msync does nothing. docs/durability.md says what holds where.

// flushDriveOnCommit makes each commit wait for File.Sync on the logs, which on macOS is F_FULLFSYNC.
// Tables need nothing more: Badger calls File.Sync on the manifest before it deletes what they replace.
func (s *Store) flushDriveOnCommit(dir string) {
	commit := s.commit
	s.commit = func(txn *badger.Txn) error {
		if err := commit(txn); err != nil {
			return err
		}
		return syncFiles(dir, ".mem")
	}
}

// releaseFolder unlocks the folder once Badger is closed. On Windows it first syncs the tables.
// Syncing each commit there would promise nothing, since Badger deletes a log or a table as soon
// as it has written the table that replaces it, and offers no moment between the two.
func (s *Store) releaseFolder() (err error) {
	if runtime.GOOS == "windows" {
		err = syncFiles(s.db.Opts().Dir, ".sst")
	}
	return errors.Join(err, s.lock.Close())
}

// syncFiles syncs the files in dir with this extension, except those deleted meanwhile.
func syncFiles(dir, extension string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != extension {
			continue
		}
		if err := syncFile(filepath.Join(dir, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return err
}

func syncFile(name string) error {
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
