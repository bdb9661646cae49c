// Package commit makes sets of keys and values atomic and durable in Badger, and shares snapshots of them.
// It knows nothing of what the values mean.
//
// A [DB] is the whole database. Each graph in it has a [Group], which runs its transactions one at a time and
// commits them together, a [Journal], which stores the commits, and its [Snapshots].
package commit

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/background"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// Errors that callers test with errors.Is.
var (
	ErrClosed  = errors.New("database is closed")
	ErrInDoubt = errors.New("the write may or may not have been stored")
)

// An application's DropPrefix blocks writes for seconds. A commit tries again after each pause, until the timeout.
const (
	blockedPause   = 5 * time.Millisecond
	blockedTimeout = time.Minute
)

// A DB is an open database whose journals have been recovered. It is safe for concurrent use.
type DB struct {
	*folder.Folder
	Pins

	// MemoryLimit returns how many bytes the memtables of all graphs may take now. Set it before the first commit.
	MemoryLimit func() int64

	unapplied, readAhead atomic.Int64 // bytes in those memtables

	stamped    atomic.Bool               // the database has the newest format version
	lastCommit atomic.Pointer[time.Time] // of a transaction
	commits    atomic.Uint64
	commitTime atomic.Int64
}

// Open opens a database, and refuses one whose format this release cannot read.
func Open(dir string, options folder.Options) (*DB, error) {
	options.Recover = func(f *folder.Folder) error { return (&DB{Folder: f}).recoverJournals() }
	f, err := folder.Open(dir, options)
	if err != nil {
		return nil, err
	}
	db := &DB{Folder: f}
	version, err := db.Version()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	db.stamped.Store(version == NewestFormat)
	return db, nil
}

// Commits returns how many commits have succeeded, and how long they spent in Badger and on the disk.
func (db *DB) Commits() (count uint64, total time.Duration) {
	return db.commits.Load(), time.Duration(db.commitTime.Load())
}

// unwritten marks an error that came before Badger wrote anything.
type unwritten struct{ error }

func (u unwritten) Unwrap() error { return u.error }

// commitEntries writes entries in one Badger transaction. It uses txn if that is not nil, and then txn must hold them
// already. While Badger blocks writes it waits, until ctx ends.
func (db *DB) commitEntries(ctx context.Context, txn *badger.Txn, entries []codec.Entry) error {
	if err := db.ReadyToWrite(); err != nil {
		return unwritten{err}
	}
	for ; ; txn = nil { // a refused transaction cannot be sent again
		err := db.commitOnce(txn, entries)
		if !errors.Is(err, badger.ErrBlockedWrites) {
			return err
		}
		if db.Badger.IsClosed() {
			return unwritten{fmt.Errorf("%w: the Badger handle was closed first", ErrClosed)}
		}
		if ended := background.Sleep(ctx, blockedPause); ended != nil {
			return unwritten{errors.Join(err, ended)}
		}
	}
}

func (db *DB) commitOnce(txn *badger.Txn, entries []codec.Entry) error {
	if txn == nil {
		txn = db.Badger.NewTransaction(true)
		defer txn.Discard()
		for _, e := range entries {
			if err := db.Add(txn, e); err != nil {
				return unwritten{err}
			}
		}
	}
	return db.Commit(txn, codec.DiskBytes(entries))
}

// EachItem visits the keys that have a prefix, in order, until visit fails.
func (db *DB) EachItem(prefix []byte, visit func(*badger.Item) error) error {
	return db.Badger.View(func(txn *badger.Txn) error { return EachItem(txn, prefix, visit) })
}

// EachItem is the DB's, within a transaction.
func EachItem(txn *badger.Txn, prefix []byte, visit func(*badger.Item) error) error {
	items := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer items.Close()
	for items.Rewind(); items.Valid(); items.Next() {
		if err := visit(items.Item()); err != nil {
			return err
		}
	}
	return nil
}
