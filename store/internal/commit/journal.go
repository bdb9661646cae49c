package commit

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Badger writes a few large values much faster than many small ones, and limits the size of a transaction. So a commit
// of many keys goes to the graph's journal in parts. It is acknowledged once one key, the seal, marks them as
// complete. A goroutine applies the values later, in order and for many commits at once. Until then, each snapshot
// reads the unapplied journal on top of what Badger has.
//
// After a crash, opening applies a sealed journal in order, and deletes an unsealed one. Three rules make that
// correct. While the journal is sealed, every commit joins it, however small. Parts are deleted oldest first, and only
// after their values are applied. Parts that need several Badger transactions are written only while there is no seal.

const (
	// deferredKeys is the size from which a commit goes through the journal. Below it the sync costs more than the keys.
	deferredKeys = 256
	// lingerTime is how long commits gather before they are applied, unless somebody waits for that.
	lingerTime = 100 * time.Millisecond
	// Commits wait while this much has gathered, which bounds the memory and the sets that a read searches.
	maxGatheredKeys, maxGatheredBytes = 64 << 10, 16 << 20
)

// A Journal stores a graph's commits. Call Init first.
type Journal struct {
	db       *DB
	graph    string
	onFail   func()
	values   atomic.Pointer[Layers] // those of the sealed journal; changing them takes mu
	failure  atomic.Pointer[error]  // a commit stopped halfway; only reopening finishes it
	applyNow chan struct{}          // makes the goroutine apply the journal without waiting for lingerTime

	mu          sync.Mutex // guards the rest and the journal's keys, and is held through each commit
	progress    sync.Cond  // on mu: values have been applied, or never will be
	sealed      bool       // and so a goroutine is applying it, unless applyErr is set
	applyErr    error
	inDoubt     bool         // a commit that failed may have left a seal
	first, next uint32       // the range of parts that may be stored
	counted     bool         // parts left by an earlier Journal of this graph have been deleted
	taken       int          // how many sets of values the goroutine is writing
	passes      int          // how often it has finished that
	holder      *Reservation // the reservation that has the journal; it owns the parts if there is no seal
}

// Init names the graph. onFail is called if a commit stops halfway.
func (j *Journal) Init(db *DB, graph string, onFail func()) {
	j.db, j.graph, j.onFail = db, graph, onFail
	j.progress.L, j.applyNow = &j.mu, make(chan struct{}, 1)
	j.setUnapplied(nil)
}

func (j *Journal) unapplied() Layers          { return *j.values.Load() }
func (j *Journal) setUnapplied(values Layers) { j.values.Store(&values) }

// err returns the failure after which the graph must take no more commits, or nil.
func (j *Journal) err() error {
	if err := j.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (j *Journal) fail(err error) error {
	j.onFail()
	err = fmt.Errorf("a commit stopped halfway, and reopening the database will settle it: %w", err)
	j.failure.Store(&err)
	return err
}

func (j *Journal) skipLinger() {
	select {
	case j.applyNow <- struct{}{}:
	default:
	}
}

// await releases mu until done reports true, the goroutine has failed, or ctx ends.
func (j *Journal) await(ctx context.Context, done func() bool) error {
	if done() {
		return nil
	}
	defer context.AfterFunc(ctx, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.progress.Broadcast()
	})()
	for !done() {
		if err := cmp.Or(j.applyErr, ctx.Err()); err != nil {
			return err
		}
		j.skipLinger()
		j.progress.Wait()
	}
	return nil
}

func (j *Journal) unsealed() bool { return !j.sealed }

// full reports whether the waiting commits have reached this share of their limit.
func (j *Journal) full(share float64) bool {
	keys, bytes := j.unapplied()[j.taken:].Size()
	return float64(keys) >= share*maxGatheredKeys || float64(bytes) >= share*maxGatheredBytes
}

// AwaitApplied returns once every commit so far has been applied.
func (j *Journal) AwaitApplied(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	enough := j.passes + 2 // the present pass may have missed some
	return j.await(ctx, func() bool { return !j.sealed || j.passes >= enough })
}

// Tidy deletes any parts that a failed commit has left.
func (j *Journal) Tidy() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.sealed || j.holder != nil { // it was cleared before
		return nil
	}
	return j.clear()
}

// Close waits until the journal is applied. If that fails, the journal stays for the next opening.
func (j *Journal) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = j.await(context.Background(), j.unsealed)
}

// Commit stores values atomically. With inPlace, they have been applied when it returns.
func (j *Journal) Commit(values *Values, inPlace bool) error {
	ctx := context.Background()
	j.mu.Lock()
	defer j.mu.Unlock()
	large, borrowed := len(values.Entries) >= deferredKeys, j.db.Borrowed()
	direct := !large || inPlace || borrowed || j.holder != nil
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
		err = j.db.commitStamped(values.Entries)
	} else {
		parts = encodeParts(values.Entries)
		err = j.join(parts, Layers{values})
	}
	if !errors.Is(err, badger.ErrTxnTooBig) {
		return err
	}
	if parts == nil {
		parts = encodeParts(values.Entries)
	}
	if err := j.start(parts, Layers{values}); err != nil {
		return err
	}
	if inPlace || borrowed { // an application may close its handle as soon as a write has returned
		return j.await(ctx, j.unsealed)
	}
	return nil
}

// join adds the last parts of a commit to the journal, and seals that, in one Badger transaction.
// The caller holds mu, as for all that follows.
func (j *Journal) join(parts [][]byte, values Layers) error {
	if !j.sealed {
		if err := j.clear(); err != nil {
			return unwritten{err}
		}
	}
	return j.seal(parts, values)
}

