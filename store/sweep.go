package store

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// sweepGrace is how long closing waits for a sweep. What is left goes at the next opening's first write.
const sweepGrace = 2 * time.Second

// sweeper deletes, in the background, the spaces of a graph that are neither live nor being staged.
type sweeper struct {
	running sync.WaitGroup
	abort   atomic.Bool

	mu                                 sync.Mutex
	everRan, active, pending, stopping bool
}

// wake starts a sweep if there is new garbage, or none has yet looked for a crash's.
func (s *sweeper) wake(g *Graph, garbage bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping || s.everRan && !garbage {
		return
	}
	s.everRan, s.pending = true, true
	if s.active {
		return
	}
	s.active = true
	s.running.Go(func() {
		for s.takePending() {
			if err := g.sweep(); err != nil {
				g.store.options.Logger.Warn("could not delete unused data", "graph", g.name, "error", err)
			}
		}
	})
}

func (s *sweeper) takePending() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active, s.pending = s.pending, false
	return s.active
}

func (s *sweeper) stop() {
	s.mu.Lock()
	s.stopping = true
	s.mu.Unlock()
	timer := time.AfterFunc(sweepGrace, func() { s.abort.Store(true) })
	defer timer.Stop()
	s.running.Wait()
}

func (g *Graph) sweep() error {
	if err := g.findNextSpace(); err != nil {
		return err
	}
	// Read these before the head: a space that is settled by now is listed there, or never will be.
	g.mu.Lock()
	unsettled, limit := maps.Clone(g.unsettled), g.nextSpace
	g.mu.Unlock()
	v, err := g.View()
	if err != nil {
		return err
	}
	defer v.Close()
	head := v.Head()
	if v.err != nil {
		return v.err
	}
	if err := g.writable(); err != nil {
		return err
	}

	txn := g.store.db.NewTransaction(false) // the view may be older than an abandoned stage
	defer txn.Discard()
	keys := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(g.keys)})
	defer keys.Close()
	out := stream{store: g.store}
	for keys.Seek(g.keys.space(1)); keys.Valid() && out.err == nil && !g.sweeper.abort.Load(); {
		space := g.keys.spaceOf(keys.Item().Key())
		switch {
		case space >= limit:
			return out.flush()
		case unsettled[space] || slices.Contains(head.Spaces, space):
			keys.Seek(g.keys.space(space + 1))
		default:
			out.put(keys.Item().KeyCopy(nil), nil)
			keys.Next()
		}
	}
	return out.flush()
}
