package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// A draft is a long transaction that runs without the turn. It is a fork of the graph: a snapshot, with
// values of its own on top. Other transactions commit meanwhile, and the draft catches up with them in rounds
// (follow.go), so that it always stands for "those transactions, and then this one". It keeps its own summaries
// and rows, and gives every other key that they wrote the snapshot's value again. So at the end of a round
// its values, laid over the graph's last commit, are exactly the fork.
//
// Those values go into a journal without a seal as they arise. The last round is short, and holds the turn. It
// ends by sealing the journal, which is the draft's commit and makes its values the backlog (backlog.go).

// An Aside is a long transaction that [Graph.WriteAside] runs while others go on. It may add and change
// nodes and edges, but not remove them, and what it does to each may depend on that one alone.
type Aside struct {
	// Change makes the transaction. It may be called again, from the start.
	Change func(*Writer) error
	// Redo makes again the parts that others have overwritten. The writer has their changes, which led to now.
	Redo func(w *Writer, now *View, parts Overlap) error
	// Began and Ending run while no other transaction does: before each Change, and before the commit.
	Began, Ending func()
}

const (
	// lastRoundKeys is how many keys others may have written for the last round to start: those of some tens of edges.
	lastRoundKeys = 256
	// mostRounds is never reached while each round halves what is left.
	mostRounds = 24
	// mostDrafts is how often a transaction starts again before it takes the turn throughout.
	mostDrafts = 3
)

// errOvertaken ends a draft after a commit that it cannot follow, such as one of a new model or edge type.
var errOvertaken = errors.New("the draft was overtaken")

type draft struct {
	graph *Graph
	work  Aside
	base  *View // the snapshot
	seen  *View // the last commit that it has caught up with

	writer  *Writer
	cache   *cache
	values  layers // a set for each round
	saved   int    // how many of those are in the journal, if the draft still holds that
	written []ref  // for the trail

	missed []missedCommit // since seen; a commit adds to it, and the draft reads it while none is open
}

type missedCommit struct {
	values *valueSet
	pairs  [][2]uint32
}

