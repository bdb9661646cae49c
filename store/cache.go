package store

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/radix"
)

// cache holds decoded values of one commit, loaded as they are read. The next commit's cache
// shares all that did not change.
type cache struct {
	records [slots]atomic.Pointer[any]

	mu    sync.Mutex
	pages trees[page]
	rows  trees[[]float32]
}

type trees[T any] map[Table]*radix.Tree[T]

func treeOf[T any](c *cache, all *trees[T], t Table) *radix.Tree[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if *all == nil {
		*all = trees[T]{}
	}
	if (*all)[t] == nil {
		(*all)[t] = &radix.Tree[T]{}
	}
	return (*all)[t]
}

// after returns the cache of the commit that makes these changes and keeps these spaces.
func (c *cache) after(changes *overlay, spaces []Space) *cache {
	next := &cache{}
	for slot, record := range changes.records {
		if record != nil {
			next.records[slot].Store(&record)
		} else {
			next.records[slot].Store(c.records[slot].Load())
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	next.pages, next.rows = c.pages.after(changes.pages, spaces), c.rows.after(changes.rows, spaces)
	return next
}

func (all trees[T]) after(changes map[ref]*T, spaces []Space) trees[T] {
	next := maps.Clone(all)
	maps.DeleteFunc(next, func(t Table, _ *radix.Tree[T]) bool { return !slices.Contains(spaces, t.space) })
	for at, value := range changes {
		tree := next[at.table]
		if tree == nil {
			continue
		}
		if tree == all[at.table] {
			tree = tree.Fork()
			next[at.table] = tree
		}
		tree.Replace(at.id, value)
	}
	return next
}

// charge counts newly cached bytes, and empties the cache once they pass the readers' share.
func (v *View) charge(bytes int) {
	g := v.graph
	if g.cached.Add(int64(bytes)) <= int64(g.store.options.CacheBytes)*3/4 {
		return
	}
	g.cached.Store(0)
	g.mu.Lock()
	current := g.cache
	g.mu.Unlock()
	current.clear()
	v.cache.clear()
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
}
