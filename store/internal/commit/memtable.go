package commit

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A memtable holds the values of a run of commits until a checkpoint puts them in Badger. Keys are without their keyspace.
type memtable struct {
	images atomic.Pointer[tables] // see readahead.go; never nil
	frozen atomic.Bool            // its checkpoint has begun

	// Journal.mu guards the rest, once the memtable is a journal's.
	tables     tables
	first, end uint64 // the numbers of its commits
	logged     int    // the bytes of their records
	attached   []attachment
	asked      []uint64 // the tables that were to be read ahead
	readAhead  int      // bytes
	held       int      // the bytes of tables, as the database last counted them
	applied    int      // how many of its keys are in Badger, in their order
	retired    bool     // it is no longer the journal's
}

func newMemtable(first uint64) *memtable {
	m := &memtable{first: first, end: first}
	m.images.Store(new(tables))
	return m
}

// tables are in the order of their keys. The slice is never changed, so a snapshot that has it keeps the older values
// that it needs when a table is rebuilt without them.
type tables []*table

func (all tables) of(prefix uint64) *table {
	for _, t := range all {
		if t.prefix == prefix {
			return t
		}
	}
	return nil
}

// with returns the tables with t in place of any that has its prefix.
func (all tables) with(t *table) tables {
	i, found := slices.BinarySearchFunc(all, t, func(a, b *table) int { return cmp.Compare(a.prefix, b.prefix) })
	if found {
		return slices.Concat(all[:i], tables{t}, all[i+1:])
	}
	return slices.Concat(all[:i], tables{t}, all[i:])
}

func (all tables) size() (keys, bytes int) {
	for _, t := range all {
		keys, bytes = keys+t.keys, bytes+t.bytes
	}
	return keys, bytes
}

func prefixOf(key []byte) uint64 { return uint64(binary.BigEndian.Uint32(key))<<8 | uint64(key[4]) }

// key returns the bytes with which the table's keys start.
func (t *table) key() []byte {
	return binary.BigEndian.AppendUint64(nil, t.prefix)[8-codec.TableBytes:]
}

func split(key []byte) splitKey {
	suffix := key[codec.TableBytes:]
	return splitKey{prefixOf(key), suffix, uint64(Hash(suffix)) % (1 << hashBits)}
}

// sharedKeys is the size from which two goroutines add a commit.
const sharedKeys = 4096

// add puts a commit's entries, whose keys have a keyspace of this length, and returns them encoded. Each is a delta
// where memory has its old value: this memtable, or below, of which it is the top. below may be nil.
func (m *memtable) add(entries []codec.Entry, keyspace int, commit uint64, below *unapplied) []byte {
	type work struct {
		*table
		entries []int32
	}
	var jobs []work
	for i, e := range entries {
		prefix := prefixOf(e.Key[keyspace:])
		at := slices.IndexFunc(jobs, func(w work) bool { return w.prefix == prefix })
		if at < 0 {
			at, jobs = len(jobs), append(jobs, work{table: m.tableFor(prefix, commit)})
		}
		jobs[at].entries = append(jobs[at].entries, int32(i))
	}
	var taken atomic.Int32
	encode := func() []byte {
		const usualChange = 24 // bytes
		changes := codec.Changes{Bytes: make([]byte, 0, usualChange*len(entries))}
		for at := int(taken.Add(1)) - 1; at < len(jobs); at = int(taken.Add(1)) - 1 {
			for some := range slices.Chunk(jobs[at].entries, fetchKeys) {
				addSome(jobs[at].table, entries, some, keyspace, commit, below, &changes)
			}
		}
		return changes.Bytes
	}
	if len(entries) < sharedKeys {
		return encode()
	}
	slices.SortFunc(jobs, func(a, b work) int { return len(b.entries) - len(a.entries) })
	var others []byte
	helper := parallel.Start(func() { others = encode() })
	own := encode()
	helper.Wait()
	return append(own, others...)
}

