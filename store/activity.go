package store

import (
	"sync/atomic"
	"time"
)

// Activity is what a store has done since it was opened, over all its graphs.
type Activity struct {
	Commits      uint64        // successful ones; transactions that share a commit count once
	CommitTime   time.Duration // spent in Badger and on the disk
	WrittenBytes uint64        // given to Badger, by commits and staging areas

	CacheHits   uint64 // cells and rows found in the cache, counted when a view closes
	CacheMisses uint64 // cells and rows loaded into the cache
	CacheResets uint64 // times that the readers' caches were emptied for being full
	CacheBytes  int    // roughly what is cached or reserved now
}

// counters are the counts that only Activity needs.
type counters struct {
	hits, misses, resets atomic.Uint64
}

// Activity returns the counts so far.
func (s *Store) Activity() Activity {
	c := &s.counters
	commits, commitTime := s.db.Commits()
	return Activity{
		Commits: commits, CommitTime: commitTime, WrittenBytes: uint64(s.db.Written()),
		CacheHits: c.hits.Load(), CacheMisses: c.misses.Load(), CacheResets: c.resets.Load(),
		CacheBytes: int(s.cached.readers.Load() + s.cached.writers.Load() + s.cached.reserved.Load() + s.db.Memory()),
	}
}
