package store

import (
	"errors"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"
)

// entryOverhead is about what Badger adds to a key and its value on disk.
const entryOverhead = 32

// blockedPatience is how long a commit waits for an application's DropPrefix, which takes seconds.
const blockedPatience = time.Minute

// commit stores the open batch, if there is one, and wakes its transactions. The caller has the turn.
func (w *Writer) commit() {
	b := w.batch
	if b == nil {
		return
	}
	if b.err = w.save(b); b.err != nil {
		w.forget()
	}
	for _, space := range b.newSpaces {
		w.graph.settle(space)
	}
	w.Close()
	w.batch, w.cache, w.err = nil, nil, nil
	close(b.done)
}

func (w *Writer) save(b *batch) error {
	g, s := w.graph, w.graph.store
	bytes, err := w.encode(b)
	if err != nil || len(b.values) == 0 {
		return err
	}
	room := s.disk.roomFor
	if b == g.sweeper.freeing {
		room, g.sweeper.freeing = s.disk.roomToDrop, nil
	}
	if err := room(bytes); err != nil {
		return err
	}
	spaces := w.Head().Spaces
	if w.err != nil {
		return w.err
	}
	g.beginCommit()
	err = s.commitBatch(g.name, b.values, bytes, max(b.format, formatFirst))
	if errors.As(err, new(unwritten)) {
		g.endCommit(w.cache)
		return err
	}
	if err == nil {
		err = s.sync()
	}
	if err != nil {
		return g.fail(err) // Badger does not say how much of a failed commit it has kept
	}
	g.endCommit(w.cache.after(&b.overlay, spaces))
	if b.dropped {
		g.sweepSoon()
	}
	return nil
}

// commitBatch writes a graph's values atomically, and raises the database to a format version.
func (s *Store) commitBatch(graph string, values map[string][]byte, bytes int, version uint32) error {
	entries := make([]entry, 0, len(values)+1)
	for key, value := range values {
		entries = append(entries, entry{[]byte(key), value})
	}
	if err := s.commitStamped(entries, version); !errors.Is(err, badger.ErrTxnTooBig) {
		return err
	}
	if err := s.writeJournal(graph, values, bytes); err != nil {
		return unwritten{err}
	}
	if err := s.commitStamped([]entry{{journalKey(graph), []byte{1}}}, version); err != nil {
		return err
	}
	err := s.carryOut(graph, values)
	if refused := (unwritten{}); errors.As(err, &refused) {
		return refused.error // the seal is written
	}
	return err
}

// encode adds the batch's pages, rows and records to its values, and returns the size of them all.
func (w *Writer) encode(b *batch) (bytes int, err error) {
	keys := w.graph.keys
	for at, p := range b.pages {
		b.values[string(keys.numbered(at.table, at.id))] = p.encode()
	}
	for at, row := range b.rows {
		b.values[string(keys.numbered(at.table, at.id))] = encodeRow(*row)
	}
	for slot, record := range b.records {
		if record == nil {
			continue
		}
		var value []byte
		if w.Head().Exists() {
			if value, err = msgpack.Marshal(record); err != nil {
				return 0, err
			}
		}
		b.values[string(keys.record(Slot(slot)))] = value
	}
	for key, value := range b.values {
		bytes += len(key) + len(value) + entryOverhead
	}
	return bytes, nil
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
