package store

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/versioncache"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// The versioned cache. Each commit has a cache of its own, which a view takes together with its
// snapshot and fills as it reads. The next commit's cache starts as a copy with that commit's changes,
// and shares every branch of a tree in which nothing changed (see package versioncache).
//
// So nothing is ever invalidated. A cached value is never changed in place, and a shared branch stands
// for the same data in every commit that shares it, so a view of any of them may fill it and none can
// see another commit's value. Emptying a cache only makes its views read their snapshots again.
//
// All graphs of a store share one budget, and empty their caches together when it runs out: three
// quarters for these caches, and a quarter for the lists and numbers that writers keep.

// cacheUse counts the bytes that a store's graphs have cached, roughly.
type cacheUse struct{ readers, writers, reserved atomic.Int64 }

// cache holds decoded values of one commit.
type cache struct {
	commit  uint64 // how many the graph has had since it was opened
	records [slots]atomic.Pointer[any]

	mu    sync.Mutex // guards the maps; the trees need no lock
	pages trees[codec.Page]
	rows  trees[[]float32]
	memos trees[Memo]
}

type trees[T any] map[Table]*versioncache.Tree[T]

func treeOf[T any](c *cache, all *trees[T], t Table) *versioncache.Tree[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if *all == nil {
		*all = trees[T]{}
	}
	if (*all)[t] == nil {
		(*all)[t] = &versioncache.Tree[T]{}
	}
	return (*all)[t]
}

// after returns the cache of the commit that makes these changes and keeps these spaces.
func (c *cache) after(changes *overlay, keys codec.Keyspace, groups []TableGroup) *cache {
	next := &cache{commit: c.commit + 1}
	for slot, record := range changes.records {
		if record != nil {
			next.records[slot].Store(&record)
		} else {
			next.records[slot].Store(c.records[slot].Load())
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	next.pages, next.rows = c.pages.after(changes.pages, groups), c.rows.after(changes.rows, groups)
	next.memos = c.memos.after(c.staleMemos(changes, keys), groups)
	return next
}

func (all trees[T]) after(changes map[codec.Ref]*T, groups []TableGroup) trees[T] {
	next := maps.Clone(all)
	maps.DeleteFunc(next, func(t Table, _ *versioncache.Tree[T]) bool { return !slices.Contains(groups, t.Group()) })
	for at, value := range changes {
		tree := next[at.Table]
		if tree == nil {
			continue
		}
		if tree == all[at.Table] {
			tree = tree.Fork()
			next[at.Table] = tree
		}
		tree.Replace(at.ID, value)
	}
	return next
}

// charge counts newly cached bytes, and empties every graph's cache once they pass the readers' share.
func (v *View) charge(bytes int) {
	s := v.graph.store
	s.counters.misses.Add(1)
	if s.cached.readers.Add(int64(bytes))+s.cached.reserved.Load() <= int64(s.options.CacheBytes)/4*3 {
		return
	}
	s.cached.readers.Store(0)
	s.counters.resets.Add(1)
	for _, g := range s.liveGraphs() {
		g.snapshots.State().clear()
	}
	v.cache.clear()
}

// LendCache takes this many bytes of the readers' share of the budget for a cache outside the store, in
// place of what it took before.
func (s *Store) ReserveCache(bytes int) { s.cached.reserved.Store(int64(bytes)) }

func (s *Store) writersShare() int64 { return int64(s.options.CacheBytes) / 4 }

// chargeCache counts what a transaction has cached. Once that passes the writers' share it empties
// the cache of every writer that is not at work; those count theirs when they finish.
func (w *Writer) chargeCache() {
	s, bytes := w.graph.store, int64(w.cached)
	if s.cached.writers.Add(bytes-w.charged.Swap(bytes)) <= s.writersShare() {
		return
	}
	w.clearCache()
	w.charged.Store(0)
	left := int64(0)
	for _, g := range s.liveGraphs() {
		if g.commits.WriteLock.TryLock() {
			g.writer.clearCache()
			g.writer.charged.Store(0)
			g.commits.WriteLock.Unlock()
		} else {
			left += g.writer.charged.Load()
		}
	}
	s.cached.writers.Store(left) // counted afresh, to leave out graphs that have been collected
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, tree := range c.pages {
		tree.Clear()
	}
	for _, tree := range c.rows {
		tree.Clear()
	}
	for _, tree := range c.memos {
		tree.Clear()
	}
}
