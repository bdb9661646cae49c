package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// The expiry table finds old edges without reading the others. An edge of a type that expires gets an
// entry when it first has a time. The entry is only a reminder, and later events leave it alone: once it
// is old enough the edge is looked up, and is removed or entered again at the time that it has by then.
// Removing an edge leaves its entry behind, so a type's entries are made again once they far outnumber
// its edges. They are then entered in steps, from a cursor, as they are when a type begins to expire.
//
// Entries are stored in parcels, under a key of their queue and their oldest time. A queue has at most one
// parcel that is not full, the open one, so small transactions do not cost a key each.

const (
	// parcelEdges bounds a parcel. One that has partly expired is written again, so it stays small.
	blockEntries = 64
	// aheadBit tells the number of a type's queue Ahead from that of its queue Past, which is the type's own.
	aheadBit = 1 << 31
)

// A queue describes entries of the expiry table that fall due in order of time. Its msgpack names are part of the format.
type queue struct {
	Used    bool  `msgpack:"u,omitempty"` // it may have entries,
	Oldest  int64 `msgpack:"o,omitempty"` // none of them older than this
	Open    int64 `msgpack:"p,omitempty"` // the time in the key of its open parcel, if it has one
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

// restartQueues is for a type that has no entries in the table: it will enter its edges if they expire.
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

// parcelKey returns the key of an open parcel. That of a full one goes on with a serial number.
func (v *View) blockKey(number uint32, time int64) []byte {
	return binary.BigEndian.AppendUint64(v.graph.keys.Numbered(v.table(expiryTable), number), uint64(time)^1<<63)
}

// noteTime has an edge entered when the transaction ends, if it needs that now that its time is no longer
// before. One that has an entry in Past is noted with no weight: it needs another only if it ends up past Newest.
func (w *Writer) noteTime(e TypedEdge, before int64) {
	switch types := w.Types(); {
	case types.List[e.Type].Keep == 0 || e.Time == NoTime:
	case before == NoTime || e.Time < before:
		w.expiring = append(w.expiring, e)
	case before <= types.Newest && e.Time > types.Newest:
		e.Weight = 0
		w.expiring = append(w.expiring, e)
	}
}

// queueExpiring enters the edges that the transaction has noted.
func (w *Writer) queueExpiring() {
	if len(w.expiring) == 0 || !w.Head().Exists() {
		return
	}
	types, byQueue := w.editTypes(), map[uint32][]TypedEdge{}
	for _, e := range w.expiring {
		if e.Time > types.Newest {
			byQueue[e.Type|aheadBit] = append(byQueue[e.Type|aheadBit], e)
		} else if e.Weight > 0 {
			byQueue[e.Type] = append(byQueue[e.Type], e)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(byQueue)) {
		w.enqueue(number, byQueue[number])
		// Making the entries again reads the whole typed table, so the waste must pay for that.
		t := &types.List[number&^aheadBit]
		allowed := 2*t.Timed + 4*blockEntries + (int(w.Head().Order)+types.Total(w.Head()))/queueRate
		t.Stale = t.Stale || t.Past.Entries+t.Ahead.Entries > allowed
	}
}

// enqueue packs entries, and those of the queue's open parcel, into full parcels and a new open one.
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

// dequeue takes out a queue's committed parcels that start before a time, until it has about this many entries.
func (w *Writer) dequeue(ctx context.Context, number uint32, before int64, most int) (taken []TypedEdge) {
	q := w.editTypes().queue(number)
	q.Used = false
	w.scanBlocks(ctx, number, func(key []byte, edges []TypedEdge) bool {
		if len(taken) >= most || edges[0].Time >= before {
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

// scanParcels visits a queue's committed parcels, oldest first, until visit returns false.
func (v *View) scanBlocks(ctx context.Context, number uint32, visit func(key []byte, edges []TypedEdge) bool) {
	prefix := v.graph.keys.Numbered(v.table(expiryTable), number)
	// Starting at the oldest passes over the deleted keys, which Badger keeps for a while.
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

// checkExpiry verifies that each of these edges that can expire has an entry that is no later than itself.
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
