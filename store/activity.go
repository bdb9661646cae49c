package store

import (
	"sync/atomic"
	"time"
)

// Activity is what a store has done since it was opened, over all its graphs.
type Activity struct {
	Commits      uint64        // that succeeded; transactions that share one count once
	CommitTime   time.Duration // that those spent in Badger and on the disk
	WrittenBytes uint64        // given to Badger, by commits and stages

	CacheHits   uint64 // cells and rows that were found in the cache, by views that have closed
	CacheMisses uint64 // and those that were loaded into it
	CacheResets uint64 // times that the readers' caches were emptied for being full
	CacheBytes  int    // that readers and writers have cached, or that is lent, roughly
}

// counters are what Activity needs beyond the counts that the store keeps for itself.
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
		CacheBytes: int(s.cached.readers.Load() + s.cached.writers.Load() + s.cached.reserved.Load()),
	}
}
