package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/background"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// A drop removes a graph's garbage from the files at once, while a sweep leaves that to compaction. A drop ignores
// snapshots, so it first waits for the older ones to end. It never runs on an application's handle.

const (
	// drainTime is how long WriteAndFree waits for older reads to end. That is enough for a query, but not for a
	// backup.
	drainTime = 250 * time.Millisecond
	// dropTimeout is how long a drop may wait before the garbage of a live graph is swept instead.
	dropTimeout = time.Minute
)

var errSnapshotOpen = errors.New("an older snapshot is open")

func (s *Store) canDrop() bool { return !s.db.Borrowed() }

// WriteAndFree is WriteAlone for a transaction that only removes data. It works on a disk that is too full for other
// writes, and frees the disk before it returns. If an open snapshot may still read the data, or ctx ends after the
// commit, it returns nil and the disk is freed in the background.
func (g *Graph) WriteAndFree(ctx context.Context, change func(*Writer) error) error {
	s := g.store
	if err := g.writable(); err != nil {
		return err
	}
	if s.canDrop() { // the search for leftovers keeps table files from being deleted
		if err := background.Poll(ctx, s.leftovers.Idle); err != nil {
			return err
		}
	}
	return g.sweeping(ctx, func() error {
		if s.canDrop() { // check first: after the commit, closing would need more room than the drop
			if err := s.db.RoomToDrop([]byte(g.keys), commit.JournalKey(g.name)); err != nil {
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
			g.sweeper.dropUntil = time.Now().Add(dropTimeout)
		case err != nil && !errors.Is(err, ErrClosed):
			return fmt.Errorf("it is dropped, but its disk is not free yet: %s", err.Error()) // not ErrDiskFull, which would mean that nothing was stored
		}
		return nil
	})
}

func (g *Graph) free(ctx context.Context) error {
	found, err := g.findGarbage(ctx)
	switch {
	case err != nil:
		return err
	case !g.store.canDrop():
		return g.deleteKeys(ctx, found, g.store.db.Disk.RoomToDelete)
	case len(found.groups) == 0 && !found.whole:
		return nil
	}
	return g.drop(ctx, found, drainTime)
}

// drop returns errSnapshotOpen if an older snapshot is still open after wait. The caller holds sweeper.deleting.
func (g *Graph) drop(ctx context.Context, found garbage, wait time.Duration) error {
	db := g.store.db
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	epoch := db.NextEpoch()
	err := background.Poll(waiting, func() bool {
		g.snapshots.Expire(epoch)
		return !db.PinnedBefore(epoch, g.name)
	})
	if err != nil {
		return errSnapshotOpen
	}
	if err := db.Drop(ctx, func() folder.DropPlan { return g.planDrop(found) }); err != nil {
		return err
	}
	g.sweeper.dropUntil = time.Time{}
	waiting, cancel = context.WithTimeout(ctx, drainTime)
	defer cancel()
	_ = db.AwaitDeletions(waiting) // a longer scan of another graph deletes the old files when it ends
	return nil
}

// planDrop chooses the prefixes that hold the garbage, or once did. Commits are paused while it runs.
func (g *Graph) planDrop(found garbage) (d folder.DropPlan) {
	g.mu.Lock()
	whole := found.whole && g.nextGroup == found.limit
	g.mu.Unlock()
	if whole { // this also removes what earlier sweeps left to compaction
		d.Prefixes = [][]byte{[]byte(g.keys)}
		d.First = []codec.Entry{{Key: g.keys.Table(TableGroup(1).Table(0)), Value: []byte{}}}
	} else {
		for _, group := range found.groups {
			d.Prefixes = append(d.Prefixes, g.keys.Group(group))
		}
	}
	db, journal := g.store.db, commit.JournalKey(g.name)
	inUse := db.EachItem(journal, func(*badger.Item) error { return errStopScan }) != nil
	if whole || !inUse && !db.PinnedWhole() { // a backup may read an earlier journal
		d.Prefixes, d.First = append(d.Prefixes, journal), append(d.First, commit.EmptyPart(g.name))
	}
	return d
}
