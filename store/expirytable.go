package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// The expiry table finds old edges without reading the others. An edge of a type that expires gets an entry when it
// first has a time. Later events do not change the entry. When the entry is old enough, the edge is looked up. It is
// then removed, or gets a new entry at its present time.
//
// Removing an edge leaves its entry behind. So a type's entries are rebuilt when there are far more of them than
// edges. That runs in steps, from a cursor. The same happens when a type is first given an expiry.
//
// Entries are stored in blocks, keyed by their queue and their oldest time. Only one block of a queue, the open one,
// is not full. So a small transaction does not need a key of its own.

const (
	// blockEntries bounds a block. It is small, because a block that has partly expired is written again.
	blockEntries = 64
	// aheadBit is set in the number of a type's queue Ahead. Its queue Past has the type's own number.
	aheadBit = 1 << 31
)

// A queue describes entries of the expiry table, in order of time. Its msgpack names are part of the format.
type queue struct {
	Used    bool  `msgpack:"u,omitempty"` // it may have entries
	Oldest  int64 `msgpack:"o,omitempty"` // no entry is older than this
	Open    int64 `msgpack:"p,omitempty"` // the time in the key of its open block, if it has one
	Entries int   `msgpack:"e,omitempty"`
}

// queue returns the queue with this number.
func (t *Types) queue(number uint32) *queue {
	if number&aheadBit != 0 {
		return &t.List[number&^aheadBit].Ahead
	}
	return &t.List[number].Past
}

// queuesOf returns the numbers of a type's queues.
func queuesOf(edgeType uint32) [2]uint32 { return [2]uint32{edgeType, edgeType | aheadBit} }

// restartQueues resets a type that has no entries in the table. If it expires, its edges will get new ones.
func (t *EdgeType) restartQueues() {
	t.Past, t.Ahead, t.Stale, t.Unqueued = queue{}, queue{}, false, nil
	if t.Keep > 0 {
		t.Unqueued = &cursor{}
	}
}

// A cursor is a place in the typed table. Its msgpack names are part of the format.
type cursor struct {
	Node     uint32 `msgpack:"u"`
	Neighbor uint32 `msgpack:"v"`
}

// blockKey returns the key of an open block. The key of a full block adds a serial number.
func (v *View) blockKey(number uint32, time int64) []byte {
	return binary.BigEndian.AppendUint64(v.graph.keys.Numbered(v.table(expiryTable), number), uint64(time)^1<<63)
}

// A renewal is a later time for an edge that has an entry already, or will get one for its time before.
type renewal struct {
	TypedEdge
	before int64
}

// noteTime notes an edge whose time was before, if it may need a new entry when the transaction ends. Newest may
// advance until then, so only then is it known whether a renewal passes it.
func (w *Writer) noteTime(e TypedEdge, before int64) {
	switch types := w.Types(); {
	case types.List[e.Type].Keep == 0 || e.Time == NoTime:
	case before == NoTime || e.Time < before:
		w.expiring = append(w.expiring, e)
	case e.Time > types.Newest:
		w.renewals = append(w.renewals, renewal{e, before})
	}
}

