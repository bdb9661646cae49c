package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// The expiry table finds old edges without reading the others. Each transaction adds parcels to it, which
// name the edges whose times it raised, under a key of their type and their oldest time. Nothing is taken
// out when an edge changes, so an entry is only a reminder: once it is old enough, the edge is looked up,
// and removed if it is still that old. Only types that expire have entries. When a type begins to, or
// a new edition starts with an empty table, its edges are entered in steps, from a cursor.
// A type has at most one parcel that is not full, the open one, so small transactions do not cost a key each.

const (
	// parcelEdges bounds a parcel. One that has partly expired is written again, so it stays small.
	parcelEdges = 64
	// queueRate is how many edges can be entered in the table for the cost of removing one.
	queueRate = 32
)

// A cursor is a place in the typed table. Its msgpack names are part of the format.
type cursor struct {
	Node     uint32 `msgpack:"u"`
	Neighbor uint32 `msgpack:"v"`
}

// parcelKey returns the key of an open parcel. That of a full one goes on with a serial number.
func (v *View) parcelKey(number uint32, time int64) []byte {
	return binary.BigEndian.AppendUint64(v.graph.keys.numbered(v.table(expiryTable), number), uint64(time)^1<<63)
}

// queueExpiring enters the edges that the transaction has given a later time.
func (w *Writer) queueExpiring() {
	if len(w.expiring) == 0 || !w.Head().Exists() {
		return
	}
	byType := map[uint32][]TypedEdge{}
	for _, e := range w.expiring {
		byType[e.Type] = append(byType[e.Type], e)
	}
	for _, number := range slices.Sorted(maps.Keys(byType)) {
		w.queue(number, byType[number])
	}
}

// queue packs edges of one type, and those of its open parcel, into full parcels and a new open one.
func (w *Writer) queue(number uint32, edges []TypedEdge) {
	types := w.editTypes()
	t := &types.List[number]
	open := w.parcelKey(number, t.Open)
	if w.get(open, func(value []byte) (err error) {
		edges, err = w.decodeParcel(edges, number, t.Open, value)
		return err
	}) {
		w.set(open, nil)
	}
	slices.SortFunc(edges, func(a, b TypedEdge) int { return cmp.Compare(a.Time, b.Time) })
	if !t.Queued || edges[0].Time < t.Oldest {
		t.Queued, t.Oldest = true, edges[0].Time
	}
	for parcel := range slices.Chunk(edges, parcelEdges) {
		key := w.parcelKey(number, parcel[0].Time)
		if len(parcel) < parcelEdges {
			t.Open = parcel[0].Time
		} else {
			key = binary.BigEndian.AppendUint64(key, types.Parcels)
			types.Parcels++
		}
		w.set(key, encodeParcel(parcel))
	}
}

func encodeParcel(edges []TypedEdge) (value []byte) {
	time := edges[0].Time
	for _, e := range edges {
		value = binary.AppendUvarint(binary.AppendUvarint(value, uint64(e.Source)), uint64(e.Target))
		value, time = appendInterval(value, e.Time-time), e.Time
	}
	return value
}

// decodeParcel appends the entries of a parcel whose key has this type and time.
func (v *View) decodeParcel(edges []TypedEdge, number uint32, time int64, value []byte) ([]TypedEdge, error) {
	in, order := decoder{rest: value, bad: len(value) == 0}, v.Head().Order
	for len(in.rest) > 0 && !in.bad {
		e := TypedEdge{Source: in.number(), Target: in.number(), Type: number}
		time += in.interval()
		e.Time, in.bad = time, in.bad || max(e.Source, e.Target) >= order
		edges = append(edges, e)
	}
	return edges, in.finish()
}

// scanParcels visits a type's committed parcels, oldest first, until visit returns false.
func (v *View) scanParcels(ctx context.Context, number uint32, visit func(key []byte, edges []TypedEdge) bool) {
	prefix := v.graph.keys.numbered(v.table(expiryTable), number)
	// Starting at the oldest passes over the deleted keys, which Badger keeps for a while.
	v.scanFrom(ctx, prefix, v.parcelKey(number, v.Types().At(number).Oldest), func(suffix, value []byte) error {
		if len(suffix) != 8 && len(suffix) != 16 {
			return errMalformed
		}
		edges, err := v.decodeParcel(nil, number, int64(binary.BigEndian.Uint64(suffix)^1<<63), value)
		if err == nil && !visit(slices.Concat(prefix, suffix), edges) {
			return errStopScan
		}
		return err
	})
}

