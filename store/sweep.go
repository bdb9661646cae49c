package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/background"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A table group that is neither live nor pending is garbage. A sweep deletes it key by key, which blocks nobody, and
// Badger frees the disk when it compacts those keys. A drop (drop.go) frees the disk at once.

// sweeper deletes a graph's garbage in the background.
type sweeper struct {
	background.Job

	deleting  sync.Mutex // guards dropUntil, and is held by whoever deletes garbage
	dropUntil time.Time  // until then, wait for a drop and do not sweep
}

func (g *Graph) sweepSoon() {
	g.sweeper.Wake(func(ctx context.Context) {
		err := g.sweep(ctx)
		for errors.Is(err, errSnapshotOpen) && ctx.Err() == nil {
			err = g.sweep(ctx)
		}
		if err != nil && ctx.Err() == nil {
			g.store.options.Logger.Warn("could not delete unused data", "graph", g.name, "error", err)
		}
	})
}

// sweep deletes the graph's garbage, by a drop or key by key.
func (g *Graph) sweep(ctx context.Context) error {
	if !g.sweeper.deleting.TryLock() {
		return nil // sweeping wakes the sweeper when it is done
	}
	defer g.sweeper.deleting.Unlock()
	s, due := g.store, g.sweeper.dropUntil
	found, err := g.findGarbage(ctx)
	switch {
	case err != nil:
		return err
	case s.canDrop() && found.whole && (len(found.groups) > 0 || !due.IsZero()):
		return g.drop(ctx, found, dropTimeout)
	case len(found.groups) == 0:
		return nil
	case s.canDrop() && time.Now().Before(due):
		return g.drop(ctx, found, time.Until(due))
	}
	err = g.deleteKeys(ctx, found, s.db.Disk.RoomFor)
	if s.canDrop() && errors.Is(err, ErrDiskFull) {
		return g.drop(ctx, found, dropTimeout)
	}
	return err
}

// sweeping runs work in place of the background sweep, which it interrupts and then wakes.
func (g *Graph) sweeping(ctx context.Context, work func() error) error {
	if err := g.store.enter(); err != nil {
		return err
	}
	defer g.store.busy.Done()
	defer func() {
		if g.writable() == nil {
			g.sweepSoon()
		}
	}()
	err := background.Poll(ctx, func() bool {
		g.sweeper.Interrupt()
		return g.sweeper.deleting.TryLock()
	})
	if err != nil {
		return err
	}
	defer g.sweeper.deleting.Unlock()
	return work()
}

// garbage is what one graph no longer needs.
type garbage struct {
	groups []TableGroup
	limit  TableGroup // the graph's next group when these were found
	whole  bool       // the graph had nothing else
}

func (g *Graph) findGarbage(ctx context.Context) (found garbage, err error) {
	if err := g.findNextGroup(); err != nil {
		return found, err
	}
	// Read these before the head. A group that is not pending now is listed there, or never will be.
	g.mu.Lock()
	pendingGroups, limit := maps.Clone(g.pendingGroups), g.nextGroup
	g.mu.Unlock()
	v, err := g.View()
	if err != nil {
		return found, err
	}
	defer v.Close()
	head := v.Head()
	if err := cmp.Or(v.err, g.writable()); err != nil {
		return found, err
	}
	if err := g.journal.AwaitApplied(ctx); err != nil { // the journal may have keys of a dropped group
		return found, err
	}
	found = garbage{limit: limit, whole: len(head.TableGroups)+len(pendingGroups) == 0}
	err = g.store.db.Badger.View(func(txn *badger.Txn) error { // the view may be older than an abandoned staging area
		found.groups = slices.DeleteFunc(storedGroups(txn, g.keys), func(group TableGroup) bool {
			return group >= limit || pendingGroups[group] || slices.Contains(head.TableGroups, group)
		})
		return nil
	})
	return found, err
}

// storedGroups returns the table groups that have keys, except group 0.
func storedGroups(txn *badger.Txn, k codec.Keyspace) (groups []TableGroup) {
	keys := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(k)})
	defer keys.Close()
	for keys.Seek(k.Group(1)); keys.Valid(); keys.Seek(k.Group(groups[len(groups)-1] + 1)) {
		groups = append(groups, k.GroupOf(keys.Item().Key()))
	}
	return groups
}

func (g *Graph) deleteKeys(ctx context.Context, found garbage, room func(bytes int) error) error {
	db := g.store.db
	defer db.Unpin(db.Pin(g.name))
	out := db.Stream(ctx, room)
	for _, group := range found.groups {
		out.Fail(db.EachItem(g.keys.Group(group), func(item *badger.Item) error {
			out.Put(item.KeyCopy(nil), nil)
			return cmp.Or(out.Err(), ctx.Err())
		}))
	}
	return out.Flush()
}
