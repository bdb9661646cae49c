package commit

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// A table is a hash table of the keys that have one table group and letter, with the values that each commit gave them.
// One goroutine at a time adds to it, while any number read it without a lock. Its entries are packed in blocks that
// only grow, so a lookup misses the processor's cache twice at most, and the garbage collector has nothing to follow.
type table struct {
	prefix uint64
	slots  atomic.Pointer[[]uint64] // open addressing: a key's hash, and below it the place of its newest entry
	blocks atomic.Pointer[[][]byte]

	// Only the goroutine that adds uses these.
	keys        int
	used        int // of the last block
	live, stale int // bytes in the newest entries, and in the others
	bytes       int // of memory
}

// A place is the number of an entry's block plus 1, and its offset there. 0 is none.
type place uint64

const (
	offsetBits = 18
	placeBits  = 36
	hashBits   = 64 - placeBits

	minBlock, maxBlock = 512, 1 << offsetBits // a longer entry has a block to itself
)

// An entry is a key's value from one commit on. It is packed as four varints, the key and the value.
type entry struct {
	commit uint64
	older  place
	key    []byte // without its table
	value  []byte // nil for a deletion
}

// A splitKey is a key as a table looks it up.
type splitKey struct {
	prefix uint64
	suffix []byte
	hash   uint64 // of suffix, in hashBits
}

func newTable(prefix uint64, keys int) *table {
	t := &table{prefix: prefix}
	t.slots.Store(new([]uint64))
	t.blocks.Store(new([][]byte))
	t.reserve(keys)
	return t
}

func (t *table) at(p place) []byte { return (*t.blocks.Load())[p>>offsetBits-1][p%maxBlock:] }

func (t *table) entry(p place) entry {
	rest := t.at(p)
	var fields [4]uint64
	for i := range fields {
		field, size := uint64(rest[0]), 1
		if field >= 0x80 {
			field, size = binary.Uvarint(rest)
		}
		fields[i], rest = field, rest[size:]
	}
	e := entry{commit: fields[0], older: place(fields[1]), key: rest[:fields[2]]}
	if length := fields[3]; length > 0 {
		e.value = rest[fields[2]:][: length-1 : length-1]
	}
	return e
}

// before returns the newest entry from p on whose commit is below end, and whether there is one.
func (t *table) before(p place, end uint64) (e entry, found bool) {
	for ; p != 0; p = e.older {
		e = t.entry(p)
		if e.commit < end {
			return e, true
		}
	}
	return entry{}, false
}

// slot returns the slot that holds a key with its newest entry, or else the empty one that would.
func (t *table) slot(k splitKey) (slot *uint64, p place, newest entry) {
	slots := *t.slots.Load()
	mask := uint64(len(slots) - 1)
	for i := k.hash & mask; ; i = (i + 1) & mask {
		held := atomic.LoadUint64(&slots[i])
		if held == 0 {
			return &slots[i], 0, entry{}
		}
		if held>>placeBits != k.hash {
			continue
		}
		p = place(held % (1 << placeBits))
		if e := t.entry(p); bytes.Equal(e.key, k.suffix) {
			return &slots[i], p, e
		}
	}
}

// find returns a key's value after the commits below end, and whether the table has that.
func (t *table) find(k splitKey, end uint64) (value []byte, found bool) {
	_, p, e := t.slot(k)
	found = p != 0
	if found && e.commit >= end {
		e, found = t.before(e.older, end)
	}
	return e.value, found
}

// put adds a copy of a key's value, and returns the one that the table had.
func (t *table) put(k splitKey, value []byte, commit uint64) (old []byte, found bool) {
	t.reserve(1)
	slot, older, e := t.slot(k)
	if older == 0 {
		t.keys++
	} else {
		t.live, t.stale = t.live-e.size(), t.stale+e.size()
	}
	atomic.StoreUint64(slot, k.hash<<placeBits|uint64(t.pack(entry{commit, older, k.suffix, value})))
	return e.value, older != 0
}

// size returns the bytes of an entry, about.
func (e entry) size() int { return 8 + len(e.key) + len(e.value) }

