package store

import (
	"context"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/background"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// Purge erases from the files all that was removed or overwritten before the call, in all graphs. It waits for open
// views, staging areas and backups. Reads and writes continue, with short pauses. It needs as much free disk as the
// database takes. It fails on an application's handle, unless that is in memory.
func (s *Store) Purge(ctx context.Context) error {
	if err := s.CanPurge(); err != nil {
		return err
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.busy.Done()
	if s.db.Badger.Opts().InMemory {
		return ctx.Err()
	}
	if err := background.Poll(ctx, s.leftovers.Idle); err != nil {
		return err
	}
	if err := s.awaitOlderWork(ctx); err != nil { // older work may still copy removed data
		return err
	}
	names, err := s.Graphs()
	if err != nil {
		return err
	}
	if err := s.eachGraph(ctx, names, (*Graph).rebuildExpiryTable); err != nil {
		return err
	}
	names, err = s.untidyGraphs()
	if err != nil {
		return err
	}
	if err := s.eachGraph(ctx, names, (*Graph).tidy); err != nil {
		return err
	}
	return s.db.Erase(ctx, s.awaitOlderWork)
}

// CanPurge returns why Purge would be refused, or nil.
func (s *Store) CanPurge() error {
	if s.ReadOnly() {
		return ErrReadOnly
	}
	return s.db.CanErase()
}

func (s *Store) eachGraph(ctx context.Context, names []string, do func(*Graph, context.Context) error) error {
	for _, name := range names {
		g, err := s.Graph(name)
		if err != nil {
			return err
		}
		if err := do(g, ctx); err != nil {
			return err
		}
	}
	return nil
}

// rebuildExpiryTable makes the expiry table again, because it keeps the ends and the times of removed edges.
func (g *Graph) rebuildExpiryTable(ctx context.Context) error {
	const stepWork = 256 // edges
	// An optimistic transaction would put back the entries that it began with.
	if err := g.optimisticLock.Lock(ctx); err != nil {
		return err
	}
	defer g.optimisticLock.Unlock()
	for first, more := true, true; more; first = false {
		err := g.WriteAlone(ctx, func(w *Writer) error {
			work := stepWork
			w.current.upkeep = true
			for number, t := range w.Types().List {
				if first && (t.Past.Used || t.Ahead.Used) {
					t.Stale, w.editTypes().List[number].Stale = true, true
				}
				if work > 0 && (t.Stale || t.Unqueued != nil) {
					work -= w.rebuildQueues(ctx, uint32(number), work)
				}
			}
			more = work < stepWork
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitOlderWork returns once all views, staging areas and backups that are open now have ended.
func (s *Store) awaitOlderWork(ctx context.Context) (err error) {
	epoch := s.db.NextEpoch()
	ended := background.Poll(ctx, func() bool {
		for _, g := range s.liveGraphs() {
			if err = g.writable(); err != nil { // a graph that has failed never ends its snapshot
				return true
			}
			g.snapshots.Expire(epoch)
		}
		return !s.db.PinnedBefore(epoch, commit.AllGraphs)
	})
	if err != nil {
		return err
	}
	return ended
}

// untidyGraphs returns the names of the graphs that have a journal or garbage.
func (s *Store) untidyGraphs() (names []string, err error) {
	if err := s.db.ReadyToWrite(); err != nil {
		return nil, err
	}
	err = s.db.Badger.View(func(txn *badger.Txn) error {
		names = commit.JournaledNames(txn)
		for _, name := range storedNames(txn) {
			if slices.Contains(names, name) {
				continue
			}
			groups, err := unlistedGroups(txn, name)
			if err != nil {
				return err
			}
			if len(groups) > 0 {
				names = append(names, name)
			}
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// tidy deletes the graph's garbage, and the commits so far from its journal.
func (g *Graph) tidy(ctx context.Context) error {
	return g.sweeping(ctx, func() error {
		found, err := g.findGarbage(ctx)
		if err != nil {
			return err
		}
		if err := g.deleteKeys(ctx, found, g.store.db.Disk.RoomToDelete); err != nil {
			return err
		}
		return g.journal.Tidy()
	})
}
