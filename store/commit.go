package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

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
	memory slab // of the encoded lists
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
	b.values.grow(len(changes.values.entries) + len(lists))
	b.values.putAll(&changes.values)
	maps.Copy(b.pages, changes.pages)
	maps.Copy(b.rows, changes.rows)
	for _, l := range lists {
		l.flush(&b.values, &b.memory)
	}
	for slot, record := range changes.records {
		if record != nil {
			b.records[slot] = record
		}
	}
	b.pairs, b.newSpaces = append(b.pairs, changes.pairs...), append(b.newSpaces, changes.newSpaces...)
	b.dropped, b.freeing = b.dropped || changes.dropped, b.freeing || changes.freeing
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
	values, err := b.encode(g.keys, head.Exists())
	if err != nil || len(values.entries) == 0 {
		return err
	}
	room := s.disk.roomFor
	if b.freeing {
		room = s.disk.roomToDrop
	}
	if err := room(values.bytes); err != nil {
		return err
	}
	inPlace := b.freeing || !head.Exists() || !before.Head().Exists() // Store.Graphs and a purge look only there
	err = g.publish(before.cache, func() error { return g.commitValues(values, inPlace) })
	if err != nil {
		return err
	}
	if d := g.draft.Load(); d != nil {
		d.missed = append(d.missed, missedCommit{values, b.pairs})
	}
	g.trail.add(before.cache.commit+1, func() []ref { return g.keys.numberedAmong(values.entries) })
	g.endCommit(before.cache.after(&b.overlay, g.keys, head.Spaces))
	return nil
}

// publish holds readers on the last commit, whose cache this is, and makes the next one durable. If it
// succeeds the caller ends the commit.
func (g *Graph) publish(last *cache, commit func() error) error {
	s := g.store
	g.beginCommit()
	began := time.Now()
	s.lastCommit.Store(&began)
	err := commit()
	if errors.As(err, new(unwritten)) {
		g.endCommit(last)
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
	return nil
}

// encode returns all changes by key. A graph that does not exist keeps no records.
func (o *overlay) encode(keys keyspace, exists bool) (*valueSet, error) {
	values := o.values.clone(len(o.pages) + len(o.rows) + int(slots) + 1)
	for at, p := range o.pages {
		values.put(keys.numbered(at.table, at.id), p.encode())
	}
	for at, row := range o.rows {
		values.put(keys.numbered(at.table, at.id), encodeRow(*row))
	}
	for slot, record := range o.records {
		if record == nil {
			continue
		}
		var value []byte
		if exists {
			var err error
			if value, err = msgpack.Marshal(record); err != nil {
				return nil, err
			}
		}
		values.put(keys.record(Slot(slot)), value)
	}
	return values, nil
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