// WriteAside is Write for a long transaction, which holds others up only for a moment. It counts as
// later than all that commit while it runs. Those of one graph run one at a time.
func (g *Graph) WriteAside(ctx context.Context, work Aside) error {
	select {
	case g.drafting <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-g.drafting }()
	for range mostDrafts {
		d := &draft{graph: g, work: work, writer: newWriter(g)}
		if err := d.run(ctx); !errors.Is(err, errOvertaken) {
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
func (g *Graph) settled(ctx context.Context, f func() error) error {
	if err := g.takeTurn(ctx); err != nil {
		return err
	}
	defer func() { <-g.turn }()
	g.commit(g.open.Load())
	if err := g.writable(); err != nil {
		return err
	}
	return f()
}

func (d *draft) run(ctx context.Context) error {
	g := d.graph
	defer d.close()
	err := g.settled(ctx, func() (err error) {
		if d.base, err = g.View(); err == nil {
			d.seen, d.cache = d.base.Fork(), d.base.cache
			g.draft.Store(d)
			d.work.Began()
		}
		return err
	})
	if err == nil {
		err = d.step(d.work.Change, nil)
	}
	for round, last, done := 0, 0, false; err == nil && !done; round++ {
		if err = d.save(ctx); err != nil {
			break
		}
		var now *View
		var missed []missedCommit
		err = g.settled(ctx, func() (err error) {
			if now, err = g.View(); err != nil {
				return err
			}
			missed, d.missed = d.missed, nil
			keys := 0
			for _, commit := range missed {
				keys += len(commit.values.entries)
			}
			short := keys <= lastRoundKeys || len(missed) == 1
			if done = short && d.holdsJournal() || round > 0 && keys >= last && !short || round == mostRounds; !done {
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
		_ = g.awaitBacklog(context.Background()) // it is stored either way
	}
	return err
}

func (d *draft) close() {
	g, j := d.graph, &d.graph.backlog
	g.draft.Store(nil)
	j.mu.Lock()
	if j.holder == d {
		if j.holder = nil; !j.sealed {
			_ = g.clearJournal() // or else the next journal does, or the next opening
		}
	}
	j.mu.Unlock()
	if d.base != nil {
		d.base.Close()
		d.seen.Close()
	}
}

// step runs change on the fork. Any key of missed that the fork has left alone gets the snapshot's value.
func (d *draft) step(change func(*Writer) error, missed *valueSet) error {
	g, under := d.graph, d.base.lease
	fork := &lease{store: g.store, txn: under.txn, backlog: slices.Concat(under.backlog, d.values)}
	fork.users.Store(1) // so that it never ends the snapshot
	changes, err := d.writer.rehearse(fork, d.cache, change)
	if err != nil {
		return err
	}
	if len(changes.newSpaces) > 0 || changes.dropped {
		return errOvertaken
	}
	values, err := changes.encode(g.keys, true)
	if err != nil {
		return err
	}
	for i := 0; missed != nil && i < len(missed.entries); i++ {
		key := missed.entries[i].key
		if _, own := d.values.find(key); own {
			continue
		}
		if _, own := values.find(key, hashKey(key)); !own {
			var value []byte
			d.base.get(key, func(stored []byte) error { value = append([]byte{}, stored...); return nil })
			values.put(key, value)
		}
	}
	d.values = append(d.values, values)
	d.written = append(d.written, g.keys.numberedAmong(values.entries)...)
	d.cache = d.cache.after(changes, g.keys, d.base.Head().Spaces)
	return d.base.err
}

// catchUp follows the commits that led to now, which it keeps or closes.
func (d *draft) catchUp(now *View, missed []missedCommit) error {
	before := d.seen
	defer before.Close()
	if d.seen = now; len(missed) == 0 {
		return nil
	}
	var values valueSet
	var pairs [][2]uint32
	for _, commit := range missed {
		values.putAll(commit.values)
		pairs = append(pairs, commit.pairs...)
	}
	err := d.step(func(w *Writer) error {
		w.leastNew = now.Head().Order + leastGap + gapFactor*(now.Head().Order-min(d.base.Head().Order, now.Head().Order))
		overlap, err := w.follow(before, now, &values, pairs)
		if err != nil {
			return err
		}
		return d.work.Redo(w, now, overlap)
	}, &values)
	return cmp.Or(before.err, now.err, err)
}

func (d *draft) holdsJournal() bool {
	j := &d.graph.backlog
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.holder == d
}

// save writes what the journal lacks. It stops without an error if a commit takes the journal away.
func (d *draft) save(ctx context.Context) error {
	const partsAtOnce = politeBytes / journalPartBytes
	g, j := d.graph, &d.graph.backlog
	holding := func(f func() error) error {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.holder != d {
			return nil
		}
		return f()
	}
	if err := d.claimJournal(ctx); err != nil {
		return err
	}
	for ; d.saved < len(d.values); d.saved++ {
		for parts := range slices.Chunk(encodeParts(d.values[d.saved].entries), partsAtOnce) {
			if err := cmp.Or(ctx.Err(), holding(func() error { return g.writeParts(parts) })); err != nil {
				return err
			}
		}
	}
	return nil
}

// claimJournal waits for the backlog to go, and keeps others from starting a new one unless they must.
func (d *draft) claimJournal(ctx context.Context) error {
	g, j := d.graph, &d.graph.backlog
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.holder == d {
		return nil
	}
	j.holder, d.saved = d, 0
	if err := j.await(ctx, func() bool { return !j.sealed || j.holder != d }); err != nil || j.holder != d {
		return err
	}
	err := g.clearJournal()
	j.holder = d
	return err
}

// commit seals the journal. The caller holds the turn, and the draft has missed nothing.
func (d *draft) commit(ctx context.Context) error {
	g, j := d.graph, &d.graph.backlog
	_, bytes := d.values.size()
	if err := cmp.Or(d.save(ctx), g.store.disk.roomFor(bytes), ctx.Err()); err != nil {
		return err
	}
	d.work.Ending()
	err := g.publish(d.seen.cache, func() error {
		j.mu.Lock()
		defer j.mu.Unlock()
		err := g.sealJournal(nil, d.values)
		if err == nil {
			j.holder = nil
			j.hasten()
		}
		return err
	})
	if err == nil {
		g.writer.forget()
		d.cache.commit = d.seen.cache.commit + 1
		g.trail.add(d.cache.commit, func() []ref { return d.written })
		g.endCommit(d.cache)
	}
	return err
}

// rehearse runs change on a snapshot without the turn, and returns what it would commit.
func (w *Writer) rehearse(snapshot *lease, cache *cache, change func(*Writer) error) (*overlay, error) {
	snapshot.users.Add(1)
	w.lease, w.cache, w.batch = snapshot, cache, newBatch()
	defer w.end()
	defer w.settleSpaces()
	if err := w.apply(change); err != nil {
		return nil, err
	}
	w.batch.merge(&w.current, w.dirtyLists)
	return &w.batch.overlay, nil
}

// Revise runs change on a view of the graph, without the turn, and writes what it does to the tables of this
// stage and of any other that is open. It must change no others, and what it does to records is discarded.
// The view must come from a WriteAlone that began after the stages were last flushed.
func (s *Stage) Revise(v *View, change func(*Writer) error) error {
	changes, err := newWriter(s.graph).rehearse(v.lease, &cache{}, change)
	if err != nil {
		return err
	}
	changes.records = [slots]any{}
	values, err := changes.encode(s.keys, true)
	if err != nil {
		return err
	}
	live := v.Head().Spaces
	if slices.ContainsFunc(values.entries, func(e entry) bool { return slices.Contains(live, s.keys.spaceOf(e.key)) }) {
		return errors.New("a revision of a stage has changed a live space")
	}
	for _, e := range values.entries {
		s.put(e.key, e.value)
	}
	return cmp.Or(v.err, s.Flush())
}
