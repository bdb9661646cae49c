package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// An optimistic transaction is a long one that runs without the write lock. It works on a fork of the graph: a
// snapshot with its own values on top. Other transactions commit meanwhile, and it catches up with them in rounds
// (catchup.go). So the fork always equals "those transactions, and then this one".
//
// It maintains the tables of the layers above itself. Any other key that the other commits wrote gets the snapshot's
// value back. So at the end of a round, its values on top of the graph's last commit are exactly the fork.
//
// Those values are written to the journal as they arise. The last round is short, and holds the write lock. It ends
// with the record that makes them count, which is the commit (see commit.Reservation).

// An OptimisticTx is a long transaction for [Graph.WriteOptimistic]. It may add and change nodes and edges, but not
// remove them. What it does to a node or an edge may depend only on that node or edge.
type OptimisticTx struct {
	// Change makes the transaction. It may be called again, from the start.
	Change func(*Writer) error
	// Redo repeats the parts that other commits have overwritten. The writer has their changes, and now is the last of
	// them.
	Redo func(w *Writer, now *View, parts Conflicts) error
	// Maintains is a record that Change and Redo keep up to date. If others change any other record of
	// the layers above, the transaction starts again.
	Maintains Slot
	// Began and Ending run while no other transaction does: before each Change, and before the commit.
	Began, Ending func()
}

const (
	// The last round starts once other commits have written at most lastRoundKeys keys: those of some tens of edges.
	lastRoundKeys = 256
	// maxRounds is never reached while each round halves what is left.
	maxRounds = 24
	// After maxAttempts, the transaction runs under the write lock from start to end.
	maxAttempts = 3
)

// errRestart ends an attempt after a commit that it cannot follow, such as one that adds a table group or an edge
// type.
var errRestart = errors.New("the optimistic transaction must start again")

// An attempt is one run of an optimistic transaction.
type attempt struct {
	graph *Graph
	work  OptimisticTx
	base  *View // the snapshot
	seen  *View // the last commit that it has caught up with

	writer  *Writer
	cache   *cache
	values  *commit.Reservation
	written []codec.Ref // for the change log
	edges   []edgeEvent // for the edge log: the fork's, less those of the commits that it has copied

	missed []missedCommit // since seen; each commit appends, and the attempt reads while no batch is open
}

type missedCommit struct {
	entries []codec.Entry
	pairs   [][2]uint32
	edges   []edgeEvent
}

// WriteOptimistic is Write for a long transaction. It blocks other writers only for a moment, and counts as later than
// all that commit while it runs. A graph runs one such transaction at a time.
func (g *Graph) WriteOptimistic(ctx context.Context, work OptimisticTx) error {
	if err := g.optimisticLock.Lock(ctx); err != nil {
		return err
	}
	defer g.optimisticLock.Unlock()
	for range maxAttempts {
		a := &attempt{graph: g, work: work, writer: newWriter(g), values: g.journal.Reserve()}
		if err := a.run(ctx); !errors.Is(err, errRestart) {
			return err
		}
	}
	return g.Write(ctx, func(w *Writer) error {
		work.Began()
		defer work.Ending()
		return work.Change(w)
	})
}

// withAllCommitted runs f under the write lock, after committing the open batch.
func (g *Graph) withAllCommitted(ctx context.Context, f func() error) error {
	if err := g.commits.WriteLock.Lock(ctx); err != nil {
		return err
	}
	defer g.commits.WriteLock.Unlock()
	g.commits.Flush()
	if err := g.writable(); err != nil {
		return err
	}
	return f()
}

func (a *attempt) run(ctx context.Context) error {
	g := a.graph
	defer a.close()
	err := g.withAllCommitted(ctx, func() (err error) {
		a.base, err = g.View()
		if err == nil {
			a.seen, a.cache = a.base.Fork(), a.base.cache
			g.attempt.Store(a)
			a.work.Began()
		}
		return err
	})
	if err == nil {
		err = a.step(ctx, a.work.Change, nil)
	}
	for round, last, done := 0, 0, false; err == nil && !done; round++ {
		var now *View
		var missed []missedCommit
		err = g.withAllCommitted(ctx, func() (err error) {
			now, err = g.View()
			if err != nil {
				return err
			}
			missed, a.missed = a.missed, nil
			keys := 0
			for _, c := range missed {
				keys += len(c.entries)
			}
			short := keys <= lastRoundKeys || len(missed) == 1
			done = short || round > 0 && keys >= last || round == maxRounds
			if !done {
				last = keys
				return nil
			}
			if err := a.catchUp(ctx, now, missed); err != nil {
				return err
			}
			return a.commit(ctx)
		})
		if err == nil && !done {
			err = a.catchUp(ctx, now, missed)
		}
	}
	if err == nil && g.store.options.Badger != nil { // an application may close its handle as soon as this returns
		_ = g.journal.AwaitApplied(context.Background()) // it is stored either way
	}
	return err
}

