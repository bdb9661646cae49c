package commit

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Values maps keys to values, where nil deletes. Unlike with a Go map, one hash of a key can search many sets, and no
// key is copied. The zero value is empty.
type Values struct {
	Entries []codec.Entry // in the order in which their keys were first put
	slots   []uint64      // open addressing: a key's hash, and below it the place of its entry plus 1
	Bytes   int           // that the entries take on disk, about
}

var keySeed = maphash.MakeSeed()

// Hash returns what Values.Find needs of a key.
func Hash(key []byte) uint32 { return uint32(maphash.Bytes(keySeed, key)) }

// slot returns the slot that holds a key, or the empty one that would.
func (s *Values) slot(key []byte, hash uint32) *uint64 {
	mask := uint32(len(s.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if slot := s.slots[i]; slot == 0 || uint32(slot>>32) == hash && bytes.Equal(s.Entries[uint32(slot)-1].Key, key) {
			return &s.slots[i]
		}
	}
}

// Find returns a key's value, and whether the set has the key.
func (s *Values) Find(key []byte, hash uint32) (value []byte, found bool) {
	if len(s.Entries) == 0 {
		return nil, false
	}
	if slot := *s.slot(key, hash); slot != 0 {
		return s.Entries[uint32(slot)-1].Value, true
	}
	return nil, false
}

// Put sets a key, and keeps both slices.
func (s *Values) Put(key, value []byte) {
	s.Grow(1)
	hash := Hash(key)
	slot := s.slot(key, hash)
	if *slot == 0 {
		s.Entries = append(s.Entries, codec.Entry{Key: key})
		*slot = uint64(hash)<<32 | uint64(len(s.Entries))
		s.Bytes += len(key) + codec.EntryOverhead
	}
	e := &s.Entries[uint32(*slot)-1]
	s.Bytes += len(value) - len(e.Value)
	e.Value = value
}

// PutAll puts the entries of another set.
func (s *Values) PutAll(other *Values) {
	s.Grow(len(other.Entries))
	for _, e := range other.Entries {
		s.Put(e.Key, e.Value)
	}
}

// Grow makes room for more keys, with at least half of the slots left empty.
func (s *Values) Grow(more int) {
	needed := 2 * (len(s.Entries) + more)
	if needed <= len(s.slots) {
		return
	}
	const minSlots = 16 // enough for a transaction of one edge
	old := s.slots
	s.slots = make([]uint64, max(1<<bits.Len(uint(needed-1)), minSlots))
	s.Entries = slices.Grow(s.Entries, len(s.slots)/2-len(s.Entries))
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

// Clone returns a set that can be changed, with room for more entries.
func (s *Values) Clone(more int) *Values {
	return &Values{append(make([]codec.Entry, 0, len(s.Entries)+more), s.Entries...), slices.Clone(s.slots), s.Bytes}
}

// Layers are sets that nobody changes, oldest first. A key's value is that of the last set that has it.
type Layers []*Values

// Find returns a key's value, and whether any set has the key.
func (l Layers) Find(key []byte) (value []byte, found bool) {
	if len(l) == 0 {
		return nil, false
	}
	hash := Hash(key)
	for i := len(l) - 1; i >= 0 && !found; i-- {
		value, found = l[i].Find(key, hash)
	}
	return value, found
}

// Size returns the keys and the bytes of all sets, counting a key in each set that has it.
func (l Layers) Size() (keys, bytes int) {
	for _, set := range l {
		keys, bytes = keys+len(set.Entries), bytes+set.Bytes
	}
	return keys, bytes
}

// flat returns one set with the same values, which the caller must not change.
func (l Layers) flat() *Values {
	if len(l) == 0 {
		return &Values{}
	}
	if len(l) == 1 {
		return l[0]
	}
	all := l[0].Clone(0)
	for _, set := range l[1:] {
		all.PutAll(set)
	}
	return all
}

// mergedKeys is the size up to which sets are merged as they are added, so that a lookup has few to search.
const mergedKeys = 2048

// with returns the layers with a set on top, and leaves l and its first few sets as they are.
func (l Layers) with(set *Values, keep int) Layers {
	for len(l) > keep {
		below := l[len(l)-1]
		if n := len(below.Entries); n > 2*len(set.Entries) || n+len(set.Entries) > mergedKeys {
			break
		}
		l, set = l[:len(l)-1], Layers{below, set}.flat()
	}
	return append(slices.Clip(l), set)
}

// sorted returns the entries whose keys have a prefix, in order from a given key on.
func (l Layers) sorted(prefix, from []byte) []codec.Entry {
	var found Values
	for _, set := range l {
		for _, e := range set.Entries {
			if bytes.HasPrefix(e.Key, prefix) && bytes.Compare(e.Key, from) >= 0 {
				found.Put(e.Key, e.Value)
			}
		}
	}
	slices.SortFunc(found.Entries, func(a, b codec.Entry) int { return bytes.Compare(a.Key, b.Key) })
	return found.Entries
}
