package search

import (
	"cmp"
	"sync"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

const (
	// cacheShare is the part of the application's cache budget that the walks' profiles take on top of it.
	cacheShare = 8
	// maxGraphs bounds the graphs whose profiles are kept. Past it all are forgotten, and refill with use.
	maxGraphs = 64
)

// Caches is what searches keep between calls, for all graphs of a database. It is safe for concurrent use.
type Caches struct {
	bytes   int // of the profiles
	indexes indexCache

	mu       sync.Mutex // guards profiles
	profiles map[string]*index.Profiles
}

// A Cache is one graph's part of the Caches.
type Cache struct {
	profiles *index.Profiles
	bytes    int
	indexes  *indexCache
	graph    string
}

// A Host is what the caches need of their database.
type Host struct {
	Background *parallel.Group
	Borrow     func(bytes int) // takes this much of the other caches' budget, in place of what it took before
}

// NewCaches returns empty caches for a database with this cache budget.
func NewCaches(cacheBytes int, host Host) *Caches {
	cacheBytes = cmp.Or(cacheBytes, limits.DefaultCacheBytes)
	return &Caches{
		bytes: cacheBytes / cacheShare, profiles: map[string]*index.Profiles{},
		indexes: indexCache{host: host, limit: cacheBytes / indexShare, entries: map[entryKey]*entry{}},
	}
}

// Forget frees the index of a model that is gone, or with the empty name those of the whole graph.
func (c *Caches) Forget(graph, model string) { c.indexes.forget(graph, model) }

// Of returns a graph's cache. The graphs have equal shares, so a graph's first search empties the others'.
func (c *Caches) Of(graph string) Cache {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.profiles[graph] == nil {
		if len(c.profiles) == maxGraphs {
			clear(c.profiles)
		}
		c.profiles[graph] = nil
		for name := range c.profiles {
			c.profiles[name] = &index.Profiles{}
		}
	}
	return Cache{c.profiles[graph], c.bytes / len(c.profiles), &c.indexes, graph}
}
