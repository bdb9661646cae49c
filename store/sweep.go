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
)

// A space that is neither live nor being staged is garbage. A sweep deletes it key by key, which
// disturbs nobody, and Badger frees the disk whenever it compacts those keys. A drop (drop.go)
// frees the disk at once.

// sweeper deletes a graph's garbage in the background.
type sweeper struct {
	chore

	deleting  sync.Mutex // guards dropUntil, and is held by whoever deletes garbage
	dropUntil time.Time  // till then a drop is awaited, and nothing swept
}

func (g *Graph) sweepSoon() {
	g.sweeper.wake(func(ctx context.Context) {
		err := g.sweep(ctx)
		for errors.Is(err, errSnapshotOpen) && ctx.Err() == nil {
			err = g.sweep(ctx)
		}
		if err != nil && ctx.Err() == nil {
			g.store.options.Logger.Warn("could not delete unused data", "graph", g.name, "error", err)
		}
	})
}

// sweep deletes the graph's garbage in the way that suits it.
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
	case s.canDrop() && found.whole && (len(found.spaces) > 0 || !due.IsZero()):
		return g.drop(ctx, found, dropPatience)
	case len(found.spaces) == 0:
		return nil
	case s.canDrop() && time.Now().Before(due):
		return g.drop(ctx, found, time.Until(due))
	}
	err = g.deleteKeys(ctx, found, s.db.Disk.RoomFor)
	if s.canDrop() && errors.Is(err, ErrDiskFull) {
		return g.drop(ctx, found, dropPatience)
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
	err := poll(ctx, func() bool {
		g.sweeper.cutShort(false)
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
	spaces []TableGroup
	limit  TableGroup // the graph's next space when these were found
	whole  bool       // the graph had nothing else
}

func (g *Graph) findGarbage(ctx context.Context) (found garbage, err error) {
	if err := g.findNextSpace(); err != nil {
		return found, err
	}
	// Read these before the head: a space that is settled by now is listed there, or never will be.
	g.mu.Lock()
	unsettled, limit := maps.Clone(g.unsettled), g.nextSpace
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
	if err := g.journal.AwaitApplied(ctx); err != nil { // it may have keys for a space that has been dropped
		return found, err
	}
	found = garbage{limit: limit, whole: len(head.TableGroups)+len(unsettled) == 0}
	err = g.store.db.Badger.View(func(txn *badger.Txn) error { // the view may be older than an abandoned stage
		found.spaces = slices.DeleteFunc(g.keys.storedSpaces(txn), func(space TableGroup) bool {
			return space >= limit || unsettled[space] || slices.Contains(head.TableGroups, space)
		})
		return nil
	})
	return found, err
}

// storedSpaces returns the spaces that have keys, less that of the records.
func (k keyspace) storedSpaces(txn *badger.Txn) (spaces []TableGroup) {
	keys := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(k)})
	defer keys.Close()
	for keys.Seek(k.space(1)); keys.Valid(); keys.Seek(k.space(spaces[len(spaces)-1] + 1)) {
		spaces = append(spaces, k.spaceOf(keys.Item().Key()))
	}
	return spaces
}

func (g *Graph) deleteKeys(ctx context.Context, found garbage, room func(bytes int) error) error {
	db := g.store.db
	defer db.Unpin(db.Pin(g.name))
	out := db.Stream(ctx, room)
	for _, space := range found.spaces {
		out.Fail(db.EachItem(g.keys.space(space), func(item *badger.Item) error {
			out.Put(item.KeyCopy(nil), nil)
			return cmp.Or(out.Err(), ctx.Err())
		}))
	}
	return out.Flush()
}
