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
	}
	s.Entries[uint32(*slot)-1].Value = value
}

// PutAll puts entries in order.
func (s *Values) PutAll(entries []codec.Entry) {
	s.Grow(len(entries))
	for _, e := range entries {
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
