package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gelsumm/gelsumm/internal/atomicfile"
)

// Badger syncs the content of its logs and tables with msync, which is not enough.
//
//   - It does not sync the folder after it creates a log or flushes one to a table, so a power cut could
//     lose the file's name. So each commit syncs the folder if that has changed.
//   - On macOS msync stops at the drive's cache. Syncing the folder there is F_FULLFSYNC, which flushes
//     that cache, so each commit does it. Badger does the same to the manifest before it deletes a file.
//   - On Windows Badger's msync does nothing. Syncing each commit ourselves would promise nothing, since
//     Badger deletes a log as soon as it has written the table that replaces it, and offers no moment
//     between the two. So writing there needs NoSync.

// A change to a folder gets a new modification time unless it comes within one tick of the last.
const (
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second // where times are whole seconds
)

// A syncer syncs one folder when a file has been created in it or deleted.
type syncer struct {
	dir    string
	always bool
	sync   func() error

	mu       sync.Mutex // guards the rest, and is held through a sync
	modified time.Time  // the folder's time when last looked at
	noticed  time.Time  // when that was first seen, by our clock
	synced   bool       // every change with that time is durable
}

func (s *syncer) run() error {
	info, err := os.Stat(s.dir)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !info.ModTime().Equal(s.modified) {
		s.modified, s.noticed, s.synced = info.ModTime(), time.Now(), false
	}
	if s.synced && !s.always {
		return nil
	}
	tick := fineTick
	if s.modified.Nanosecond() == 0 {
		tick = coarseTick
	}
	tickIsOver := time.Since(s.noticed) > tick
	if err := s.sync(); err != nil {
		return err
	}
	s.synced = tickIsOver
	return nil
}

// watchFolders prepares the syncs that the options call for.
func (f *Folder) watchFolders() {
	f.syncers = nil
	options := f.Badger.Opts()
	if f.options.NoSync || options.InMemory || options.ReadOnly {
		return
	}
	for _, dir := range slices.Compact([]string{options.Dir, options.ValueDir}) {
		f.syncers = append(f.syncers, &syncer{dir: dir, always: f.options.system == "darwin", sync: func() error {
			if !options.SyncWrites { // Badger's Sync leaves out a log that it has just replaced
				if err := syncFiles(dir, ".mem"); err != nil {
					return err
				}
			}
			f.smallSyncs.Store(0)
			return atomicfile.SyncFolder(dir)
		}})
	}
}

// noteSync counts a commit in our own folder. Once a log has taken some small ones, it is made ready for more.
func (f *Folder) noteSync(bytes int) {
	const small, some = 128 << 10, 16
	if len(f.syncers) > 0 && bytes < small && f.smallSyncs.Add(1) == some {
		cacheInSmallPages(f.Disk.dir)
	}
}

func (f *Folder) syncFolders() error {
	for _, s := range f.syncers {
		if err := s.run(); err != nil {
			return err
		}
	}
	return nil
}

// Sync makes the commits so far durable on an application's handle. In our own folder they are already.
func (f *Folder) Sync() error {
	if !f.Borrowed() || len(f.syncers) == 0 {
		return nil
	}
	if !f.Badger.Opts().SyncWrites {
		if err := f.Badger.Sync(); err != nil {
			return err
		}
	}
	return f.syncFolders()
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
