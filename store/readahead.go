package store

import (
	"context"
	"encoding/binary"
	"maps"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A scan reads a key for about 1/16 of the cost of a lookup. So once a writer's lookups in a table have cost as much
// as a scan, it reads the rest into its cache, if there is room. Only a large transaction does this, because other
// writers wait for it.
//
// Lists are cached encoded, which is far smaller than an OpenList. For rows, only their existence is cached. This copy
// stays correct, because a value leaves it when a transaction opens the list or sets the row.
const (
	scanShare     = 16  // read ahead once 1 in this many of the keys has been looked up,
	scanShareOnce = 64  // and 1 in this many by the running transaction,
	minMisses     = 128 // and at least this many by it
)

// A tableUse is what a writer has read of one table since its cache was emptied.
type tableUse struct {
	table        Table
	misses, mine int // all lookups, and those by the running transaction
	bytes        int // that reading ahead would have cached for those lookups
	keys         int // in the table, roughly
	scanned      bool

	spans  []span // by number
	values []byte
}

// A span is a value that has been read ahead. The zero value is none.
type span struct{ start, lengthPlus1 uint32 }

const spanBytes = 8

func (w *Writer) useOf(t Table) *tableUse {
	for _, use := range w.uses {
		if use.table == t {
			return use
		}
	}
	w.uses = append(w.uses, &tableUse{table: t})
	return w.uses[len(w.uses)-1]
}

func (u *tableUse) has(id uint32) bool { return int(id) < len(u.spans) && u.spans[id].lengthPlus1 > 0 }

// take returns a value that has been read ahead, and forgets it.
func (u *tableUse) take(id uint32) (value []byte, found bool) {
	if !u.has(id) {
		return nil, false
	}
	s := u.spans[id]
	u.spans[id] = span{}
	return u.values[s.start:][:s.lengthPlus1-1], true
}

// room returns how many more bytes reading ahead may add to the cache. It leaves half for open lists.
func (w *Writer) room() int64 {
	s := w.graph.store
	const maxBytes = 1 << 31 // so that a span can address it
	return min((s.writersShare()-s.cached.writers.Load()+w.charged.Load()-int64(w.cached))/2, maxBytes-1)
}

// missed counts a lookup in a table of at least this many keys, and reports whether the table should be read now.
func (w *Writer) missed(u *tableUse, keys, bytes int) bool {
	u.misses, u.mine, u.bytes, u.keys = u.misses+1, u.mine+1, u.bytes+bytes, max(u.keys, keys)
	if u.scanned || u.misses < u.keys/scanShare || u.mine < max(u.keys/scanShareOnce, minMisses) {
		return false
	}
	u.scanned = int64(u.bytes/u.misses)*int64(u.keys) < w.room()
	return u.scanned
}

// scanUnchanged is scan, but skips the keys that this transaction or its batch has set.
func (w *Writer) scanUnchanged(t Table, decode func(suffix, value []byte) error) {
	key := w.graph.keys.Table(t)
	prefix := len(key)
	w.scan(context.Background(), t, func(suffix, value []byte) error {
		key = append(key[:prefix], suffix...)
		if _, changed := w.changedValue(key); changed {
			return nil
		}
		return decode(suffix, value)
	})
}

// readAhead keeps what choose returns for each numbered value of a table, until the room is used up.
func (w *Writer) readAhead(u *tableUse, choose func(at codec.Ref, value []byte) (kept []byte, keep bool)) {
	room := w.room()
	u.spans, u.values = make([]span, u.keys), make([]byte, 0, (u.bytes/u.misses-spanBytes)*u.keys)
	w.scanUnchanged(u.table, func(suffix, value []byte) error {
		if len(suffix) != 4 {
			return nil
		}
		id := binary.BigEndian.Uint32(suffix)
		if int64(id) >= int64(len(u.spans)) || int64(len(u.values)) > room {
			return errStopScan
		}
		if kept, keep := choose(u.table.Ref(id), value); keep {
			u.spans[id] = span{uint32(len(u.values)), uint32(len(kept) + 1)}
			u.values = append(u.values, kept...)
		}
		return nil
	})
	w.cached += spanBytes*len(u.spans) + cap(u.values)
}

// readList reads the head of a list that is not open yet.
func (w *Writer) readList(l *OpenList) (exists bool) {
	u, bytes := w.useOf(l.at.Table), spanBytes
	decode := func(value []byte) error {
		bytes += len(value)
		return codec.DecodeHead(value, &l.only.List, &l.dir)
	}
	if value, found := u.take(l.at.ID); found {
		if err := decode(value); err != nil {
			return w.decoded(w.graph.keys.Numbered(l.at.Table, l.at.ID), err)
		}
		return true
	}
	exists = w.get(w.graph.keys.Numbered(l.at.Table, l.at.ID), decode)
	if exists && w.missed(u, int(l.at.ID)+1, bytes) {
		w.readAhead(u, func(at codec.Ref, value []byte) ([]byte, bool) { return value, at != l.at && w.lists.get(at) == nil })
	}
	return exists
}

// Has reports whether there is a row. In a large transaction it costs less than At.
func (r Rows) Has(id uint32) bool {
	w := r.view.writer
	if w == nil {
		return r.At(id) != nil
	}
	u := w.useOf(r.table)
	if u.has(id) {
		return true
	}
	cached := r.tree.Get(id) != nil
	exists := r.At(id) != nil
	if exists && !cached && w.missed(u, int(id)+1, spanBytes) {
		w.readAhead(u, func(at codec.Ref, _ []byte) ([]byte, bool) {
			return nil, changed(w.current.rows, w.batch.rows, at) == nil
		})
	}
	return exists
}

// readNumbers caches the number of every node.
func (w *Writer) readNumbers() {
	order, known := w.Head().Order, w.numbers
	w.numbers = make(map[string]uint32, w.Head().Nodes)
	maps.Copy(w.numbers, known)
	w.scanUnchanged(w.table(numbersTable), func(id, value []byte) error {
		number, err := codec.DecodeNumber(value, order)
		if err != nil {
			return err
		}
		before := len(w.numbers)
		w.numbers[string(id)] = number
		if len(w.numbers) > before {
			w.cached += len(id) + numberOverhead
		}
		return nil
	})
}
