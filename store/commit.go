package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"
)

// Group commit. Transactions run one at a time, each holding the graph's turn. One that finishes
// merges its changes into the open batch and queues for the turn again, behind the writers that were
// waiting; the first to come round commits for all, with one sync. If the queue stalls on a slow
// function, or a member's context ends, a member commits without the turn.
//
// That is safe because a commit first seals its batch, after which nobody changes it, and uses nothing
// of the Writer. The running transaction reads that batch on top of a snapshot from before or after
// the commit, which comes to the same. When it finishes it waits for the outcome, then opens the next
// batch or, having read changes that were lost, fails. So batches are committed one at a time and in
// order. Joining a batch is the point of no return: the context counts up to there, and never after.

// stallTime is how long a batch waits for one more transaction to finish. It is about one sync, which
// is all that the wait can save.
const stallTime = 5 * time.Millisecond

// entryOverhead is about what Badger adds to a key and its value on disk.
const entryOverhead = 32

// blockedPatience is how long a commit waits for an application's DropPrefix, which takes seconds.
const blockedPatience = time.Minute

// A batch is the finished transactions that are committed together.
type batch struct {
	*outcome
	stalled *time.Timer // fires stallTime after the last transaction joined

	mu     sync.Mutex // guards sealed, and changes to overlay; only the holder of the turn makes those
	sealed bool
	overlay
}

// An outcome is how a batch's commit ended. The writer keeps it, and need not keep the batch.
type outcome struct {
	done chan struct{}
	err  error // set before the batch leaves Graph.open, and done is closed
}

func newBatch() *batch {
	return &batch{overlay: newOverlay(), outcome: &outcome{done: make(chan struct{})}}
}

// finish moves the transaction's changes to the open batch, and returns that.
func (w *Writer) finish(ctx context.Context) (*batch, error) {
	b := w.batch
	if b.mu.Lock(); b.sealed {
		b.mu.Unlock()
		select {
		case <-b.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if err := w.graph.writable(); err != nil {
			return nil, err // unlike b.err, never ErrInDoubt
		}
		if b.err != nil {
			return nil, b.err
		}
		b = newBatch()
		b.mu.Lock()
	}
	defer b.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	b.merge(&w.current, w.dirtyLists)
	if b.stalled == nil {
		b.stalled = time.NewTimer(stallTime)
	} else {
		b.stalled.Reset(stallTime)
	}
	w.restsOn = b.outcome
	w.graph.open.Store(b)
	return b, nil
}

func (b *batch) merge(changes *overlay, lists []*OpenList) {
	if len(b.values) == 0 {
		b.values = make(map[string][]byte, len(changes.values)+len(lists))
	}
	maps.Copy(b.values, changes.values)
	maps.Copy(b.pages, changes.pages)
	maps.Copy(b.rows, changes.rows)
	for _, l := range lists {
		l.flush(b.values)
	}
	for slot, record := range changes.records {
		if record != nil {
			b.records[slot] = record
		}
	}
	b.newSpaces = append(b.newSpaces, changes.newSpaces...)
	b.dropped, b.freeing = b.dropped || changes.dropped, b.freeing || changes.freeing
	b.format = max(b.format, changes.format)
}

// commit returns once the batch, if there is one, has an outcome. The first caller does the work.
func (g *Graph) commit(b *batch) {
	if b == nil {
		return
	}
	b.mu.Lock()
	taken := b.sealed
	b.sealed = true
	b.mu.Unlock()
	if taken {
		<-b.done
		return
	}
	b.stalled.Stop()
	b.err = g.save(b)
	for _, space := range b.newSpaces {
		g.settle(space)
	}
	if b.dropped && b.err == nil {
		g.sweepSoon()
	}
	g.open.Store(nil)
	close(b.done)
}

func (g *Graph) save(b *batch) error {
	s, before := g.store, View{graph: g}
	if err := g.attach(&before); err != nil {
		return err
	}
	defer before.Close()
	head, changed := b.records[headSlot].(*Head)
	if !changed {
		if head = before.Head(); before.err != nil {
			return before.err
		}
	}
	entries, bytes, err := b.encode(g.keys, head.Exists())
	if err != nil || len(entries) == 0 {
		return err
	}
	room := s.disk.roomFor
	if b.freeing {
		room = s.disk.roomToDrop
	}
	if err := room(bytes); err != nil {
		return err
	}
	g.beginCommit()
	began := time.Now()
	err = s.commitBatch(g.name, entries, bytes, max(b.format, formatFirst))
	if errors.As(err, new(unwritten)) {
		g.endCommit(before.cache)
		return err
	}
	if err == nil {
		err = s.sync()
	}
	if err != nil { // Badger does not say how much of a failed commit it has kept
		return fmt.Errorf("%w: %w", ErrInDoubt, g.fail(err))
	}
	s.counters.commits.Add(1)
	s.counters.commitTime.Add(int64(time.Since(began)))
	g.trail.add(before.cache.commit+1, g.keys, entries)
	g.endCommit(before.cache.after(&b.overlay, g.keys, head.Spaces))
	return nil
}

// commitBatch writes a graph's values atomically, and raises the database to a format version.
func (s *Store) commitBatch(graph string, entries []entry, bytes int, version uint32) error {
	if err := s.commitStamped(entries, version); !errors.Is(err, badger.ErrTxnTooBig) {
		return err
	}
	values := make(map[string][]byte, len(entries))
	for _, e := range entries {
		values[string(e.key)] = e.value
	}
	if err := s.writeJournal(graph, values, bytes); err != nil {
		return unwritten{err}
	}
	if err := s.commitStamped([]entry{{journalKey(graph), []byte{1}}}, version); err != nil {
		return err
	}
	err := s.carryOut(graph, values)
	if refused := (unwritten{}); errors.As(err, &refused) {
		return refused.error // the seal is written
	}
	return err
}

// encode returns the changes as entries, and their size. A graph that does not exist keeps no records.
func (o *overlay) encode(keys keyspace, exists bool) (entries []entry, bytes int, err error) {
	entries = make([]entry, 0, len(o.values)+len(o.pages)+len(o.rows)+int(slots)+1)
	for key, value := range o.values {
		entries = append(entries, entry{[]byte(key), value})
	}
	for at, p := range o.pages {
		entries = append(entries, entry{keys.numbered(at.table, at.id), p.encode()})
	}
	for at, row := range o.rows {
		entries = append(entries, entry{keys.numbered(at.table, at.id), encodeRow(*row)})
	}
	for slot, record := range o.records {
		if record == nil {
			continue
		}
		var value []byte
		if exists {
			if value, err = msgpack.Marshal(record); err != nil {
				return nil, 0, err
			}
		}
		entries = append(entries, entry{keys.record(Slot(slot)), value})
	}
	for _, e := range entries {
		bytes += len(e.key) + len(e.value) + entryOverhead
	}
	return entries, bytes, nil
}

// sync makes commits durable on a lent handle that does not sync by itself.
func (s *Store) sync() error {
	if s.options.NoSync || s.options.Badger == nil {
		return nil
	}
	if options := s.db.Opts(); options.SyncWrites || options.InMemory {
		return nil
	}
	return s.db.Sync()
}
