package store

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// A Writer is a transaction. Its View sees the changes made so far, except in whole-table loads and scans.
type Writer struct {
	View
	current  overlay // this transaction's changes
	batch    *batch  // the finished transactions that it reads on top of its snapshot
	stamp    *Stamp  // nil unless it applies a log's messages
	changes  []Change
	expiring []TypedEdge        // edges that need an entry in the expiry table
	renewals []renewal          // edges that may need one
	ownPages refMap[codec.Page] // those of current, for lookups
	flushed  bool               // some of its lists are among its values, so the cache may hold its changes
	trimmed  bool               // the cache holds more memory than it counts
	minNew   uint32             // in an optimistic transaction that is catching up, the lowest number for a new node

	// Decoded lists outlive a transaction, since the next one tends to want them.
	lists      refMap[OpenList]
	dirtyLists []*OpenList
	memory     listMemory
	cached     int             // bytes in those, roughly
	charged    atomic.Int64    // cached, as the store last counted it
	dependsOn  *commit.Outcome // of the last batch whose changes those may hold

	uses    []tableUse
	spliced []byte // scratch
}

// overlay is a set of changes to the last commit.
type overlay struct {
	values    commit.Values
	memory    codec.Arena // of those values
	compacted int         // the bytes of memory when it last held nothing else
	pages     map[codec.Ref]*codec.Page
	rows      map[codec.Ref]*[]float32
	records   [slots]any

	pairs     [][2]uint32 // whose edges were set; kept only while an optimistic transaction runs
	edges     []edgeEvent // for the edge log
	newGroups []TableGroup
	dropped   bool // a table group was dropped
	upkeep    bool // only the expiry table is rebuilt, which a replica may do by itself
	freeing   bool // data is only removed, so a nearly full disk is allowed
}

func newOverlay() overlay {
	return overlay{pages: map[codec.Ref]*codec.Page{}, rows: map[codec.Ref]*[]float32{}}
}

// compact copies the values to new memory if the old may be mostly values that were replaced.
func (o *overlay) compact() {
	const slack = 8 << 20
	if o.memory.Bytes() < 2*o.compacted+slack {
		return
	}
	o.memory = codec.Arena{}
	for i, e := range o.values.Entries {
		o.values.Entries[i] = codec.Entry{Key: o.memory.Clone(e.Key), Value: o.memory.Clone(e.Value)}
	}
	o.compacted = o.memory.Bytes()
}

func newWriter(g *Graph) *Writer {
	w := &Writer{current: newOverlay()}
	w.View = View{graph: g, writer: w}
	return w
}

func changed[T any](current, batch map[codec.Ref]*T, at codec.Ref) *T {
	if value := current[at]; value != nil {
		return value
	}
	return batch[at]
}

func (w *Writer) changedValue(key []byte) (value []byte, changed bool) {
	hash := commit.Hash(key)
	value, changed = w.current.values.Find(key, hash)
	if !changed {
		value, changed = w.batch.values.Find(key, hash)
	}
	return value, changed
}

func (w *Writer) changedRecord(slot Slot) any {
	if record := w.current.records[slot]; record != nil {
		return record
	}
	return w.batch.records[slot]
}

// Write runs change as one atomic transaction, and returns once it is committed. If change fails or panics, or ctx
// ends before change returns, nothing is stored. After that, Write waits for the disk even if ctx ends. So any error
// except ErrInDoubt means that nothing was stored.
// Transactions that arrive while a commit is being synced share the next commit.
func (g *Graph) Write(ctx context.Context, change func(*Writer) error) error {
	b, err := g.transact(ctx, false, change)
	if err != nil {
		return err
	}
	return g.commits.Await(ctx, b)
}

// WriteAlone is Write for a transaction that shares its commit with no other. It starts with all earlier writes and
// staged tables in its snapshot, so it can load whole tables.
func (g *Graph) WriteAlone(ctx context.Context, change func(*Writer) error) error {
	b, err := g.transact(ctx, true, change)
	if err != nil {
		return err
	}
	return b.Err()
}

