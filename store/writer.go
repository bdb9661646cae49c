package store

import (
	"context"
	"maps"
)

// A Writer is a transaction. Its View sees the changes made so far, except in whole-table loads and scans.
type Writer struct {
	View
	current overlay // this transaction's changes
	batch   *batch  // finished transactions that wait to be committed together
	changes []Change

	// Decoded lists and node numbers outlive a transaction, since the next one tends to want them.
	lists      map[ref]*OpenList
	dirtyLists []*OpenList
	numbers    map[string]uint32
	cached     int // bytes in those, roughly
}

// overlay is a set of changes to the last commit.
type overlay struct {
	values  map[string][]byte // nil deletes
	pages   map[ref]*page
	rows    map[ref]*[]float32
	records [slots]any
	dropped bool   // a space was given up
	format  uint32 // the least format version that can hold the changes
}

func newOverlay() overlay {
	return overlay{values: map[string][]byte{}, pages: map[ref]*page{}, rows: map[ref]*[]float32{}}
}

type batch struct {
	overlay
	newSpaces []Space
	done      chan struct{}
	err       error
}

func newWriter(g *Graph) *Writer {
	w := &Writer{lists: map[ref]*OpenList{}, numbers: map[string]uint32{}, current: newOverlay()}
	w.View = View{graph: g, writer: w}
	return w
}

func changed[T any](current, batch map[ref]*T, at ref) *T {
	if value := current[at]; value != nil {
		return value
	}
	return batch[at]
}

func (w *Writer) changedValue(key []byte) (value []byte, changed bool) {
	if value, changed = w.current.values[string(key)]; !changed {
		value, changed = w.batch.values[string(key)]
	}
	return value, changed
}

func (w *Writer) changedRecord(slot Slot) any {
	if record := w.current.records[slot]; record != nil {
		return record
	}
	return w.batch.records[slot]
}

// Write runs change as one atomic transaction, and returns once it is committed. If change fails
// or panics, nothing is stored. Transactions that arrive while a commit is being synced share the next.
func (g *Graph) Write(ctx context.Context, change func(*Writer) error) error {
	b, err := g.transact(ctx, false, change)
	if err != nil {
		return err
	}
	select { // queue behind the waiting writers; the first to come round commits for all
	case <-b.done:
	case g.turn <- struct{}{}:
		if g.writer.batch == b {
			g.writer.commit()
		}
		<-g.turn
	}
	return b.err
}

// WriteAlone is Write for a transaction that starts with everything committed, staged spaces
// included, so that it can load whole tables.
func (g *Graph) WriteAlone(ctx context.Context, change func(*Writer) error) error {
	b, err := g.transact(ctx, true, change)
	if err != nil {
		return err
	}
	return b.err
}

// Between runs f while no transaction is running.
func (g *Graph) Between(f func()) {
	g.turn <- struct{}{}
	defer func() { <-g.turn }()
	f()
}

func (g *Graph) transact(ctx context.Context, alone bool, change func(*Writer) error) (*batch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case g.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-g.turn }()
	w := g.writer
	if alone {
		w.commit()
	}
	if err := g.writable(); err != nil {
		return nil, err
	}
	if alone {
		g.endCommit(g.cache)
	}
	first := w.batch == nil
	if first {
		if err := g.attach(&w.View); err != nil {
			return nil, err
		}
		w.batch = &batch{overlay: newOverlay(), done: make(chan struct{})}
	}
	b, finished := w.batch, false
	defer func() {
		if !finished {
			w.rollBack()
		}
		if alone || first && !finished {
			w.commit()
		}
	}()
	err := change(w)
	if w.err != nil {
		return nil, w.err // it may be what made change fail
	}
	if err != nil {
		return nil, err
	}
	w.finish()
	finished = true
	return b, nil
}

// finish moves the transaction's changes to the batch.
func (w *Writer) finish() {
	b := w.batch
	if len(b.values) == 0 {
		b.values = make(map[string][]byte, len(w.current.values)+len(w.dirtyLists)+len(w.current.pages)+int(slots))
	}
	maps.Copy(b.values, w.current.values)
	maps.Copy(b.pages, w.current.pages)
	maps.Copy(b.rows, w.current.rows)
	for _, l := range w.dirtyLists {
		l.flush(b.values)
	}
	for slot, record := range w.current.records {
		if record != nil {
			b.records[slot] = record
		}
	}
	b.dropped, b.format = b.dropped || w.current.dropped, max(b.format, w.current.format)
	if w.current.dropped || w.cached > w.graph.store.options.CacheBytes/4 {
		w.forget()
	}
	w.reset()
}

func (w *Writer) rollBack() {
	for _, l := range w.dirtyLists {
		delete(w.lists, l.at)
	}
	if w.err != nil || len(w.current.values) > 0 {
		w.forget()
	}
	w.reset()
}

func (w *Writer) reset() {
	w.current, w.changes, w.dirtyLists, w.err = newOverlay(), nil, nil, nil
}

// forget empties the writer's cache.
func (w *Writer) forget() {
	w.lists, w.numbers, w.cached = map[ref]*OpenList{}, map[string]uint32{}, 0
}
