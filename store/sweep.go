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
// disturbs nobody, and Badger frees the disk whenever it compacts those keys. A purge (purge.go)
// frees the disk at once.

const (
	// sweepGrace is how long closing waits for a sweep. What is left goes after the next opening.
	sweepGrace = 2 * time.Second
	// sweepPause is the time between tries of work that has to wait: cheap to poll, and short beside sweepGrace.
	sweepPause = 50 * time.Millisecond
)

// A chore runs a job in the background, again after each wake, until it is stopped.
type chore struct {
	running sync.WaitGroup

	mu                        sync.Mutex         // guards the fields below
	interrupt                 context.CancelFunc // ends the present run
	active, pending, stopping bool
	overdue                   bool // stop has waited long enough
}

func (c *chore) wake(job func(context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopping {
		return
	}
	if c.pending = true; c.active {
		return
	}
	c.active = true
	c.running.Go(func() {
		for ctx := c.nextRun(); ctx != nil; ctx = c.nextRun() {
			job(ctx)
		}
	})
}

// nextRun returns the context of the next run, or nil if there is none.
func (c *chore) nextRun() (ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.active, c.pending = c.pending && !c.overdue, false; c.active {
		ctx, c.interrupt = context.WithCancel(context.Background())
	}
	return ctx
}

func (c *chore) isActive() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.active
}

// cutShort ends the present run and, if forGood, all later ones.
func (c *chore) cutShort(forGood bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.overdue, c.pending = c.overdue || forGood, false
	if c.interrupt != nil {
		c.interrupt()
	}
}

func (c *chore) stop() {
	c.mu.Lock()
	c.stopping = true
	c.mu.Unlock()
	timer := time.AfterFunc(sweepGrace, func() { c.cutShort(true) })
	defer timer.Stop()
	c.running.Wait()
}

// pause sleeps, unless ctx ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// sweeper deletes a graph's garbage in the background.
type sweeper struct {
	chore

	deleting   sync.Mutex // guards purgeUntil, and is held by whoever deletes garbage
	purgeUntil time.Time  // till then a drop's purge is awaited, and nothing swept
}

func (g *Graph) sweepSoon() {
	g.sweeper.wake(func(ctx context.Context) {
		err := g.sweep(ctx)
		for errors.Is(err, errSnapshotOpen) {
			if err = pause(ctx, sweepPause); err == nil {
				err = g.sweep(ctx)
			}
		}
		if err != nil && ctx.Err() == nil {
			g.store.options.Logger.Warn("could not delete unused data", "graph", g.name, "error", err)
		}
	})
}

// sweep deletes the graph's garbage in the way that suits it.
func (g *Graph) sweep(ctx context.Context) error {
	if !g.sweeper.deleting.TryLock() {
		return nil // WriteAndFree wakes the sweeper when it is done
	}
	defer g.sweeper.deleting.Unlock()
	found, err := g.findGarbage(ctx)
	if err != nil || len(found.spaces) == 0 {
		return err
	}
	s := g.store
	if s.canPurge() && (found.whole || time.Now().Before(g.sweeper.purgeUntil)) {
		return g.purge(ctx, found, 0)
	}
	err = g.deleteKeys(ctx, found, s.disk.roomFor)
	if s.canPurge() && errors.Is(err, ErrDiskFull) {
		return g.purge(ctx, found, 0)
	}
	return err
}

// garbage is what one graph no longer needs.
type garbage struct {
	spaces []Space
	limit  Space // the graph's next space when these were found
	whole  bool  // the graph had nothing else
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
	if err := g.awaitBacklog(ctx); err != nil { // it may have keys for a space that has been dropped
		return found, err
	}
	found = garbage{limit: limit, whole: len(head.Spaces)+len(unsettled) == 0}
	err = g.store.db.View(func(txn *badger.Txn) error { // the view may be older than an abandoned stage
		found.spaces = slices.DeleteFunc(g.keys.storedSpaces(txn), func(space Space) bool {
			return space >= limit || unsettled[space] || slices.Contains(head.Spaces, space)
		})
		return nil
	})
	return found, err
}

// storedSpaces returns the spaces that have keys, less that of the records.
func (k keyspace) storedSpaces(txn *badger.Txn) (spaces []Space) {
	keys := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(k)})
	defer keys.Close()
	for keys.Seek(k.space(1)); keys.Valid(); keys.Seek(k.space(spaces[len(spaces)-1] + 1)) {
		spaces = append(spaces, k.spaceOf(keys.Item().Key()))
	}
	return spaces
}

func (g *Graph) deleteKeys(ctx context.Context, found garbage, room func(bytes int) error) error {
	out := stream{store: g.store, ctx: ctx, room: room}
	for _, space := range found.spaces {
		out.err = cmp.Or(out.err, g.store.eachItem(g.keys.space(space), func(item *badger.Item) error {
			out.put(item.KeyCopy(nil), nil)
			return cmp.Or(out.err, ctx.Err())
		}))
	}
	return out.flush()
}
