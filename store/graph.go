package store

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// A Graph is one named graph of a store. It is safe for concurrent use.
type Graph struct {
	store *Store
	name  string
	keys  codec.Keyspace

	writer    *Writer // guarded by commits.WriteLock
	commits   commit.Group[batch]
	journal   commit.Journal
	snapshots commit.Snapshots[*cache]

	optimisticLock commit.Lock             // held throughout an optimistic transaction
	attempt        atomic.Pointer[attempt] // that transaction's present attempt

	sweeper   sweeper
	changeLog *commit.ChangeLog[codec.Ref] // a pointer, so that a CommitID does not keep the graph alive
	edgeLog   commit.ChangeLog[edgeEvent]

	attachment any
	attached   sync.Once

	mu            sync.Mutex // guards the fields below
	nextGroup     TableGroup // 0 until it is first needed
	pendingGroups map[TableGroup]bool
}

// openOnHandles is the set of graphs that are open on applications' handles. Two stores on one graph would miss each
// other's writes, and Badger has no lock within a process.
var openOnHandles sync.Map

type handleGraph struct {
	db    *badger.DB
	graph string
}

func openGraph(s *Store, name string) (*Graph, error) {
	g := &Graph{store: s, name: name, keys: codec.KeyspaceOf(name), optimisticLock: commit.NewLock(), changeLog: &commit.ChangeLog[codec.Ref]{}, pendingGroups: map[TableGroup]bool{}}
	g.writer = newWriter(g)
	g.commits = commit.Group[batch]{WriteLock: commit.NewLock(), Empty: newBatch, Save: g.save, Writable: g.writable}
	g.journal.Init(s.db, name, g.keepOpen)
	g.snapshots.Init(&g.journal, &cache{})
	if s.options.Badger != nil {
		if _, taken := openOnHandles.LoadOrStore(handleGraph{s.db.Badger, name}, nil); taken {
			return nil, fmt.Errorf("%w: graph %q is already open on this Badger handle", ErrInUse, name)
		}
		if err := s.db.RecoverJournal(name, s.options.ReadOnly); err != nil {
			openOnHandles.Delete(handleGraph{s.db.Badger, name})
			if errors.Is(err, folder.ErrNeedsRecovery) {
				err = fmt.Errorf("%w: graph %q has an unfinished commit; open it for writing once", ErrReadOnly, name)
			}
			return nil, err
		}
	}
	return g, nil
}

// View returns a snapshot of the last commit, which the caller closes.
func (g *Graph) View() (*View, error) {
	v := &View{graph: g}
	return v, g.attach(v)
}

func (g *Graph) attach(v *View) (err error) {
	v.snapshot, v.cache, err = g.snapshots.Acquire()
	return err
}

// keepOpen keeps a graph that has failed from being garbage collected.
func (g *Graph) keepOpen() {
	g.store.mu.Lock()
	defer g.store.mu.Unlock()
	g.store.graphs.failed = append(g.store.graphs.failed, g)
}

// writable returns nil, or the reason why the graph refuses writes.
func (g *Graph) writable() error {
	err := g.snapshots.Err()
	if err == nil && g.store.options.ReadOnly {
		return ErrReadOnly
	}
	return err
}

// close reports whether the disk was too full to apply the journal.
func (g *Graph) close() (full bool) {
	g.sweeper.Stop()
	g.commits.WriteLock.Hold(func() {
		g.commits.Flush()
		full = g.journal.Close()
		g.snapshots.Close()
	})
	return full
}
