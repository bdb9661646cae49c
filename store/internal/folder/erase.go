package folder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/atomicfile"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store/internal/background"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Badger keeps a deleted or overwritten value until a compaction happens to reach it, and has no call that
// compacts everything: Flatten only rewrites the tables that a higher level overlaps. So Erase deletes a key
// below all others and a key above all others, has the log flushed, and then flattens. The tables that carry
// those two down overlap the rest. It repeats that until a scan of all versions finds nothing stale.
//
// Each step is an ordinary commit or compaction, so a kill at any point loses nothing.

// None of these keys is ever used for data.
const (
	lowestKey  = codec.Prefix + "\x00"
	highestKey = codec.Prefix + "\xff\xff"
	flushKey   = codec.Prefix + "\x00flush" // dropping it makes Badger flush its log
)

const (
	// maxRounds is far more than an erasure takes. A second round is needed if tables were missed.
	maxRounds = 8
	// maxWritesInFlatten is how much may be committed during one Flatten. Under endless writes it would never end.
	maxWritesInFlatten = 4 * memTableBytes
	pollTime           = 10 * time.Millisecond
)

// CanErase returns why Erase would not work here, or nil.
func (f *Folder) CanErase() error {
	const instead = "back the database up, restore it into a new folder, and delete the old one"
	switch {
	case f.options.InMemory:
		return nil
	case f.Borrowed():
		return fmt.Errorf("%w: a purge would pause the application's own use of its Badger handle, and cannot reach its value log; %s", limits.ErrInvalid, instead)
	case f.usesValueLog:
		return fmt.Errorf("%w: the folder was once written with other Badger options, and a purge cannot reach its value log; %s", limits.ErrInvalid, instead)
	}
	return nil
}

// Erase takes out of the files all that was deleted or overwritten before the call. It calls
// awaitSnapshots once, which must return when every snapshot that is open then has ended.
// A compaction that has begun runs to its end, whatever becomes of ctx.
func (f *Folder) Erase(ctx context.Context, awaitSnapshots func(context.Context) error) error {
	if err := f.CanErase(); err != nil || f.options.InMemory {
		return err
	}
	if err := errors.Join(f.Verify(), f.Disk.RoomToGiveUp(0)); err != nil {
		return err
	}
	version, err := f.endVersion()
	if err != nil {
		return err
	}
	if err := awaitSnapshots(ctx); err != nil {
		return err
	}
	if err := f.compactUpTo(ctx, version); err != nil {
		return err
	}
	if err := f.AwaitDeletions(ctx); err != nil {
		return err
	}
	return atomicfile.SyncFolder(f.Disk.dir)
}

// endVersion returns the present version, and starts another. Badger discards only what is older than every snapshot.
func (f *Folder) endVersion() (uint64, error) {
	txn := f.Badger.NewTransaction(true)
	defer txn.Discard()
	if err := txn.Delete([]byte(lowestKey)); err != nil {
		return 0, err
	}
	return txn.ReadTs(), f.Commit(txn, 0)
}

func (f *Folder) compactUpTo(ctx context.Context, version uint64) error {
	if err := f.lockRewriting(ctx); err != nil {
		return err
	}
	defer f.unlockRewriting()
	for round := 0; ; round++ {
		stale, err := f.holdsStale(ctx, version)
		if err != nil || !stale {
			return err
		}
		if round == maxRounds {
			return errors.New("removed data is still in the files, since Badger has not compacted them; try again")
		}
		if err := f.Disk.roomToCopy(f.Badger.Tables()); err != nil {
			return err
		}
		err = f.drop(func() DropPlan {
			return DropPlan{
				Prefixes: [][]byte{[]byte(flushKey)},
				First:    []codec.Entry{{Key: []byte(flushKey), Value: []byte{}}, {Key: []byte(lowestKey)}, {Key: []byte(highestKey)}},
			}
		})
		if err != nil {
			return err
		}
		if err := f.flatten(); err != nil {
			return err
		}
	}
}

// holdsStale reports whether Badger still has a deletion up to this version, or a value that was replaced by then.
func (f *Folder) holdsStale(ctx context.Context, version uint64) (bool, error) {
	txn := f.Badger.NewTransaction(false)
	defer txn.Discard()
	items := txn.NewIterator(badger.IteratorOptions{AllVersions: true})
	defer items.Close()
	var last []byte // key; each key's newest version comes first
	for items.Rewind(); items.Valid() && ctx.Err() == nil; items.Next() {
		item := items.Item()
		if item.Version() > version || string(item.Key()) == lowestKey || string(item.Key()) == highestKey {
			continue
		}
		if item.IsDeletedOrExpired() || bytes.Equal(item.Key(), last) {
			return true, nil
		}
		last = item.KeyCopy(last)
	}
	return false, ctx.Err()
}

func (f *Folder) flatten() error {
	done, limit := make(chan error), f.Written()+maxWritesInFlatten
	go func() { done <- f.Badger.Flatten(1) }()
	for f.Written() < limit {
		select {
		case err := <-done:
			return err
		case <-time.After(pollTime):
		}
	}
	f.pauseMu.Lock()
	defer f.pauseMu.Unlock()
	return <-done
}

// AwaitDeletions returns once the logs and tables that Badger has replaced so far are gone. A running scan keeps them.
func (f *Folder) AwaitDeletions(ctx context.Context) error {
	if f.options.InMemory {
		return nil
	}
	entries, err := os.ReadDir(f.Disk.dir)
	if err != nil {
		return err
	}
	var names []string
	var newestLog uint64
	for _, entry := range entries {
		number, numbered := fileNumber(entry.Name())
		if extension := filepath.Ext(entry.Name()); numbered && extension == ".mem" {
			names, newestLog = append(names, entry.Name()), max(newestLog, number)
		} else if numbered && extension == ".sst" {
			names = append(names, entry.Name())
		}
	}
	return background.Poll(ctx, func() bool {
		live := map[uint64]bool{}
		for _, t := range f.Badger.Tables() {
			live[t.ID] = true
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			number, _ := fileNumber(name)
			if isLog := filepath.Ext(name) == ".mem"; isLog && number == newestLog || !isLog && live[number] {
				return true
			}
			_, err := os.Stat(filepath.Join(f.Disk.dir, name))
			return errors.Is(err, os.ErrNotExist)
		})
		return len(names) == 0
	})
}
