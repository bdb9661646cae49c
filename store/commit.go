package store

import (
	"errors"
	"maps"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"
)

// entryOverhead is about what Badger adds to a key and its value on disk.
const entryOverhead = 32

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
	if err := s.disk.roomFor(bytes); err != nil {
		return err
	}
	spaces := w.Head().Spaces
	if w.err != nil {
		return w.err
	}
	g.beginCommit()
	err = s.commitValues(b.values)
	if errors.Is(err, badger.ErrTxnTooBig) {
		if err := s.writeJournal(g.name, b.values, bytes); err != nil {
			g.endCommit(w.cache)
			return err
		}
		err = s.commitJournal(g.name, b.values)
	}
	if err == nil {
		err = s.sync()
	}
	if err != nil {
		return g.fail(err) // Badger does not say how much of a failed commit it has kept
	}
	s.versioned.Store(true)
	g.endCommit(w.cache.after(&b.overlay, spaces))
	g.sweeper.wake(g, b.dropped)
	return nil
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
	if len(b.values) > 0 && !w.graph.store.versioned.Load() {
		b.values[formatKey] = encodeVersion(formatVersion)
	}
	for key, value := range b.values {
		bytes += len(key) + len(value) + entryOverhead
	}
	return bytes, nil
}

// commitValues writes values in one Badger transaction.
func (s *Store) commitValues(values map[string][]byte) error {
	txn := s.db.NewTransaction(true)
	defer txn.Discard()
	for key, value := range values {
		if err := setOrDelete(txn, []byte(key), value); err != nil {
			return err
		}
	}
	return s.commit(txn)
}

func setOrDelete(txn *badger.Txn, key, value []byte) error {
	if value == nil {
		return txn.Delete(key)
	}
	return txn.Set(key, value)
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

// A stream writes any amount in a series of Badger transactions. It keeps its first error.
type stream struct {
	store    *Store
	reserved bool // the disk has been checked for all of it
	txn      *badger.Txn
	bytes    int
	err      error
}

// put sets a key, or deletes it if value is nil. The stream keeps both slices.
func (s *stream) put(key, value []byte) {
	if s.err != nil {
		return
	}
	if s.txn == nil {
		s.txn = s.store.db.NewTransaction(true)
	}
	s.err = setOrDelete(s.txn, key, value)
	if errors.Is(s.err, badger.ErrTxnTooBig) && s.bytes > 0 {
		s.err = nil
		s.err = s.flush()
		s.put(key, value)
		return
	}
	s.bytes += len(key) + len(value) + entryOverhead
}

// flush commits what has been put, unless the stream has failed.
func (s *stream) flush() error {
	if s.txn == nil {
		return s.err
	}
	if s.err == nil && !s.reserved {
		s.err = s.store.disk.roomFor(s.bytes)
	}
	if s.err == nil {
		s.err = s.store.commit(s.txn)
	}
	s.txn.Discard()
	s.txn, s.bytes = nil, 0
	return s.err
}

// putSorted puts values in key order, which Badger takes fastest.
func (s *stream) putSorted(values map[string][]byte) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		s.put([]byte(key), values[key])
	}
}
