package summarize

import "math/bits"

const (
	shortRowSlots = 16      // per target of a short row, so that most lookups meet a free slot at once
	cachedSlots   = 1 << 14 // 128 KiB: past this, room would cost more in cache misses than it saves in probes
	hubSlots      = 2       // per target of a hub's row, which keeps linear probing short
	minSlots      = 256     // 2 KiB, below which a smaller table saves nothing

	golden = 0x9e3779b1 // a prime near 2³² over the golden ratio, which spreads near numbers apart
)

// table is a hash table of one row's weights by target. It uses only as much of its memory as the
// row needs, so it stays in the fastest cache however large the graph is.
type table struct {
	slots []entry  // a power of two in use; one of weight 0 is free
	used  []uint32 // the slots taken, in order
	shift uint8
	_     [72]byte // keeps two workers' tables off one cache line
}

// reset empties the table and makes room for that many targets.
func (t *table) reset(targets int) {
	for _, at := range t.used {
		t.slots[at] = entry{}
	}
	width := min(bits.Len(uint(max(min(shortRowSlots*targets, cachedSlots), hubSlots*targets, minSlots))), 32)
	if cap(t.slots) < 1<<width {
		t.slots = make([]entry, 1<<width)
	}
	t.slots, t.used, t.shift = t.slots[:1<<width], t.used[:0], uint8(32-width)
}

// home returns the slot at which the search for target starts.
func (t *table) home(target uint32) uint32 { return target * golden >> (t.shift & 31) }

// find returns target's slot, or the free one where it belongs.
func (t *table) find(target uint32) uint32 {
	at := t.home(target)
	for t.slots[at].weight != 0 && t.slots[at].target != target {
		at = (at + 1) & uint32(len(t.slots)-1)
	}
	return at
}

// weight returns target's weight, or 0.
func (t *table) weight(target uint32) float32 { return t.slots[t.find(target)].weight }

// add adds a positive weight to target's.
func (t *table) add(e entry) {
	at := t.find(e.target)
	if t.slots[at].weight == 0 {
		t.used = append(t.used, at)
	}
	t.slots[at] = entry{e.target, t.slots[at].weight + e.weight}
}
