package folder

import (
	"context"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A DropPlan says what Drop takes out of the files.
type DropPlan struct {
	Prefixes [][]byte
	// First is committed just before. Badger skips a prefix whose keys are all deleted, and leaves their
	// old values in the files, so such a prefix needs a key here. A crash may leave that key behind.
	First []codec.Entry
}

// Drop takes every version of the keys with some prefixes out of the files, which frees their disk at once and needs
// almost none. It ignores snapshots. Commits are paused from before choose is called until the end.
// It is not for an application's handle, whose own writes Badger would refuse meanwhile.
func (f *Folder) Drop(ctx context.Context, choose func() DropPlan) error {
	if err := f.lockRewriting(ctx); err != nil {
		return err
	}
	defer f.unlockRewriting()
	return f.drop(choose)
}

func (f *Folder) lockRewriting(ctx context.Context) error {
	select {
	case f.rewriting <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *Folder) unlockRewriting() { <-f.rewriting }

func (f *Folder) drop(choose func() DropPlan) error {
	if err := f.ReadyToWrite(); err != nil {
		return err
	}
	f.pauseMu.Lock()
	defer f.pauseMu.Unlock()
	chosen := choose()
	if err := f.RoomToDrop(chosen.Prefixes...); err != nil {
		return err
	}
	if err := f.commitPaused(chosen.First); err != nil {
		return err
	}
	if err := f.Badger.DropPrefix(chosen.Prefixes...); err != nil {
		return err
	}
	f.Disk.flushed()
	return f.syncFolders()
}

// commitPaused commits a few entries for the holder of pauseMu.
func (f *Folder) commitPaused(entries []codec.Entry) error {
	txn := f.Badger.NewTransaction(true)
	defer txn.Discard()
	for _, e := range entries {
		if err := f.Add(txn, e); err != nil {
			return err
		}
	}
	return txn.Commit()
}

// RoomToDrop checks the disk for what dropping these prefixes writes.
func (f *Folder) RoomToDrop(prefixes ...[]byte) error {
	return f.Disk.roomToRewrite(f.Badger.Tables(), prefixes)
}
