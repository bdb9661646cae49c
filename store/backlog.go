package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// Badger takes a few large values far sooner than many small ones. So a commit of many keys is
// acknowledged once it is in the graph's journal (journal.go), and a goroutine puts its values in place
// afterwards: in order, once for all the commits that have gathered, while the next transaction runs.
// Until then they are the backlog, which each lease lays over its snapshot.
//
// An opening after a crash applies a sealed journal to whatever is in place. That is right because of
// three rules. While the journal is sealed every commit joins it, however small. Parts are deleted oldest
// first, and only once their values are in place. And parts that take several Badger transactions are
// written only while there is no seal.

const (
	// deferredKeys is the size from which a commit goes through the journal. Below it the sync costs more than the keys.
	deferredKeys = 256
	// lingerTime is how long commits gather before they are put in place, unless somebody waits for that.
	lingerTime = 100 * time.Millisecond
	// Commits wait while this much has gathered, which bounds the memory and the sets that a read searches.
	mostGatheredKeys, mostGatheredBytes = 64 << 10, 16 << 20
)

// A backlog is the state of a graph's journal.
type backlog struct {
	mu          sync.Mutex // guards the rest and the journal's keys, and is held through each commit
	moved       sync.Cond  // on mu: values have been put in place, or never will be
	sealed      bool       // and so a goroutine is at work, unless it has failed
	failed      error
	doubtful    bool   // a commit that failed may have left a seal
	first, next uint32 // the parts that may be stored,
	counted     bool   // once those of any earlier Graph of this name have been looked for
	values      layers // those of the sealed journal; changing them takes Graph.mu too
	taken       int    // how many of those sets the goroutine is writing
	passes      int    // how often it has finished that
	holder      *draft // that wants the journal for itself, and owns the parts if there is no seal

	hurry chan struct{} // ends the goroutine's lingering
}

func (j *backlog) init() { j.moved.L, j.hurry = &j.mu, make(chan struct{}, 1) }

func (j *backlog) hasten() {
	select {
	case j.hurry <- struct{}{}:
	default:
	}
}

// await lets go of mu until done reports true, the goroutine has failed or ctx ends.
func (j *backlog) await(ctx context.Context, done func() bool) error {
	if done() {
		return nil
	}
	defer context.AfterFunc(ctx, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.moved.Broadcast()
	})()
	for !done() {
		if err := cmp.Or(j.failed, ctx.Err()); err != nil {
			return err
		}
		j.hasten()
		j.moved.Wait()
	}
	return nil
}

func (j *backlog) unsealed() bool { return !j.sealed }

// full reports whether the commits that have gathered are this share of the most that may.
func (j *backlog) full(share float64) bool {
	keys, bytes := j.values[j.taken:].size()
	return float64(keys) >= share*mostGatheredKeys || float64(bytes) >= share*mostGatheredBytes
}

// awaitBacklog returns once every commit so far is in place.
func (g *Graph) awaitBacklog(ctx context.Context) error {
	j := &g.backlog
	j.mu.Lock()
	defer j.mu.Unlock()
	enough := j.passes + 2 // the present pass may have missed some
	return j.await(ctx, func() bool { return !j.sealed || j.passes >= enough })
}

// commitValues stores a commit. With inPlace it leaves no backlog.
func (g *Graph) commitValues(values *valueSet, inPlace bool) error {
	s, j, ctx := g.store, &g.backlog, context.Background()
	j.mu.Lock()
	defer j.mu.Unlock()
	large, lent := len(values.entries) >= deferredKeys, s.options.Badger != nil
	direct := !large || inPlace || lent || j.holder != nil
	ready := func() bool { return !j.full(1) }
	if inPlace || large && j.holder != nil {
		ready = j.unsealed
	}
	if err := j.await(ctx, ready); err != nil {
		return unwritten{err}
	}
	var parts [][]byte
	var err error
	if direct && !j.sealed {
		err = s.commitStamped(values.entries)
	} else {
		parts = encodeParts(values.entries)
		err = g.joinJournal(parts, layers{values})
	}
	if !errors.Is(err, badger.ErrTxnTooBig) {
		return err
	}
	if parts == nil {
		parts = encodeParts(values.entries)
	}
	if err := g.startJournal(parts, layers{values}); err != nil {
		return err
	}
	if inPlace || lent { // an application may close its handle as soon as a write has returned
		return j.await(ctx, j.unsealed)
	}
	return nil
}

// joinJournal adds the last parts of a commit to the journal, and seals that, in one Badger transaction.
// The caller holds the backlog's lock, as for all that follows.
func (g *Graph) joinJournal(parts [][]byte, values layers) error {
	if j := &g.backlog; !j.sealed {
		if err := g.clearJournal(); err != nil {
			return unwritten{err}
		}
	}
	return g.sealJournal(parts, values)
}

// startJournal is joinJournal for parts that are too many for one Badger transaction.
func (g *Graph) startJournal(parts [][]byte, values layers) error {
	j := &g.backlog
	err := j.await(context.Background(), j.unsealed)
	if err == nil {
		err = g.clearJournal()
	}
	if err == nil {
		err = g.writeParts(parts)
	}
	if err != nil {
		return unwritten{err}
	}
	defer j.hasten() // another such commit would have to wait
	return g.sealJournal(nil, values)
}

