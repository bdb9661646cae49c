// Package folder opens Badger and looks after its files: recovery, syncs, checksums, erasure and room on the disk.
//
// It is the only package that reads Badger's private files. It knows version 8 of their formats, and
// refuses a folder or a Badger that has another.
package folder

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/gofrs/flock"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Errors that callers test with errors.Is.
var (
	ErrNoDatabase    = errors.New("no database")
	ErrInUse         = errors.New("database is in use")
	ErrNewerFormat   = errors.New("database has a newer format")
	ErrDamaged       = errors.New("database is damaged")
	ErrDiskFull      = spill.ErrDiskFull
	ErrTooLarge      = errors.New("too large")
	ErrNeedsRecovery = errors.New("database needs recovery")
)

// Options say how a folder is opened.
type Options struct {
	InMemory  bool
	Badger    *badger.DB // an application's own handle, which is left open
	ReadOnly  bool
	MustExist bool
	NoSync    bool
	Logger    *slog.Logger

	// Recover finishes what a crash interrupted, each time that Badger is opened in our own folder.
	// If it must write and Badger is read-only, it returns ErrNeedsRecovery.
	Recover func(*Folder) error
	// VerifyBytes is how much of the tables opening verifies. 0 means 256 MiB, and less means none.
	VerifyBytes int64

	system string // stands in for runtime.GOOS in tests
}

// A Folder is an open Badger database: on disk, in memory, or an application's. It is safe for concurrent use.
type Folder struct {
	Badger *badger.DB
	Disk   *Disk
	// CommitTxn is where tests inject failures.
	CommitTxn func(*badger.Txn) error

	options      Options
	lock         *flock.Flock // held while we own a folder
	largestValue int          // that an application's handle in memory can hold; 0 for any other
	usesValueLog bool
	syncers      []*syncer
	unverified   atomic.Pointer[[]unverifiedTable]
	written      atomic.Int64
	smallSyncs   atomic.Int64 // commits that were small, since the folder last changed

	rewriting chan struct{} // a lock, held through a Drop or an Erase, which Badger cannot run together
	pauseMu   sync.RWMutex  // commits share it, and whoever holds it alone pauses them
}

// Open opens the database in dir, creating it if need be, or as the options say.
func Open(dir string, options Options) (*Folder, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.VerifyBytes = cmp.Or(options.VerifyBytes, defaultVerifyBytes)
	options.system = cmp.Or(options.system, runtime.GOOS)
	if options.Badger != nil {
		handle := options.Badger.Opts()
		options.InMemory, options.ReadOnly = handle.InMemory, options.ReadOnly || handle.ReadOnly
	}
	if options.system == "windows" && !options.InMemory && !options.ReadOnly && !options.NoSync {
		return nil, fmt.Errorf("%w: on Windows Badger cannot sync its files, so a power cut may lose writes or damage the database; "+
			"to accept that, set Options.NoSync or pass --no-sync, and keep backups", limits.ErrInvalid)
	}
	f := &Folder{options: options, CommitTxn: (*badger.Txn).Commit, rewriting: make(chan struct{}, 1)}
	var err error
	switch {
	case options.Badger != nil:
		err = f.borrow(options.Badger)
	case options.InMemory:
		f.Disk = watchDisk("")
		f.Badger, err = badger.Open(f.badgerOptions("").WithInMemory(true))
	default:
		err = f.openDir(dir)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Borrowed reports whether the Badger handle is an application's own.
func (f *Folder) Borrowed() bool { return f.options.Badger != nil }

// ReadOnly reports whether the options or the application's handle forbid writes.
func (f *Folder) ReadOnly() bool { return f.options.ReadOnly }

// Logger returns the options' logger, which is never nil.
func (f *Folder) Logger() *slog.Logger { return f.options.Logger }

// Written returns the bytes given to Badger since opening.
func (f *Folder) Written() int64 { return f.written.Load() }

// Add puts an entry in a transaction.
func (f *Folder) Add(txn *badger.Txn, e codec.Entry) error {
	switch {
	case e.Value == nil:
		return txn.Delete(e.Key)
	case f.largestValue > 0 && len(e.Value) > f.largestValue:
		return fmt.Errorf("a value of %d bytes is %w for the ValueThreshold of a Badger handle in memory", len(e.Value), ErrTooLarge)
	}
	return txn.Set(e.Key, e.Value)
}

// Commit commits a transaction of about this many bytes. ReadyToWrite must have succeeded.
// The commit is durable once Sync has returned too.
func (f *Folder) Commit(txn *badger.Txn, bytes int) error {
	f.written.Add(int64(bytes))
	f.pauseMu.RLock()
	defer f.pauseMu.RUnlock()
	if err := f.CommitTxn(txn); err != nil || f.Borrowed() {
		return err
	}
	f.noteSync(bytes)
	return f.syncFolders()
}

// RoomToClose checks the disk for what Close writes.
func (f *Folder) RoomToClose() error {
	if f.Borrowed() || f.ReadOnly() {
		return nil
	}
	return f.RoomToDrop()
}

// Close closes Badger and unlocks the folder. It leaves an application's handle open.
func (f *Folder) Close() error {
	if f.Borrowed() {
		return nil
	}
	err := f.Badger.Close()
	if f.lock == nil {
		return err
	}
	if f.options.system == "windows" { // so that a closed database is safe there
		err = errors.Join(err, syncFiles(f.Disk.dir, ".sst"))
	}
	return errors.Join(err, f.lock.Close())
}