func (a *attempt) close() {
	a.graph.attempt.Store(nil)
	a.values.Close()
	if a.base != nil {
		a.base.Close()
		a.seen.Close()
	}
}

// step runs change on the fork. Each key of missed that the fork has not set gets the snapshot's value.
func (a *attempt) step(ctx context.Context, change func(*Writer) error, missed []codec.Entry) error {
	g := a.graph
	changes, err := a.writer.dryRun(a.base.snapshot.With(a.values), a.cache, change)
	if err != nil {
		return err
	}
	if len(changes.newGroups) > 0 || changes.dropped {
		return errRestart
	}
	entries, err := changes.encode(g.keys, true)
	if err != nil {
		return err
	}
	if err := a.values.Save(ctx, entries); err != nil {
		return err
	}
	var restored []codec.Entry
	for _, e := range missed {
		if !a.values.Has(e.Key) {
			e.Value = nil
			a.base.get(e.Key, func(stored []byte) error { e.Value = append([]byte{}, stored...); return nil })
			restored = append(restored, e)
		}
	}
	a.edges = append(a.edges, changes.edges...)
	a.written = append(append(a.written, writtenRefs(g.keys, entries)...), writtenRefs(g.keys, restored)...)
	a.cache = a.cache.after(changes, g.keys, a.base.Head().TableGroups)
	return cmp.Or(a.base.err, a.values.Save(ctx, restored))
}

// catchUp follows the commits that led to now. It takes over the view now, and closes it later.
func (a *attempt) catchUp(ctx context.Context, now *View, missed []missedCommit) error {
	before := a.seen
	defer before.Close()
	a.seen = now
	if len(missed) == 0 {
		return nil
	}
	var values commit.Values
	var pairs [][2]uint32
	for _, c := range missed {
		values.PutAll(c.entries)
		pairs, a.edges = append(pairs, c.pairs...), undone(a.edges, c.edges)
	}
	err := a.step(ctx, func(w *Writer) error {
		w.minNew = now.Head().Order + minGap + gapFactor*(now.Head().Order-min(a.base.Head().Order, now.Head().Order))
		reached := w.Types().Now()
		conflicts, err := w.follow(before, now, &values, pairs, a.work.Maintains)
		if err != nil {
			return err
		}
		return w.asOf(now.Types(), reached, func() error { return a.work.Redo(w, now, conflicts) })
	}, values.Entries)
	return cmp.Or(before.err, now.err, err)
}

// commit ends the attempt. The caller holds the write lock, and the attempt has missed no commit.
func (a *attempt) commit(ctx context.Context) error {
	g := a.graph
	if err := ctx.Err(); err != nil {
		return err
	}
	a.work.Ending()
	return g.snapshots.Publish(a.values.Commit, func() *cache {
		g.writer.clearCache()
		a.cache.commit = a.seen.cache.commit + 1
		g.changeLog.Add(a.cache.commit, func() []codec.Ref { return a.written })
		g.edgeLog.Add(a.cache.commit, func() []edgeEvent { return a.edges })
		return a.cache
	})
}

// dryRun runs change on a snapshot without the write lock, and returns what it would commit.
func (w *Writer) dryRun(snapshot *commit.Snapshot, cache *cache, change func(*Writer) error) (*overlay, error) {
	w.snapshot, w.cache, w.batch = snapshot.Share(), cache, new(newBatch())
	defer w.end()
	defer w.abandonGroups()
	if err := w.apply(change); err != nil {
		return nil, err
	}
	w.batch.merge(&w.current)
	return &w.batch.overlay, nil
}

// Revise runs change on a view, without the write lock, and writes the result to the open staging areas. change may
// write only to their tables. Its changes to records are discarded.
// The view must come from a WriteAlone that began after the staging areas were last flushed.
func (s *StagingArea) Revise(v *View, change func(*Writer) error) error {
	changes, err := newWriter(s.graph).dryRun(v.snapshot, &cache{}, change)
	if err != nil {
		return err
	}
	changes.records = [slots]any{}
	entries, err := changes.encode(s.keys, true)
	if err != nil {
		return err
	}
	live := v.Head().TableGroups
	if slices.ContainsFunc(entries, func(e codec.Entry) bool { return slices.Contains(live, s.keys.GroupOf(e.Key)) }) {
		return errors.New("a revision of a staging area has changed a live table group")
	}
	for _, e := range entries {
		s.put(e.Key, e.Value)
	}
	return cmp.Or(v.err, s.Flush())
}
