package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// One edge changes a few bytes in each of many lists, and the next edges change the same lists again. So a commit is
// stored as one record of its deltas, and its values stay in a memtable, which snapshots lay over what Badger has.
// A checkpoint later writes each changed key once, and deletes the records (checkpoint.go). After a crash, opening
// replays them (recover.go).
//
// A commit goes straight to its keys only while the journal is empty, so the order of commits is never in question.

// directKeys is the size below which the first commit after a pause goes straight to its keys, since no other is
// likely to share its checkpoint.
const directKeys = 256

// A Journal stores a graph's commits. Call Init first.
type Journal struct {
	db      *DB
	graph   string
	keys    codec.Keyspace
	onFail  func()
	latest  atomic.Pointer[unapplied] // changing it takes mu
	failure atomic.Pointer[error]     // a commit stopped halfway; only reopening finishes it
	wake    chan struct{}             // makes the goroutine look for work

	mu          sync.Mutex // guards the rest and the journal's keys, and is held through each commit
	progress    sync.Cond  // on mu: a checkpoint has begun or ended, or the goroutine has ended
	lastCommit  time.Time
	sealed      bool            // the seal is stored, so the records count
	attachments uint64          // how many have been numbered
	reserved    map[uint64]bool // the attachments that reservations hold
	checkpoints checkpoints
	closed      bool
}

// Init names the graph, whose journal is empty. onFail is called if a commit stops halfway.
func (j *Journal) Init(db *DB, graph string, onFail func()) {
	j.db, j.graph, j.keys, j.onFail = db, graph, codec.KeyspaceOf(graph), onFail
	j.progress.L, j.wake, j.reserved = &j.mu, make(chan struct{}, 1), map[uint64]bool{}
	j.latest.Store(emptyAt(1)) // every snapshot sees the commit 0, which reservations and images use
}

func emptyAt(end uint64) *unapplied { return &unapplied{[]layer{layerOf(newMemtable(end))}, end} }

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

// Commit stores entries, which have different keys, atomically. With inPlace, they are under their keys when it returns.
func (j *Journal) Commit(entries []codec.Entry, inPlace bool) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	inPlace = inPlace || j.db.Borrowed() // an application may close its handle as soon as a write has returned
	ready := func() bool { return !j.behind() }
	if inPlace {
		ready = j.empty
	}
	if err := j.await(context.Background(), ready); err != nil {
		return unwritten{err}
	}
	paused := time.Since(j.lastCommit) > idleTime
	j.lastCommit = time.Now()
	if inPlace || paused && j.empty() && len(entries) < directKeys {
		if err := j.commitDirectly(entries); !errors.Is(err, badger.ErrTxnTooBig) {
			return err
		}
	}
	if err := j.commitRecord(entries); err != nil || !inPlace {
		return err
	}
	return j.await(context.Background(), j.empty)
}

func (j *Journal) empty() bool { return !j.sealed }

// commitDirectly writes entries under their keys. The caller holds mu, as for all that follows.
func (j *Journal) commitDirectly(entries []codec.Entry) error {
	if err := j.db.commitStamped(entries); err != nil {
		return err
	}
	u := j.latest.Load()
	u.oldest().frozen.Store(true) // its images are out of date
	j.retire(u.oldest())
	j.latest.Store(emptyAt(u.end))
	return nil
}

// commitRecord writes entries as a record, and adds them to the last memtable.
func (j *Journal) commitRecord(entries []codec.Entry) error {
	u := j.latest.Load()
	m, below := u.top(), u.layers[:len(u.layers)-1]
	changes := m.add(entries, len(j.keys), u.end, u)
	attached, err := j.writeChanges(changes)
	if err != nil {
		j.takeBack(u)
		return err
	}
	j.committed(below, m, attached, len(changes))
	return nil
}

// takeBack removes from the last memtable what a commit that failed has added since u.
func (j *Journal) takeBack(u *unapplied) {
	m := u.top()
	m.tables = nil
	for _, t := range u.layers[len(u.layers)-1].pinned {
		m.tables = append(m.tables, t.rebuilt(u.end))
	}
	j.latest.Store(&unapplied{append(slices.Clone(u.layers[:len(u.layers)-1]), layerOf(m)), u.end})
}

// writeChanges commits the next record, with an attachment if the changes need one.
func (j *Journal) writeChanges(changes []byte) (attached attachment, err error) {
	if len(changes) <= maxInline {
		return attached, j.writeRecord(nil, attached, changes)
	}
	attached = j.newAttachment()
	parts := attached.add(j.graph, changes)
	if err := j.writeRecord(parts, attached, nil); !errors.Is(err, badger.ErrTxnTooBig) {
		return attached, err
	}
	if err := j.writeParts(context.Background(), parts); err != nil {
		return attached, unwritten{err}
	}
	return attached, j.writeRecord(nil, attached, nil)
}

// writeRecord commits the next record, in one Badger transaction with the parts that its attachment still lacks.
func (j *Journal) writeRecord(parts []codec.Entry, attached attachment, inline []byte) error {
	number := j.latest.Load().end
	entries := append(parts, codec.Entry{Key: recordKey(j.graph, number), Value: encodeRecord(attached, inline)})
	if !j.sealed {
		entries = append(entries, seal{first: number}.entry(j.graph))
	}
	err := j.db.commitStamped(entries)
	if err == nil {
		j.sealed = true
	} else if !errors.As(err, new(unwritten)) {
		j.checkpoints.stop(err, &j.progress) // the record may be stored, so nothing that it needs may be deleted
	}
	return err
}

// writeParts writes parts of an attachment that no record names yet.
func (j *Journal) writeParts(ctx context.Context, parts []codec.Entry) error {
	ctx, cancel := context.WithTimeout(ctx, blockedTimeout)
	defer cancel()
	out := j.db.Stream(ctx, j.db.Disk.RoomFor)
	for _, part := range parts {
		out.Fail(ctx.Err())
		out.Put(part.Key, part.Value)
	}
	return out.Flush()
}

// committed counts a record of this many bytes, whose values are in m.
func (j *Journal) committed(below []layer, m *memtable, attached attachment, logged int) {
	u := &unapplied{append(slices.Clip(below), layerOf(m)), j.latest.Load().end + 1}
	_, bytes := m.tables.size()
	j.db.hold(bytes - m.held)
	m.end, m.logged, m.held = u.end, m.logged+logged+recordCost, bytes
	if attached.parts > 0 {
		m.attached = append(m.attached, attached)
	}
	j.latest.Store(u)
	j.start()
}

// Tidy deletes any parts that a failed commit has left.
func (j *Journal) Tidy() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := cmp.Or(j.err(), j.checkpoints.failure); err != nil {
		return err
	}
	needed := map[uint64]bool{}
	for _, m := range j.latest.Load().layers {
		for _, attached := range m.attached {
			needed[attached.id] = true
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), blockedTimeout)
	defer cancel()
	return j.db.deleteJournal(ctx, j.graph, func(key []byte) bool {
		if id, isPart := attachmentOf(j.graph, key); isPart {
			return needed[id] || j.reserved[id]
		}
		return j.sealed
	})
}