// WithWriteLock runs f while no transaction is running.
func (g *Graph) WithWriteLock(f func()) { g.commits.WriteLock.Hold(f) }

func (g *Graph) transact(ctx context.Context, alone bool, change func(*Writer) error) (*commit.Batch[batch], error) {
	if err := g.commits.WriteLock.Lock(ctx); err != nil {
		return nil, err
	}
	defer g.commits.WriteLock.Unlock()
	if alone {
		g.commits.Flush()
	}
	b, err := g.writer.begin(alone)
	if err != nil {
		return nil, err
	}
	b, err = g.writer.run(ctx, b, change)
	if alone {
		g.commits.Flush()
	}
	return b, err
}

// begin gives the writer a snapshot, and returns the batch that it reads on top of that.
func (w *Writer) begin(alone bool) (*commit.Batch[batch], error) {
	g := w.graph
	b := g.commits.Open() // first, so that the failure of any earlier batch shows below
	if err := g.writable(); err != nil {
		return nil, err
	}
	if alone {
		g.snapshots.Renew()
	}
	if err := g.attach(&w.View); err != nil {
		return nil, err
	}
	if b == nil {
		if w.dependsOn != nil && w.dependsOn.Err() != nil {
			w.clearCache()
		}
		b = g.commits.NewBatch()
	}
	w.batch, w.dependsOn = &b.Changes, b.Outcome
	return b, nil
}

// run calls change, and returns the batch that the transaction has joined.
func (w *Writer) run(ctx context.Context, read *commit.Batch[batch], change func(*Writer) error) (joined *commit.Batch[batch], err error) {
	defer func() {
		if joined == nil {
			w.rollBack()
		}
		if w.current.dropped || w.trimmed {
			w.clearCache()
		}
		if w.current.dropped || w.graph.store.db.Borrowed() {
			w.uses = nil
		}
		w.chargeCache()
		w.end()
	}()
	w.stamp, _ = ctx.Value(stampKey{}).(*Stamp)
	if err := w.apply(change); err != nil {
		return nil, err
	}
	joined, err = w.graph.commits.Join(ctx, read, func(b *batch) { b.merge(&w.current) })
	if err == nil {
		w.dependsOn = joined.Outcome
	}
	return joined, err
}

// apply calls change, and makes its changes ready to be merged into a batch.
func (w *Writer) apply(change func(*Writer) error) error {
	err := change(w)
	if err == nil {
		w.queueExpiring()
		err = w.applyStamp()
	}
	if err == nil && w.err == nil {
		w.flushLists()
	}
	return cmp.Or(w.err, err) // w.err may be what made change fail
}

func (w *Writer) rollBack() {
	for _, l := range w.dirtyLists {
		w.lists.set(l.at, nil)
	}
	if w.err != nil || w.flushed {
		w.clearCache()
	}
	w.abandonGroups()
}

// abandonGroups releases the new table groups of a transaction that will not commit.
func (w *Writer) abandonGroups() {
	for _, group := range w.current.newGroups {
		w.graph.resolveGroup(group)
	}
}

// end releases all that the transaction held.
func (w *Writer) end() {
	w.Close()
	w.current, w.changes, w.expiring, w.renewals, w.dirtyLists = newOverlay(), nil, nil, nil, nil
	w.flushed, w.trimmed = false, false
	w.batch, w.cache, w.err, w.stamp, w.ownPages = nil, nil, nil, nil, refMap[codec.Page]{}
}

// clearCache empties the writer's cache.
func (w *Writer) clearCache() {
	w.lists, w.memory, w.cached = refMap[OpenList]{}, listMemory{}, 0
}

// Trim empties the writer's cache if that has outgrown its share, so that the lists of a large transaction take little
// more memory than they will on disk. Lists that were opened before are then invalid.
func (w *Writer) Trim() {
	if int64(w.cached) > w.graph.store.writersShare() && w.err == nil {
		w.flushLists()
		w.current.compact()
		w.lists.clear()
		w.memory.reuse()
		w.cached, w.trimmed = 0, true
	}
}
