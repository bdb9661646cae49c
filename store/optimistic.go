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
// Those values are written to an unsealed journal as they arise. The last round is short, and holds the write lock. It
// ends by sealing the journal, which is the commit (see commit.Journal).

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
	values  commit.Layers // one set per round
	journal *commit.Reservation
	written []codec.Ref // for the change log
	edges   []edgeEvent // for the edge log: the fork's, less those of the commits that it has copied

	missed []missedCommit // since seen; each commit appends, and the attempt reads while no batch is open
}

type missedCommit struct {
	values *commit.Values
	pairs  [][2]uint32
	edges  []edgeEvent
}

// WriteOptimistic is Write for a long transaction. It blocks other writers only for a moment, and counts as later than
// all that commit while it runs. A graph runs one such transaction at a time.
func (g *Graph) WriteOptimistic(ctx context.Context, work OptimisticTx) error {
	if err := g.optimisticLock.Lock(ctx); err != nil {
		return err
	}
	defer g.optimisticLock.Unlock()
	for range maxAttempts {
		a := &attempt{graph: g, work: work, writer: newWriter(g), journal: g.journal.Reserve()}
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
		err = a.step(a.work.Change, nil)
	}
	for round, last, done := 0, 0, false; err == nil && !done; round++ {
		if err = a.journal.Save(ctx, a.values); err != nil {
			break
		}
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
				keys += len(c.values.Entries)
			}
			short := keys <= lastRoundKeys || len(missed) == 1
			done = short && a.journal.Held() || round > 0 && keys >= last && !short || round == maxRounds
			if !done {
				last = keys
				return nil
			}
			if err := a.catchUp(now, missed); err != nil {
				return err
			}
			return a.commit(ctx)
		})
		if err == nil && !done {
			err = a.catchUp(now, missed)
		}
	}
	if err == nil && g.store.options.Badger != nil { // an application may close its handle as soon as this returns
		_ = g.journal.AwaitApplied(context.Background()) // it is stored either way
	}
	return err
}

func (a *attempt) close() {
	a.graph.attempt.Store(nil)
	a.journal.Close()
	if a.base != nil {
		a.base.Close()
		a.seen.Close()
	}
}

// step runs change on the fork. Each key of missed that the fork has not set gets the snapshot's value.
func (a *attempt) step(change func(*Writer) error, missed *commit.Values) error {
	g := a.graph
	changes, err := a.writer.dryRun(a.base.snapshot.With(a.values), a.cache, change)
	if err != nil {
		return err
	}
	if len(changes.newGroups) > 0 || changes.dropped {
		return errRestart
	}
	values, err := changes.encode(g.keys, true)
	if err != nil {
		return err
	}
	for i := 0; missed != nil && i < len(missed.Entries); i++ {
		key := missed.Entries[i].Key
		if _, own := a.values.Find(key); own {
			continue
		}
		if _, own := values.Find(key, commit.Hash(key)); !own {
			var value []byte
			a.base.get(key, func(stored []byte) error { value = append([]byte{}, stored...); return nil })
			values.Put(key, value)
		}
	}
	a.values = append(a.values, values)
	a.edges = append(a.edges, changes.edges...)
	a.written = append(a.written, writtenRefs(g.keys, values.Entries)...)
	a.cache = a.cache.after(changes, g.keys, a.base.Head().TableGroups)
	return a.base.err
}

// catchUp follows the commits that led to now. It takes over the view now, and closes it later.
func (a *attempt) catchUp(now *View, missed []missedCommit) error {
	before := a.seen
	defer before.Close()
	a.seen = now
	if len(missed) == 0 {
		return nil
	}
	var values commit.Values
	var pairs [][2]uint32
	for _, c := range missed {
		values.PutAll(c.values)
		pairs, a.edges = append(pairs, c.pairs...), undone(a.edges, c.edges)
	}
	err := a.step(func(w *Writer) error {
		w.minNew = now.Head().Order + minGap + gapFactor*(now.Head().Order-min(a.base.Head().Order, now.Head().Order))
		reached := w.Types().Now()
		conflicts, err := w.follow(before, now, &values, pairs, a.work.Maintains)
		if err != nil {
			return err
		}
		return w.asOf(now.Types(), reached, func() error { return a.work.Redo(w, now, conflicts) })
	}, &values)
	return cmp.Or(before.err, now.err, err)
}

// commit seals the journal. The caller holds the write lock, and the attempt has missed no commit.
func (a *attempt) commit(ctx context.Context) error {
	g := a.graph
	_, bytes := a.values.Size()
	if err := cmp.Or(a.journal.Save(ctx, a.values), g.store.db.Disk.RoomFor(bytes), ctx.Err()); err != nil {
		return err
	}
	a.work.Ending()
	return g.snapshots.Publish(func() error { return a.journal.Seal(a.values) }, func() *cache {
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
	w.batch.merge(&w.current, w.dirtyLists)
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
	values, err := changes.encode(s.keys, true)
	if err != nil {
		return err
	}
	live := v.Head().TableGroups
	if slices.ContainsFunc(values.Entries, func(e codec.Entry) bool { return slices.Contains(live, s.keys.GroupOf(e.Key)) }) {
		return errors.New("a revision of a staging area has changed a live table group")
	}
	for _, e := range values.Entries {
		s.put(e.Key, e.Value)
	}
	return cmp.Or(v.err, s.Flush())
}