// SetKeep makes a type's edges expire after this many milliseconds, or with 0 never.
func (w *Writer) SetKeep(name string, keep int64) error {
	if number, found := w.Types().Find(name); found && w.Types().At(number).Keep == keep {
		return nil
	}
	types := w.editTypes()
	number, err := types.Name(name, w.Head())
	if err != nil {
		return err
	}
	t := &types.List[number]
	switch {
	case keep == 0:
		t.Unqueued = nil
	case t.Keep == 0 && t.Timed > 0:
		t.Unqueued = &cursor{}
	}
	t.Keep = keep
	return nil
}

// NextExpiry returns the earliest time on the clock at which Expire has work, unless that needs
// another write first. An edge's age is counted to the graph's newest time or the clock, whichever is earlier.
func (t *Types) NextExpiry() (clock int64, pending bool) {
	clock = math.MaxInt64
	for i := range t.List {
		switch e := &t.List[i]; {
		case e.Unqueued != nil, e.Queued && e.Keep == 0:
			return NoTime, true
		case e.Queued && e.Oldest+e.Keep < t.Newest:
			clock, pending = min(clock, e.Oldest+e.Keep+1), true
		}
	}
	return clock, pending
}

// Expire does about as much work as removing this many edges, toward removing all that are too old
// by the clock. Call it once in a WriteAlone.
func (w *Writer) Expire(ctx context.Context, clock int64, work int) {
	types := w.editTypes()
	now := min(clock, types.Newest)
	for number := uint32(0); int(number) < len(types.List) && work > 0; number++ {
		switch t := &types.List[number]; {
		case t.Unqueued != nil:
			work -= w.queueStored(number, work*queueRate)/queueRate + 1
		case t.Queued && (t.Keep == 0 || t.Oldest+t.Keep < now):
			work -= w.expireType(ctx, number, now, work)
		}
	}
}

// queueStored enters a type's edges from its cursor on, and returns how many it has looked at.
func (w *Writer) queueStored(number uint32, most int) (seen int) {
	const readCost = 8 // of a chunk, in edges
	t := &w.editTypes().List[number]
	at := *t.Unqueued
	for seen < most && at.Node < w.Head().Order && w.err == nil {
		chunk := w.typedChunkOf(at.Node, at.Neighbor)
		for _, e := range chunk.edges {
			if e.Type == number && e.Source == at.Node && e.Target >= at.Neighbor && e.Time != NoTime {
				w.expiring = append(w.expiring, e)
			}
		}
		if seen += len(chunk.edges) + readCost; chunk.at+1 < len(chunk.floors) {
			at.Neighbor = chunk.floors[chunk.at+1]
		} else {
			at = cursor{Node: at.Node + 1}
		}
	}
	if t.Unqueued = &at; at.Node == w.Head().Order {
		t.Unqueued = nil
	}
	return seen
}

// expireType takes a type's oldest parcels out of the table, and returns how many entries they had.
func (w *Writer) expireType(ctx context.Context, number uint32, now int64, most int) (seen int) {
	t := &w.editTypes().List[number]
	var taken []TypedEdge
	t.Queued = false
	w.scanParcels(ctx, number, func(key []byte, edges []TypedEdge) bool {
		if len(taken) >= most || t.Keep > 0 && edges[0].Time+t.Keep >= now {
			t.Queued, t.Oldest = true, edges[0].Time
			return false
		}
		w.set(key, nil)
		taken = append(taken, edges...)
		return true
	})
	for _, e := range taken {
		switch {
		case t.Keep == 0:
		case e.Time+t.Keep >= now:
			w.expiring = append(w.expiring, e)
		case w.TypedEdge(e).Time == e.Time:
			w.SetTypedEdge(e) // an entry has no weight
		}
	}
	return len(taken)
}

// checkExpiry verifies that each of these edges that can expire has its entry.
func (v *View) checkExpiry(ctx context.Context, edges []TypedEdge) {
	types, entries := v.Types(), map[TypedEdge]bool{}
	for number, t := range types.List {
		if t.Queued {
			v.scanParcels(ctx, uint32(number), func(_ []byte, edges []TypedEdge) bool {
				for _, e := range edges {
					entries[e] = true
				}
				return true
			})
		}
	}
	for _, e := range edges {
		if t := types.List[e.Type]; t.Keep > 0 && t.Unqueued == nil && e.Time != NoTime {
			if e.Weight = 0; !entries[e] {
				v.Damaged("an edge between node numbers %d and %d would never expire", e.Source, e.Target)
			}
		}
	}
}
