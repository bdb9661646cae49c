package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A purge has Badger drop key prefixes from its table files, which frees their disk at once and
// needs almost none. It ignores snapshots, so it waits until none is older than the drop. It also
// refuses commits meanwhile, so ours wait at Store.gate, and a lent handle is never purged.

const (
	// drainTime is how long a drop holds commits back for older reads to end: ample for a query,
	// and no use against a training or a backup.
	drainTime = 250 * time.Millisecond
	// purgePatience is how long a graph that lives on lets garbage gather while a purge has to wait.
	purgePatience = time.Minute
)

var errSnapshotOpen = errors.New("an older snapshot is open")

func (s *Store) canPurge() bool { return s.options.Badger == nil }

// WriteAndFree is WriteAlone for a transaction that only gives data up. It works on a disk too full
// for other writes, and deletes that data before it returns. If an open snapshot may still read the
// data, or ctx ends after the commit, it returns nil and the data is deleted in the background.
func (g *Graph) WriteAndFree(ctx context.Context, change func(*Writer) error) error {
	defer g.sweepSoonIfWritable()
	for g.store.canPurge() && g.store.leftovers.isActive() { // its search keeps table files from being deleted
		if err := pause(ctx, time.Millisecond); err != nil {
			return err
		}
	}
	for !g.sweeper.deleting.TryLock() {
		g.sweeper.cutShort(false)
		if err := pause(ctx, time.Millisecond); err != nil {
			return err
		}
	}
	defer g.sweeper.deleting.Unlock()
	if err := g.store.enterToWrite(); err != nil {
		return err
	}
	defer g.store.leaveAfterWriting()
	if g.store.canPurge() { // a commit that no purge can follow takes more room to close over than the purge
		if err := g.store.disk.roomToRewrite(g.store.db.Tables(), [][]byte{[]byte(g.keys)}); err != nil {
			return err
		}
	}
	err := g.WriteAlone(ctx, func(w *Writer) error {
		w.current.freeing = true
		return change(w)
	})
	if err != nil {
		return err
	}
	switch err := g.free(ctx); {
	case errors.Is(err, errSnapshotOpen), ctx.Err() != nil:
		g.sweeper.purgeUntil = time.Now().Add(purgePatience)
	case err != nil && !errors.Is(err, ErrClosed):
		return fmt.Errorf("it is dropped, but its disk is not free yet: %s", err.Error()) // not ErrDiskFull, as it is stored
	}
	return nil
}

func (g *Graph) sweepSoonIfWritable() {
	if g.writable() == nil {
		g.sweepSoon()
	}
}

func (g *Graph) free(ctx context.Context) error {
	found, err := g.findGarbage(ctx)
	switch {
	case err != nil || len(found.spaces) == 0:
		return err
	case g.store.canPurge():
		return g.purge(ctx, found, drainTime)
	}
	return g.deleteKeys(ctx, found, g.store.disk.roomToDelete)
}

// purge returns errSnapshotOpen if an older snapshot outlasts wait. The caller holds sweeper.deleting.
func (g *Graph) purge(ctx context.Context, found garbage, wait time.Duration) error {
	s := g.store
	if wait == 0 && s.hasOlderSnapshots() {
		return errSnapshotOpen
	}
	s.gate.Lock()
	defer s.gate.Unlock()
	for deadline := time.Now().Add(wait); wait > 0 && s.hasOlderSnapshots(); {
		if pause(ctx, time.Millisecond) != nil || time.Now().After(deadline) {
			return errSnapshotOpen
		}
	}
	var prefixes [][]byte
	for _, space := range found.spaces {
		prefixes = append(prefixes, g.keys.space(space))
	}
	g.mu.Lock()
	if found.whole && g.nextSpace == found.limit { // this takes what earlier sweeps left to compaction, too
		prefixes = [][]byte{[]byte(g.keys)}
	}
	g.mu.Unlock()
	if err := s.disk.roomToRewrite(s.db.Tables(), prefixes); err != nil {
		return err
	}
	if err := s.db.DropPrefix(prefixes...); err != nil {
		return err
	}
	g.sweeper.purgeUntil = time.Time{}
	s.disk.flushed()
	return nil
}

// users counts what is using Badger.
type users struct {
	all     sync.WaitGroup
	readers atomic.Int64 // those that may hold a snapshot: leases, backups and checks
}

func (u *users) Add(n int) { u.all.Add(n); u.readers.Add(int64(n)) }
func (u *users) Done()     { u.Add(-1) }
func (u *users) Wait()     { u.all.Wait() }

// enterToWrite is enter for work that holds no snapshot of its own.
func (s *Store) enterToWrite() error {
	err := s.enter()
	if err == nil {
		s.busy.readers.Add(-1)
	}
	return err
}

func (s *Store) leaveAfterWriting() { s.busy.all.Done() }

// hasOlderSnapshots reports whether anything reads the store other than through a graph's current lease.
func (s *Store) hasOlderSnapshots() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := int64(0)
	for _, g := range s.graphs.all() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.lease != nil {
			current++
		}
	}
	return s.busy.readers.Load() > current
}
