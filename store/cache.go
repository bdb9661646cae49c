package store

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/versioncache"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// The versioned cache. Each commit has its own cache. A view takes it together with its snapshot, and fills it as it
// reads. The next commit's cache starts as a copy with that commit's changes. It shares every branch of a tree in
// which nothing changed (see package versioncache).
//
// So nothing is ever invalidated. A cached value never changes, and a shared branch means the same data in every
// commit that shares it. Any of their views may fill it, and none can see another commit's value.
//
// All graphs of a store share one budget: 3/4 for these caches, and 1/4 for the lists that writers keep.
// When a share runs out, all graphs empty their caches. While writes go on, the journals borrow what readers leave.

// cacheUse counts the bytes that a store's graphs have cached, roughly.
type cacheUse struct{ readers, writers, reserved atomic.Int64 }

// cache holds decoded values of one commit.
type cache struct {
	commit  uint64 // the number of commits since the graph was opened
	records [slots]atomic.Pointer[any]

	mu    sync.Mutex // guards the maps; the trees need no lock
	pages trees[codec.Page]
	rows  trees[[]float32]
	memos trees[Memo]

	descriptions trees[description]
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

// after returns the cache for the next commit, which makes these changes and keeps these table groups.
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
	next.descriptions = c.descriptions.after(c.staleDescriptions(changes, keys), groups)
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

// ReserveCache sets aside this many bytes of the readers' share for a cache outside the store. It replaces the last
// reservation.
func (s *Store) ReserveCache(bytes int) { s.cached.reserved.Store(int64(bytes)) }

func (s *Store) writersShare() int64 { return int64(s.options.CacheBytes) / 4 }

// journalsShare returns what the readers leave of their share, or if that is little an eighth of the budget.
func (s *Store) journalsShare() int64 {
	budget := int64(s.options.CacheBytes)
	return max(budget/4*3-s.cached.readers.Load()-s.cached.reserved.Load(), budget/8)
}

// chargeCache counts what a transaction has cached. When the writers' share is used up, it empties the cache of every
// idle writer. A busy writer counts its cache when it finishes.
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
	s.cached.writers.Store(left) // counted again, to leave out graphs that were garbage collected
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
	for _, tree := range c.descriptions {
		tree.Clear()
	}
	for _, tree := range c.memos {
		tree.Clear()
	}
}
