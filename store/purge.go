package store

import (
	"context"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// Purge takes out of the files every byte that was removed or overwritten before the call, in all graphs.
// It waits for the views, stages and backups that are open. Reads and writes go on, with short pauses.
// It needs as much free disk as the database takes. On an application's handle it fails, unless that is in memory.
func (s *Store) Purge(ctx context.Context) error {
	if s.ReadOnly() || s.options.Dial != nil {
		return ErrReadOnly
	}
	if err := s.db.CanErase(); err != nil {
		return err
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.busy.Done()
	if s.db.Badger.Opts().InMemory {
		return ctx.Err()
	}
	if err := poll(ctx, s.leftovers.isIdle); err != nil {
		return err
	}
	if err := s.awaitOlderWork(ctx); err != nil { // it may still copy what has been removed
		return err
	}
	names, err := s.untidyGraphs()
	if err != nil {
		return err
	}
	for _, name := range names {
		g, err := s.Graph(name)
		if err != nil {
			return err
		}
		if err := g.tidy(ctx); err != nil {
			return err
		}
	}
	return s.db.Erase(ctx, s.awaitOlderWork)
}

// awaitOlderWork returns once all views, stages and backups that are open now have ended.
func (s *Store) awaitOlderWork(ctx context.Context) (err error) {
	epoch := s.db.NextEpoch()
	ended := poll(ctx, func() bool {
		for _, g := range s.liveGraphs() {
			if err = g.writable(); err != nil { // a graph that has failed keeps its snapshot for good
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
			spaces, err := unlistedSpaces(txn, name)
			if err != nil {
				return err
			}
			if len(spaces) > 0 {
				names = append(names, name)
			}
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// tidy deletes the graph's garbage, and what its journal holds of the commits so far.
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
