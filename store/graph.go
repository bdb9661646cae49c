package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
)

// A Graph is one named graph of a store. It is safe for concurrent use.
type Graph struct {
	store *Store
	name  string
	keys  keyspace

	turn   chan struct{} // a lock that guards writer: it holds a token while someone uses that
	writer *Writer
	open   atomic.Pointer[batch] // the batch that has members and no outcome yet

	drafting chan struct{}         // a lock like turn, which a long transaction holds
	draft    atomic.Pointer[draft] // its present attempt

	backlog backlog
	sweeper sweeper
	trail   *trail // apart from the graph, so that a Mark does not keep that alive

	companion   any
	accompanied sync.Once

	mu         sync.Mutex // guards the fields below
	cache      *cache     // of the last commit
	lease      *lease     // on the last commit; nil after it has expired
	committing bool       // Badger is ahead of cache, so lease must not expire
	closed     bool
	failed     error // a commit stopped halfway; only reopening finishes it
	nextSpace  Space // 0 until it is first needed
	unsettled  map[Space]bool
}

// lent records the graphs that are open on a lent handle. Two stores on one graph would each
// miss the other's writes, and Badger offers no lock within a process.
var lent sync.Map

type loan struct {
	db    *badger.DB
	graph string
}

func openGraph(s *Store, name string) (*Graph, error) {
	g := &Graph{
		store: s, name: name, keys: keyspaceOf(name),
		turn: make(chan struct{}, 1), drafting: make(chan struct{}, 1),
		cache: &cache{}, trail: &trail{}, unsettled: map[Space]bool{},
	}
	g.writer = newWriter(g)
	g.backlog.init()
	if s.options.Badger != nil {
		if _, taken := lent.LoadOrStore(loan{s.db, name}, nil); taken {
			return nil, fmt.Errorf("%w: graph %q is already open on this Badger handle", ErrInUse, name)
		}
		if err := s.finishJournal(name, s.options.ReadOnly); err != nil {
			lent.Delete(loan{s.db, name})
			if errors.Is(err, errNeedsRecovery) {
				err = fmt.Errorf("%w: graph %q has an unfinished commit; open it for writing once", ErrReadOnly, name)
			}
			return nil, err
		}
	}
	return g, nil
}

// View returns a snapshot of the last commit, which the caller closes.
func (g *Graph) View() (*View, error) { return g.ViewContext(context.Background()) }

func (g *Graph) attach(v *View) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return ErrClosed
	}
	if g.lease == nil {
		g.setLease(g.newLease(g.backlog.values))
	}
	g.lease.users.Add(1)
	v.lease, v.cache = g.lease, g.cache
	return nil
}

// beginCommit holds readers on the present snapshot until endCommit.
func (g *Graph) beginCommit() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lease == nil {
		g.setLease(g.newLease(g.backlog.values))
	}
	g.committing = true
}

// endCommit moves readers to what Badger holds now, which next describes.
func (g *Graph) endCommit(next *cache) {
	g.mu.Lock()
	backlog := g.backlog.values
	g.mu.Unlock()
	l := g.newLease(backlog)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cache, g.committing = next, false
	g.setLease(l)
}

// fail refuses all further writes, and leaves readers on the last whole commit.
func (g *Graph) fail(err error) error {
	g.store.mu.Lock()
	g.store.graphs.failed = append(g.store.graphs.failed, g)
	g.store.mu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failed = fmt.Errorf("a commit stopped halfway, and reopening the database will settle it: %w", err)
	return g.failed
}

// writable returns why the graph takes no writes, if it does not.
func (g *Graph) writable() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.closed:
		return ErrClosed
	case g.store.options.ReadOnly, g.store.options.Dial != nil:
		return ErrReadOnly
	}
	return g.failed
}

func (g *Graph) close() {
	g.sweeper.stop()
	g.turn <- struct{}{}
	defer func() { <-g.turn }()
	g.commit(g.open.Load())
	g.backlog.mu.Lock()
	_ = g.backlog.await(context.Background(), g.backlog.unsealed) // what has failed stays in the journal, for the next opening
	g.backlog.mu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	g.setLease(nil)
}
