package store

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

// A valueSet maps keys to values, where nil deletes. It stands in for a Go map because one hash of a
// key serves to search many sets, and because it makes no copy of a key. The zero value is empty.
type valueSet struct {
	entries []entry  // in the order in which their keys were first put
	slots   []uint64 // open addressing: a key's hash, and below it the place of its entry plus 1
	bytes   int      // that the entries take on disk, about
}

var keySeed = maphash.MakeSeed()

func hashKey(key []byte) uint32 { return uint32(maphash.Bytes(keySeed, key)) }

// slot returns the slot that holds a key, or the empty one that would.
func (s *valueSet) slot(key []byte, hash uint32) *uint64 {
	mask := uint32(len(s.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if slot := s.slots[i]; slot == 0 || uint32(slot>>32) == hash && bytes.Equal(s.entries[uint32(slot)-1].key, key) {
			return &s.slots[i]
		}
	}
}

func (s *valueSet) find(key []byte, hash uint32) (value []byte, found bool) {
	if len(s.entries) == 0 {
		return nil, false
	}
	if slot := *s.slot(key, hash); slot != 0 {
		return s.entries[uint32(slot)-1].value, true
	}
	return nil, false
}

// put keeps both slices.
func (s *valueSet) put(key, value []byte) {
	s.grow(1)
	hash := hashKey(key)
	slot := s.slot(key, hash)
	if *slot == 0 {
		s.entries = append(s.entries, entry{key: key})
		*slot = uint64(hash)<<32 | uint64(len(s.entries))
		s.bytes += len(key) + entryOverhead
	}
	e := &s.entries[uint32(*slot)-1]
	s.bytes += len(value) - len(e.value)
	e.value = value
}

func (s *valueSet) putAll(other *valueSet) {
	s.grow(len(other.entries))
	for _, e := range other.entries {
		s.put(e.key, e.value)
	}
}

// grow makes room for more keys, with at least half of the slots left empty.
func (s *valueSet) grow(more int) {
	needed := 2 * (len(s.entries) + more)
	if needed <= len(s.slots) {
		return
	}
	const leastSlots = 16 // enough for a transaction of one edge
	old := s.slots
	s.slots = make([]uint64, max(1<<bits.Len(uint(needed-1)), leastSlots))
	s.entries = slices.Grow(s.entries, len(s.slots)/2-len(s.entries))
	mask := uint32(len(s.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := uint32(slot>>32) & mask
		for s.slots[i] != 0 {
			i = (i + 1) & mask
		}
		s.slots[i] = slot
	}
}

// clone returns a set that can be changed, with room for more entries.
func (s *valueSet) clone(more int) *valueSet {
	return &valueSet{append(make([]entry, 0, len(s.entries)+more), s.entries...), slices.Clone(s.slots), s.bytes}
}

// layers are sets that nobody changes, oldest first. A key's value is that of the last set that has it.
type layers []*valueSet

func (l layers) find(key []byte) (value []byte, found bool) {
	if len(l) == 0 {
		return nil, false
	}
	hash := hashKey(key)
	for i := len(l) - 1; i >= 0 && !found; i-- {
		value, found = l[i].find(key, hash)
	}
	return value, found
}

// size returns the keys and the bytes of all sets, counting a key in each set that has it.
func (l layers) size() (keys, bytes int) {
	for _, set := range l {
		keys, bytes = keys+len(set.entries), bytes+set.bytes
	}
	return keys, bytes
}

// flat returns one set with the same values, which the caller must not change.
func (l layers) flat() *valueSet {
	if len(l) == 0 {
		return &valueSet{}
	}
	if len(l) == 1 {
		return l[0]
	}
	all := l[0].clone(0)
	for _, set := range l[1:] {
		all.putAll(set)
	}
	return all
}

// mergedKeys is the size up to which sets are merged as they are added, so that a lookup has few to search.
const mergedKeys = 2048

// with returns the layers with a set on top, and leaves l and its first few sets as they are.
func (l layers) with(set *valueSet, keep int) layers {
	for len(l) > keep {
		below := l[len(l)-1]
		if n := len(below.entries); n > 2*len(set.entries) || n+len(set.entries) > mergedKeys {
			break
		}
		l, set = l[:len(l)-1], layers{below, set}.flat()
	}
	return append(slices.Clip(l), set)
}

// sorted returns the entries whose keys have a prefix, in order from a given key on.
func (l layers) sorted(prefix, from []byte) []entry {
	var found valueSet
	for _, set := range l {
		for _, e := range set.entries {
			if bytes.HasPrefix(e.key, prefix) && bytes.Compare(e.key, from) >= 0 {
				found.put(e.key, e.value)
			}
		}
	}
	slices.SortFunc(found.entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
	return found.entries
}

// A slab hands out the memory of many small keys and values from few allocations.
type slab struct {
	free  []byte // empty, with the capacity that is left
	block int    // the size of the last allocation
}

// room returns an empty slice to append up to n bytes to, and then to pass to keep.
func (s *slab) room(n int) []byte {
	const leastBlock, mostBlock = 1 << 10, 256 << 10
	if cap(s.free) < n {
		s.block = min(max(2*s.block, leastBlock), mostBlock)
		s.free = make([]byte, 0, max(s.block, n))
	}
	return s.free[:0:n]
}

func (s *slab) keep(filled []byte) []byte {
	s.free = s.free[len(filled):len(filled)]
	return slices.Clip(filled)
}
