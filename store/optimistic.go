package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// A draft is a long transaction that runs without the turn. It is a fork of the graph: a snapshot, with
// values of its own on top. Other transactions commit meanwhile, and the draft catches up with them in rounds
// (follow.go), so that it always stands for "those transactions, and then this one". It keeps its own summaries
// and rows, and gives every other key that they wrote the snapshot's value again. So at the end of a round
// its values, laid over the graph's last commit, are exactly the fork.
//
// Those values go into a journal without a seal as they arise. The last round is short, and holds the turn. It
// ends by sealing the journal, which is the draft's commit and makes its values the backlog (commit.Journal).

// An Aside is a long transaction that [Graph.WriteAside] runs while others go on. It may add and change
// nodes and edges, but not remove them, and what it does to each may depend on that one alone.
type OptimisticTx struct {
	// Change makes the transaction. It may be called again, from the start.
	Change func(*Writer) error
	// Redo makes again the parts that others have overwritten. The writer has their changes, which led to now.
	Redo func(w *Writer, now *View, parts Conflicts) error
	// Maintains is a record that Change and Redo keep up to date. If others change any other record of
	// the layers above, the transaction starts again.
	Maintains Slot
	// Began and Ending run while no other transaction does: before each Change, and before the commit.
	Began, Ending func()
}

const (
	// lastRoundKeys is how many keys others may have written for the last round to start: those of some tens of edges.
	lastRoundKeys = 256
	// mostRounds is never reached while each round halves what is left.
	maxRounds = 24
	// mostDrafts is how often a transaction starts again before it takes the turn throughout.
	maxAttempts = 3
)

// errOvertaken ends a draft after a commit that it cannot follow, such as one of a new model or edge type.
var errRestart = errors.New("the draft was overtaken")

type attempt struct {
	graph *Graph
	work  OptimisticTx
	base  *View // the snapshot
	seen  *View // the last commit that it has caught up with

	writer  *Writer
	cache   *cache
	values  commit.Layers // a set for each round
	journal *commit.Reservation
	written []codec.Ref // for the trail

	missed []missedCommit // since seen; a commit adds to it, and the draft reads it while none is open
}

type missedCommit struct {
	values *commit.Values
	pairs  [][2]uint32
}

// WriteAside is Write for a long transaction, which holds others up only for a moment. It counts as
// later than all that commit while it runs. Those of one graph run one at a time.
func (g *Graph) WriteOptimistic(ctx context.Context, work OptimisticTx) error {
	if err := g.optimisticLock.Lock(ctx); err != nil {
		return err
	}
	defer g.optimisticLock.Unlock()
	for range maxAttempts {
		d := &attempt{graph: g, work: work, writer: newWriter(g), journal: g.journal.Reserve()}
		if err := d.run(ctx); !errors.Is(err, errRestart) {
			return err
		}
	}
	return g.Write(ctx, func(w *Writer) error {
		work.Began()
		defer work.Ending()
		return work.Change(w)
	})
}

// settled runs f under the turn, with everything committed.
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

func (d *attempt) run(ctx context.Context) error {
	g := d.graph
	defer d.close()
	err := g.withAllCommitted(ctx, func() (err error) {
		d.base, err = g.View()
		if err == nil {
			d.seen, d.cache = d.base.Fork(), d.base.cache
			g.attempt.Store(d)
			d.work.Began()
		}
		return err
	})
	if err == nil {
		err = d.step(d.work.Change, nil)
	}
	for round, last, done := 0, 0, false; err == nil && !done; round++ {
		if err = d.journal.Save(ctx, d.values); err != nil {
			break
		}
		var now *View
		var missed []missedCommit
		err = g.withAllCommitted(ctx, func() (err error) {
			now, err = g.View()
			if err != nil {
				return err
			}
			missed, d.missed = d.missed, nil
			keys := 0
			for _, c := range missed {
				keys += len(c.values.Entries)
			}
			short := keys <= lastRoundKeys || len(missed) == 1
			done = short && d.journal.Held() || round > 0 && keys >= last && !short || round == maxRounds
			if !done {
				last = keys
				return nil
			}
			if err := d.catchUp(now, missed); err != nil {
				return err
			}
			return d.commit(ctx)
		})
		if err == nil && !done {
			err = d.catchUp(now, missed)
		}
	}
	if err == nil && g.store.options.Badger != nil { // an application may close its handle as soon as this returns
		_ = g.journal.AwaitApplied(context.Background()) // it is stored either way
	}
	return err
}

func (d *attempt) close() {
	d.graph.attempt.Store(nil)
	d.journal.Close()
	if d.base != nil {
		d.base.Close()
		d.seen.Close()
	}
}

// step runs change on the fork. Any key of missed that the fork has left alone gets the snapshot's value.
func (d *attempt) step(change func(*Writer) error, missed *commit.Values) error {
	g := d.graph
	changes, err := d.writer.dryRun(d.base.snapshot.With(d.values), d.cache, change)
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
		if _, own := d.values.Find(key); own {
			continue
		}
		if _, own := values.Find(key, commit.Hash(key)); !own {
			var value []byte
			d.base.get(key, func(stored []byte) error { value = append([]byte{}, stored...); return nil })
			values.Put(key, value)
		}
	}
	d.values = append(d.values, values)
	d.written = append(d.written, writtenRefs(g.keys, values.Entries)...)
	d.cache = d.cache.after(changes, g.keys, d.base.Head().TableGroups)
	return d.base.err
}

// catchUp follows the commits that led to now, which it keeps or closes.
func (d *attempt) catchUp(now *View, missed []missedCommit) error {
	before := d.seen
	defer before.Close()
	d.seen = now
	if len(missed) == 0 {
		return nil
	}
	var values commit.Values
	var pairs [][2]uint32
	for _, c := range missed {
		values.PutAll(c.values)
		pairs = append(pairs, c.pairs...)
	}
	err := d.step(func(w *Writer) error {
		w.minNew = now.Head().Order + minGap + gapFactor*(now.Head().Order-min(d.base.Head().Order, now.Head().Order))
		reached := w.Types().Now()
		conflicts, err := w.follow(before, now, &values, pairs, d.work.Maintains)
		if err != nil {
			return err
		}
		return w.asOf(now.Types(), reached, func() error { return d.work.Redo(w, now, conflicts) })
	}, &values)
	return cmp.Or(before.err, now.err, err)
}

// commit seals the journal. The caller holds the turn, and the draft has missed nothing.
func (d *attempt) commit(ctx context.Context) error {
	g := d.graph
	_, bytes := d.values.Size()
	if err := cmp.Or(d.journal.Save(ctx, d.values), g.store.db.Disk.RoomFor(bytes), ctx.Err()); err != nil {
		return err
	}
	d.work.Ending()
	return g.snapshots.Publish(func() error { return d.journal.Seal(d.values) }, func() *cache {
		g.writer.clearCache()
		d.cache.commit = d.seen.cache.commit + 1
		g.changeLog.Add(d.cache.commit, func() []codec.Ref { return d.written })
		return d.cache
	})
}

// rehearse runs change on a snapshot without the turn, and returns what it would commit.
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

// Revise runs change on a view of the graph, without the turn, and writes what it does to the tables of this
// stage and of any other that is open. It must change no others, and what it does to records is discarded.
// The view must come from a WriteAlone that began after the stages were last flushed.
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
		return errors.New("a revision of a stage has changed a live space")
	}
	for _, e := range values.Entries {
		s.put(e.Key, e.Value)
	}
	return cmp.Or(v.err, s.Flush())
}