func (t *table) pack(e entry) place {
	blocks := *t.blocks.Load()
	if needed := 4*binary.MaxVarintLen64 + len(e.key) + len(e.value); len(blocks) == 0 || t.used+needed > min(len(blocks[len(blocks)-1]), maxBlock) {
		size := max(min(max(t.bytes/2, minBlock), maxBlock), needed)
		t.used, t.bytes = 0, t.bytes+size
		blocks = append(blocks, make([]byte, size))
		t.blocks.Store(new(blocks))
	}
	length := 0
	if e.value != nil {
		length = len(e.value) + 1
	}
	p, packed := place(len(blocks))<<offsetBits|place(t.used), blocks[len(blocks)-1][:t.used]
	for _, field := range [...]uint64{e.commit, uint64(e.older), uint64(len(e.key)), uint64(length)} {
		packed = binary.AppendUvarint(packed, field)
	}
	t.used, t.live = len(append(append(packed, e.key...), e.value...)), t.live+e.size()
	return p
}

// reserve makes room for more keys, with a quarter of the slots left empty. A reader that still has the old slots finds
// in them all that it may see.
func (t *table) reserve(more int) {
	old, needed := *t.slots.Load(), (t.keys+more)*4/3+1
	if needed <= len(old) {
		return
	}
	slots := make([]uint64, 1<<bits.Len(uint(needed)))
	for _, held := range old {
		if held != 0 {
			insert(slots, held)
		}
	}
	t.bytes += 8 * (len(slots) - len(old))
	t.slots.Store(&slots)
}

// insert fills a slot for a key that has none, in slots that nobody reads yet.
func insert(slots []uint64, held uint64) {
	mask := uint64(len(slots) - 1)
	i := held >> placeBits & mask
	for slots[i] != 0 {
		i = (i + 1) & mask
	}
	slots[i] = held
}

// index fills the slots of a new table, whose entries are packed.
func (t *table) index(held []uint64) {
	t.reserve(len(held))
	t.keys = len(held)
	slots := *t.slots.Load()
	for _, h := range held {
		insert(slots, h)
	}
}

// all yields every key's hash and its entry after the commits below end, in no set order.
func (t *table) all(end uint64) iter.Seq2[uint64, entry] {
	return func(yield func(uint64, entry) bool) {
		slots := *t.slots.Load()
		var held [fetchKeys]uint64
		for next := 0; next < len(slots); {
			count := 0
			for ; next < len(slots) && count < len(held); next++ {
				held[count] = atomic.LoadUint64(&slots[next])
				count += int(min(held[count], 1))
			}
			t.fetch(held[:count])
			for _, h := range held[:count] {
				if e, found := t.before(place(h%(1<<placeBits)), end); found && !yield(h>>placeBits, e) {
					return
				}
			}
		}
	}
}

// rebuilt returns a table with only each key's value after the commits below end.
func (t *table) rebuilt(end uint64) *table {
	next := newTable(t.prefix, t.keys)
	slots := *next.slots.Load()
	for hash, e := range t.all(end) {
		e.older = 0
		next.keys++
		insert(slots, hash<<placeBits|uint64(next.pack(e)))
	}
	return next
}

// fetchKeys is how many lookups wait for memory together. One after another, they would spend most of their time so.
const fetchKeys = 32

// fetch starts to bring the entries of these slots into the processor's cache.
func (t *table) fetch(held []uint64) {
	for _, h := range held {
		if h != 0 {
			simd.Fetch(&t.at(place(h % (1 << placeBits)))[0])
		}
	}
}

// fetchFor does the same for the slots and entries of up to fetchKeys keys.
func (t *table) fetchFor(keys []splitKey) {
	slots := *t.slots.Load()
	var held [fetchKeys]uint64
	for i, k := range keys {
		held[i] = atomic.LoadUint64(&slots[k.hash&uint64(len(slots)-1)])
	}
	for i, k := range keys {
		for at := k.hash + 1; held[i] != 0 && held[i]>>placeBits != k.hash; at++ {
			held[i] = atomic.LoadUint64(&slots[at&uint64(len(slots)-1)])
		}
	}
	t.fetch(held[:len(keys)])
}
