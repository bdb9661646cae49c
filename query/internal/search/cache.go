package search

import (
	"cmp"
	"sync"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/limits"
)

const (
	// cacheShare is the part of the application's cache budget that searches take on top of it.
	cacheShare = 8
	// mostGraphs bounds the graphs whose profiles are kept. Past it all are forgotten, and refill with use.
	mostGraphs = 64
)

// Caches is what searches keep between calls, for all graphs of a database. It is safe for concurrent use.
type Caches struct {
	bytes int

	mu       sync.Mutex // guards profiles
	profiles map[string]*index.Profiles
}

// A Cache is one graph's part of the Caches.
type Cache struct {
	profiles *index.Profiles
	bytes    int
}

// NewCaches returns empty caches for a database with this cache budget.
func NewCaches(cacheBytes int) *Caches {
	return &Caches{bytes: cmp.Or(cacheBytes, limits.DefaultCacheBytes) / cacheShare, profiles: map[string]*index.Profiles{}}
}

// Of returns a graph's cache. The graphs have equal shares, so a graph's first search empties the others'.
func (c *Caches) Of(graph string) Cache {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.profiles[graph] == nil {
		if len(c.profiles) == mostGraphs {
			clear(c.profiles)
		}
		c.profiles[graph] = nil
		for name := range c.profiles {
			c.profiles[name] = &index.Profiles{}
		}
	}
	return Cache{c.profiles[graph], c.bytes / len(c.profiles)}
}