// start is join for parts that are too many for one Badger transaction.
func (j *Journal) start(parts [][]byte, values Layers) error {
	err := j.await(context.Background(), j.unsealed)
	if err == nil {
		err = j.clear()
	}
	if err == nil {
		err = j.writeParts(parts)
	}
	if err != nil {
		return unwritten{err}
	}
	defer j.skipLinger() // another such commit would have to wait
	return j.seal(nil, values)
}

// clear deletes the parts of a journal without a seal, and takes it from any reservation.
func (j *Journal) clear() error {
	j.holder = nil
	if j.inDoubt {
		return errors.New("a commit stopped halfway, and reopening the database will settle it")
	}
	ctx, cancel := context.WithTimeout(context.Background(), blockedTimeout)
	defer cancel()
	out := Stream{db: j.db, ctx: ctx}
	if !j.counted {
		out.err = j.db.deleteJournal(ctx, j.graph)
	}
	j.deleteParts(&out, j.first, j.next)
	if err := out.Flush(); err != nil {
		return err
	}
	j.first, j.next, j.counted = 0, 0, true
	return nil
}

func (j *Journal) deleteParts(out *Stream, first, end uint32) {
	for part := first; part < end; part++ {
		out.Put(partKey(j.graph, part), nil)
	}
}

// writeParts adds to a journal without a seal.
func (j *Journal) writeParts(parts [][]byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), blockedTimeout)
	defer cancel()
	out := Stream{db: j.db, ctx: ctx, room: j.db.Disk.RoomFor, urgent: true}
	for _, part := range parts {
		out.Put(partKey(j.graph, j.next), part)
		j.next++
	}
	return out.Flush()
}

// seal commits values, of which the journal lacks only these parts, and starts applying them.
func (j *Journal) seal(parts [][]byte, values Layers) error {
	entries, bytes := make([]codec.Entry, 0, len(parts)+2), codec.EntryOverhead
	for i, part := range parts {
		entries, bytes = append(entries, codec.Entry{Key: partKey(j.graph, j.next+uint32(i)), Value: part}), bytes+len(part)
	}
	if !j.sealed {
		entries = append(entries, codec.Entry{Key: JournalKey(j.graph), Value: []byte{1}})
	}
	if err := j.db.Disk.RoomFor(bytes); err != nil {
		return unwritten{err}
	}
	if err := j.db.commitStamped(entries); err != nil {
		j.inDoubt = j.inDoubt || !errors.As(err, new(unwritten))
		return err
	}
	j.next += uint32(len(parts))
	all := j.unapplied()
	for _, set := range values {
		all = all.with(set, j.taken)
	}
	j.setUnapplied(all)
	if j.full(0.5) {
		j.skipLinger()
	}
	if !j.sealed {
		j.sealed = true
		go j.applyAll()
	}
	return nil
}

// applyAll applies the journal until it is empty. If it fails, readers keep the unapplied values.
func (j *Journal) applyAll() {
	for more := true; more; {
		select {
		case <-j.applyNow:
		case <-time.After(lingerTime):
		}
		var err error
		more, err = j.pass()
		if err != nil {
			if refused := (unwritten{}); errors.As(err, &refused) {
				err = refused.error // the journal is written
			}
			j.db.Logger().Error("could not apply a journal", "graph", j.graph, "error", err)
			_ = j.fail(err) // for later writes to report
			j.mu.Lock()
			j.applyErr = err
			j.progress.Broadcast()
			j.mu.Unlock()
			return
		}
	}
}

// pass applies the waiting commits. If few have arrived meanwhile, it applies those too, with commits blocked, and
// ends the journal. It cannot give up, so it waits for as long as Badger blocks writes.
func (j *Journal) pass() (more bool, err error) {
	out := Stream{db: j.db, ctx: context.Background()}
	j.mu.Lock()
	values, first, end := j.unapplied(), j.first, j.next
	j.taken = len(values)
	j.progress.Broadcast()
	j.mu.Unlock()

	j.apply(&out, values, first, end)
	if err := out.Flush(); err != nil {
		return false, err
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.progress.Broadcast()
	j.setUnapplied(slices.Clone(j.unapplied()[j.taken:]))
	j.first, j.taken, j.passes = end, 0, j.passes+1
	if keys, _ := j.unapplied().Size(); keys >= deferredKeys {
		if keys, _ := values.Size(); keys < int(end-first)*deferredKeys {
			j.skipLinger() // these are small commits, which are better off without a journal
		}
		return true, nil
	}
	j.apply(&out, j.unapplied(), j.first, j.next)
	out.Put(JournalKey(j.graph), nil)
	if err := out.Flush(); err != nil {
		return false, err
	}
	j.setUnapplied(nil)
	j.sealed, j.first, j.next = false, 0, 0
	return false, nil
}

// apply writes values, and then deletes the parts that held them. Keys go nearly in order, which is fastest for
// Badger.
func (j *Journal) apply(out *Stream, values Layers, first, end uint32) {
	type ranked struct {
		rank  uint64 // the end of the table group's number, the letter, and four bytes more
		place int
	}
	graphBytes := len(codec.Prefix) + 1 + len(j.graph)
	entries := values.flat().Entries
	order := make([]ranked, len(entries))
	for i, e := range entries {
		var start [8]byte
		copy(start[:], e.Key[graphBytes+1:])
		order[i] = ranked{binary.BigEndian.Uint64(start[:]), i}
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	for _, o := range order {
		out.Put(entries[o.place].Key, entries[o.place].Value)
	}
	j.deleteParts(out, first, end)
}