// queueExpiring makes entries for the edges that the transaction has noted.
func (w *Writer) queueExpiring() {
	for _, r := range w.renewals {
		if newest := w.Types().Newest; r.before <= newest && r.Time > newest { // its entry may be in Past
			w.expiring = append(w.expiring, r.TypedEdge)
		}
	}
	if len(w.expiring) == 0 || !w.Head().Exists() {
		return
	}
	types, byQueue := w.editTypes(), map[uint32][]TypedEdge{}
	for _, e := range w.expiring {
		if e.Time > types.Newest {
			byQueue[e.Type|aheadBit] = append(byQueue[e.Type|aheadBit], e)
		} else {
			byQueue[e.Type] = append(byQueue[e.Type], e)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(byQueue)) {
		w.enqueue(number, byQueue[number])
		// A rebuild reads the whole typed table, so it waits until there is enough waste to be worth that.
		t := &types.List[number&^aheadBit]
		allowed := 2*t.Timed + 4*blockEntries + (int(w.Head().Order)+types.Total(w.Head()))/queueRate
		t.Stale = t.Stale || t.Past.Entries+t.Ahead.Entries > allowed
	}
}

// enqueue packs entries, with those of the queue's open block, into full blocks and a new open one.
func (w *Writer) enqueue(number uint32, edges []TypedEdge) {
	types := w.editTypes()
	q := types.queue(number)
	q.Entries += len(edges)
	open := w.blockKey(number, q.Open)
	found := w.get(open, func(value []byte) (err error) {
		edges, err = codec.DecodeExpiryBlock(edges, number&^aheadBit, q.Open, value, w.Head().Order)
		return err
	})
	if found {
		w.set(open, nil)
	}
	slices.SortFunc(edges, func(a, b TypedEdge) int { return cmp.Compare(a.Time, b.Time) })
	if !q.Used || edges[0].Time < q.Oldest {
		q.Used, q.Oldest = true, edges[0].Time
	}
	for block := range slices.Chunk(edges, blockEntries) {
		key := w.blockKey(number, block[0].Time)
		if len(block) < blockEntries {
			q.Open = block[0].Time
		} else {
			key = binary.BigEndian.AppendUint64(key, types.Blocks)
			types.Blocks++
		}
		w.set(key, codec.EncodeExpiryBlock(block))
	}
}

// dequeue removes a queue's committed blocks that start before a time, until it has about this many entries.
func (w *Writer) dequeue(ctx context.Context, number uint32, before int64, limit int) (taken []TypedEdge) {
	q := w.editTypes().queue(number)
	q.Used = false
	w.scanBlocks(ctx, number, func(key []byte, edges []TypedEdge) bool {
		if len(taken) >= limit || edges[0].Time >= before {
			q.Used, q.Oldest = true, edges[0].Time
			return false
		}
		w.set(key, nil)
		taken = append(taken, edges...)
		return true
	})
	q.Entries -= len(taken)
	return taken
}

// scanBlocks visits a queue's committed blocks, oldest first, until visit returns false.
func (v *View) scanBlocks(ctx context.Context, number uint32, visit func(key []byte, edges []TypedEdge) bool) {
	prefix := v.graph.keys.Numbered(v.table(expiryTable), number)
	// Starting at the oldest entry skips the deleted keys, which Badger keeps for a while.
	v.scanFrom(ctx, prefix, v.blockKey(number, v.Types().queue(number).Oldest), func(suffix, value []byte) error {
		if len(suffix) != 8 && len(suffix) != 16 {
			return codec.ErrMalformed
		}
		edges, err := codec.DecodeExpiryBlock(nil, number&^aheadBit, int64(binary.BigEndian.Uint64(suffix)^1<<63), value, v.Head().Order)
		if err == nil && !visit(slices.Concat(prefix, suffix), edges) {
			return errStopScan
		}
		return err
	})
}

// checkExpiry verifies that each edge that can expire has an entry at or before its time.
func (v *View) checkExpiry(ctx context.Context, edges []TypedEdge) {
	types, earliest := v.Types(), map[TypedEdge]int64{}
	identity := func(e TypedEdge) TypedEdge { return TypedEdge{Source: e.Source, Target: e.Target, Type: e.Type} }
	for edgeType := range types.List {
		for _, number := range queuesOf(uint32(edgeType)) {
			if !types.queue(number).Used {
				continue
			}
			v.scanBlocks(ctx, number, func(_ []byte, entries []TypedEdge) bool {
				for _, e := range entries {
					if known, found := earliest[identity(e)]; !found || e.Time < known {
						earliest[identity(e)] = e.Time
					}
				}
				return true
			})
		}
	}
	for _, e := range edges {
		if t := &types.List[e.Type]; t.Keep > 0 && !t.Stale && t.Unqueued == nil && e.Time != NoTime {
			if entered, found := earliest[identity(e)]; !found || entered > e.Time {
				v.Damaged("an edge between node numbers %d and %d would not expire in time", e.Source, e.Target)
			}
		}
	}
}
