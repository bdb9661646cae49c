package store

import (
	"context"
	"encoding/binary"
)

// A scan reads a key for about a sixth of the cost of looking it up. So a writer that has looked up
// enough of a table to have paid for a scan reads the rest into its cache, if that has room. Only a large
// transaction does so, since the writers behind it wait.
const (
	scanShare     = 12  // a table is read once one in this many of its keys has been looked up,
	scanShareOnce = 32  // one in this many of them by the running transaction,
	leastMisses   = 128 // and no fewer than this
)

// misses counts the lookups in one table since the writer's cache was emptied.
type misses struct {
	table       Table
	count, mine int // mine were by the running transaction
	bytes       int // that they added to the cache
	keys        int // in the table, about
	scanned     bool
}

// missed counts a lookup that added bytes to the cache, in a table of at least this many keys.
// It reports whether the table should be read now.
func (w *Writer) missed(t Table, keys, bytes int) bool {
	i := 0
	for i < len(w.misses) && w.misses[i].table != t {
		i++
	}
	if i == len(w.misses) {
		w.misses = append(w.misses, misses{table: t})
	}
	m := &w.misses[i]
	m.count, m.mine, m.bytes, m.keys = m.count+1, m.mine+1, m.bytes+bytes, max(m.keys, keys)
	if m.scanned || m.count < m.keys/scanShare || m.mine < max(m.keys/scanShareOnce, leastMisses) {
		return false
	}
	s := w.graph.store
	others := s.cached.writers.Load() - w.charged.Load()
	m.scanned = others+int64(w.cached)+int64(m.bytes/m.count)*int64(m.keys-m.count) < s.writersShare()*7/8
	return m.scanned
}

// scanUnchanged is scan for the keys that neither the transaction nor those before it in its batch have set.
func (w *Writer) scanUnchanged(t Table, decode func(suffix, value []byte) error) {
	key := w.graph.keys.table(t)
	prefix := len(key)
	w.scan(context.Background(), t, func(suffix, value []byte) error {
		key = append(key[:prefix], suffix...)
		if _, changed := w.changedValue(key); changed {
			return nil
		}
		return decode(suffix, value)
	})
}

// readLists caches the lists of a table that have one chunk.
func (w *Writer) readLists(t Table) {
	w.scanUnchanged(t, func(suffix, value []byte) error {
		if len(suffix) != 4 || holdsDirectory(value) {
			return nil
		}
		at := ref{t, binary.BigEndian.Uint32(suffix)}
		if w.lists.get(at) != nil {
			return nil
		}
		l := &OpenList{writer: w, at: at, exists: true}
		err := l.only.decode(value)
		w.cacheList(l)
		return err
	})
}

// readNumbers caches the number of every node.
func (w *Writer) readNumbers() {
	order, known := w.Head().Order, w.numbers
	w.numbers = make(map[string]uint32, w.Head().Nodes)
	for id, number := range known {
		w.numbers[id] = number
	}
	w.scanUnchanged(w.table(numbersTable), func(id, value []byte) error {
		in, before := decoder{rest: value}, len(w.numbers)
		number := in.number()
		if number >= order {
			return errMalformed
		}
		if w.numbers[string(id)] = number; len(w.numbers) > before {
			w.cached += len(id) + numberOverhead
		}
		return in.finish()
	})
}