// clearJournal deletes the parts of a journal without a seal, and takes it from any draft.
func (g *Graph) clearJournal() error {
	j := &g.backlog
	if j.holder = nil; j.doubtful {
		return errors.New("a commit stopped halfway, and reopening the database will settle it")
	}
	ctx, cancel := context.WithTimeout(context.Background(), blockedPatience)
	defer cancel()
	out := stream{store: g.store, ctx: ctx}
	if !j.counted {
		out.err = g.store.deleteJournal(ctx, g.name)
	}
	g.deleteParts(&out, j.first, j.next)
	if err := out.flush(); err != nil {
		return err
	}
	j.first, j.next, j.counted = 0, 0, true
	return nil
}

func (g *Graph) deleteParts(out *stream, first, end uint32) {
	for part := first; part < end; part++ {
		out.put(journalPartKey(g.name, part), nil)
	}
}

// writeParts adds to a journal without a seal.
func (g *Graph) writeParts(parts [][]byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), blockedPatience)
	defer cancel()
	j, out := &g.backlog, stream{store: g.store, ctx: ctx, room: g.store.disk.roomFor, urgent: true}
	for _, part := range parts {
		out.put(journalPartKey(g.name, j.next), part)
		j.next++
	}
	return out.flush()
}

// sealJournal commits values, of which the journal lacks only these parts, and makes them part of the backlog.
func (g *Graph) sealJournal(parts [][]byte, values layers) error {
	s, j := g.store, &g.backlog
	entries, bytes := make([]entry, 0, len(parts)+2), entryOverhead
	for i, part := range parts {
		entries, bytes = append(entries, entry{journalPartKey(g.name, j.next+uint32(i)), part}), bytes+len(part)
	}
	if !j.sealed {
		entries = append(entries, entry{journalKey(g.name), []byte{1}})
	}
	if err := s.disk.roomFor(bytes); err != nil {
		return unwritten{err}
	}
	if err := s.commitStamped(entries); err != nil {
		j.doubtful = j.doubtful || !errors.As(err, new(unwritten))
		return err
	}
	j.next += uint32(len(parts))
	all := j.values
	for _, set := range values {
		all = all.with(set, j.taken)
	}
	if g.setBacklog(all); j.full(0.5) {
		j.hasten()
	}
	if !j.sealed {
		j.sealed = true
		go g.workOff()
	}
	return nil
}

func (g *Graph) setBacklog(values layers) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.backlog.values = values
}

// workOff puts the backlog in place until there is none. If it fails, readers keep the backlog.
func (g *Graph) workOff() {
	j := &g.backlog
	for more := true; more; {
		select {
		case <-j.hurry:
		case <-time.After(lingerTime):
		}
		var err error
		if more, err = g.pass(); err != nil {
			if refused := (unwritten{}); errors.As(err, &refused) {
				err = refused.error // the journal is written
			}
			g.store.options.Logger.Error("could not put a journal's values in place", "graph", g.name, "error", err)
			_ = g.fail(err) // for later writes to report
			j.mu.Lock()
			j.failed = err
			j.moved.Broadcast()
			j.mu.Unlock()
			return
		}
	}
}

// pass puts in place what has gathered. If little has come since, it does that too while commits wait, and ends the journal.
// It cannot give up, so it outwaits blocked writes.
func (g *Graph) pass() (more bool, err error) {
	j, out := &g.backlog, stream{store: g.store, ctx: context.Background()}
	j.mu.Lock()
	values, first, end := j.values, j.first, j.next
	j.taken = len(values)
	j.moved.Broadcast()
	j.mu.Unlock()

	g.putInPlace(&out, values, first, end)
	if err := out.flush(); err != nil {
		return false, err
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.moved.Broadcast()
	g.setBacklog(slices.Clone(j.values[j.taken:]))
	j.first, j.taken, j.passes = end, 0, j.passes+1
	if keys, _ := j.values.size(); keys >= deferredKeys {
		if keys, _ := values.size(); keys < int(end-first)*deferredKeys {
			j.hasten() // these are small commits, which are better off without a journal
		}
		return true, nil
	}
	g.putInPlace(&out, j.values, j.first, j.next)
	out.put(journalKey(g.name), nil)
	if err := out.flush(); err != nil {
		return false, err
	}
	g.setBacklog(nil)
	j.sealed, j.first, j.next = false, 0, 0
	return false, nil
}

// putInPlace writes values and then deletes the parts that held them. Keys go nearly in order, which Badger takes fastest.
func (g *Graph) putInPlace(out *stream, values layers, first, end uint32) {
	type ranked struct {
		rank  uint64 // the end of the space's number, the letter, and four bytes more
		place int
	}
	entries := values.flat().entries
	order := make([]ranked, len(entries))
	for i, e := range entries {
		var start [8]byte
		copy(start[:], e.key[len(g.keys)+1:])
		order[i] = ranked{binary.BigEndian.Uint64(start[:]), i}
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	for _, o := range order {
		out.put(entries[o.place].key, entries[o.place].value)
	}
	g.deleteParts(out, first, end)
}