func addSome(t *table, entries []codec.Entry, some []int32, keyspace int, commit uint64, below *unapplied, changes *codec.Changes) {
	var keys [fetchKeys]splitKey
	for i, at := range some {
		keys[i] = split(entries[at].Key[keyspace:])
	}
	t.fetchFor(keys[:len(some)])
	if image := below.image(t.prefix); image != nil {
		image.fetchFor(keys[:len(some)])
	}
	for i, at := range some {
		e := entries[at]
		old, found := t.put(keys[i], e.Value, commit)
		if !found && below != nil {
			old, _ = below.findBelow(keys[i], len(below.layers)-1)
		}
		changes.Add(e.Key[keyspace:], old, e.Value)
	}
}

// tableFor returns the table to which a commit adds. It first rebuilds one that is mostly older values.
func (m *memtable) tableFor(prefix, commit uint64) *table {
	const slack = 64 << 10
	t := m.tables.of(prefix)
	switch {
	case t == nil:
		t = newTable(prefix, 1)
	case t.stale > t.live+slack:
		t = t.rebuilt(commit + 1)
	default:
		return t
	}
	m.tables = m.tables.with(t)
	return t
}

// unapplied is what Badger may lack of the commits below end. It never changes.
type unapplied struct {
	layers []layer // oldest first, and never empty; the last takes the commits
	end    uint64
}

// A layer is a memtable with the tables that it had after some commit.
type layer struct {
	*memtable
	pinned tables
}

func layerOf(m *memtable) layer { return layer{m, m.tables} }

func (u *unapplied) oldest() *memtable { return u.layers[0].memtable }
func (u *unapplied) top() *memtable    { return u.layers[len(u.layers)-1].memtable }

// image returns what has been read ahead of a table, or nil.
func (u *unapplied) image(prefix uint64) *table {
	if u == nil {
		return nil
	}
	return u.oldest().images.Load().of(prefix)
}

// find returns a key's value, if memory has that. A key that does not exist has nil.
func (u *unapplied) find(key []byte) (value []byte, known bool) {
	return u.findBelow(split(key), len(u.layers))
}

// findBelow is find for only this many of the layers.
func (u *unapplied) findBelow(k splitKey, layers int) (value []byte, known bool) {
	for i := layers - 1; i >= 0; i-- {
		if t := u.layers[i].pinned.of(k.prefix); t != nil {
			if value, found := t.find(k, u.end); found {
				return value, true
			}
		}
	}
	image := u.image(k.prefix)
	if image != nil {
		value, _ = image.find(k, u.end)
	}
	return value, image != nil
}

// sorted returns the entries whose keys have a prefix, in order from a given key on. The prefix holds at least a table.
func (u *unapplied) sorted(prefix, from []byte) []codec.Entry {
	type rank struct {
		start uint64 // of the key, so that most comparisons read no other memory
		found int
	}
	var found []codec.Entry
	var ranks []rank
	for _, l := range slices.Backward(u.layers) {
		t := l.pinned.of(prefixOf(prefix))
		if t == nil {
			continue
		}
		if len(from) == codec.TableBytes {
			most := len(*t.slots.Load()) * 3 / 4
			found, ranks = slices.Grow(found, most), slices.Grow(ranks, most)
		}
		for _, e := range t.all(u.end) {
			if bytes.HasPrefix(e.key, prefix[codec.TableBytes:]) && bytes.Compare(e.key, from[codec.TableBytes:]) >= 0 {
				var start [8]byte
				copy(start[:], e.key)
				ranks = append(ranks, rank{binary.BigEndian.Uint64(start[:]), len(found)})
				found = append(found, codec.Entry{Key: e.key, Value: e.value})
			}
		}
	}
	slices.SortFunc(ranks, func(a, b rank) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(bytes.Compare(found[a.found].Key, found[b.found].Key), a.found-b.found)
	})
	entries := make([]codec.Entry, 0, len(ranks))
	for i, r := range ranks {
		if i == 0 || r.start != ranks[i-1].start || !bytes.Equal(found[r.found].Key, found[ranks[i-1].found].Key) {
			entries = append(entries, found[r.found])
		}
	}
	return entries
}
