package store

import (
	"context"
	"math"
)

// An edge's age is measured from Types.Now, so an old data set is judged by its own last day. A time that is ahead of
// the clock when it is written never moves Now, then or later. While such an edge is later than Now, it ages by the
// clock. So a stream whose own clock runs fast still expires.

// queueRate is how many entries can be made or deleted for the cost of removing one edge.
const queueRate = 32

// SetKeep makes a type's edges expire after this many milliseconds. 0 means never.
func (w *Writer) SetKeep(name string, keep int64) error {
	if number, found := w.Types().Find(name); found && w.Types().At(number).Keep == keep {
		return nil
	}
	types := w.editTypes()
	number, err := types.ensure(name, w.Head())
	if err != nil {
		return err
	}
	t := &types.List[number]
	switch {
	case keep == 0:
		t.Stale, t.Unqueued = t.Past.Used || t.Ahead.Used, nil
	case t.Keep == 0 && t.Timed > 0:
		t.Unqueued = &cursor{}
	}
	t.Keep = keep
	return nil
}

// Expired reports whether an edge is older than its type allows.
func (v *View) Expired(e TypedEdge) bool {
	t := v.Types()
	return t.onlyWaitsForClock(e) && e.Time+t.List[e.Type].Keep < v.Clock()
}

// onlyWaitsForClock reports whether the clock alone decides if an edge has expired.
func (t *Types) onlyWaitsForClock(e TypedEdge) bool {
	if e.Time == NoTime {
		return false
	}
	keep := t.List[e.Type].Keep
	return keep > 0 && (e.Time > t.Newest || e.Time+keep < t.Newest)
}

// NextExpiry returns the earliest time on the clock at which Expire has work. pending is false if there is none until
// a newer edge is written. It treats Newest as no later than newest.
func (t *Types) NextExpiry(newest int64) (clock int64, pending bool) {
	if t.unsaved {
		return NoTime, true
	}
	clock = math.MaxInt64
	for i := range t.List {
		e := &t.List[i]
		if e.Stale || e.Unqueued != nil {
			return NoTime, true
		}
		if e.Past.Used && e.Past.Oldest+e.Keep < min(newest, t.Newest) {
			clock, pending = min(clock, e.Past.Oldest+e.Keep+1), true
		}
		if e.Ahead.Used {
			clock, pending = min(clock, e.Ahead.Oldest+e.Keep+1), true
		}
	}
	return clock, pending
}

// Expire removes edges that have expired at this time on the clock. It stops after about as much work as removing that
// many edges. Call it at most once per transaction, in WriteAlone.
func (w *Writer) Expire(ctx context.Context, clock int64, work int) {
	types := w.editTypes()
	for number := uint32(0); int(number) < len(types.List) && work > 0; number++ {
		if cost := w.rebuildQueues(ctx, number, work); cost > 0 {
			work -= cost
			continue
		}
		work -= w.expireQueue(ctx, number|aheadBit, clock, work)
		work -= w.expireQueue(ctx, number, min(clock, types.Newest), work)
	}
}

// rebuildQueues takes one step toward making a type's entries again. It returns the work done, or 0 if none is needed.
func (w *Writer) rebuildQueues(ctx context.Context, edgeType uint32, work int) int {
	switch t := &w.editTypes().List[edgeType]; {
	case t.Stale:
		return w.clearQueues(ctx, edgeType, work*queueRate)/queueRate + 1
	case t.Unqueued != nil:
		return w.queueStored(edgeType, work*queueRate)/queueRate + 1
	}
	return 0
}

// clearQueues deletes about this many of a type's entries, and returns how many.
func (w *Writer) clearQueues(ctx context.Context, edgeType uint32, limit int) (deleted int) {
	for _, number := range queuesOf(edgeType) {
		deleted += len(w.dequeue(ctx, number, math.MaxInt64, limit))
	}
	if t := &w.editTypes().List[edgeType]; !t.Past.Used && !t.Ahead.Used {
		t.restartQueues()
	}
	return deleted
}

// queueStored makes entries for a type's edges, from its cursor on. It returns how many edges it has read.
func (w *Writer) queueStored(number uint32, limit int) (seen int) {
	const readCost = 8 // of a chunk, in edges
	t := &w.editTypes().List[number]
	at := *t.Unqueued
	for seen < limit && at.Node < w.Head().Order && w.err == nil {
		chunk := w.typedChunkOf(at.Node, at.Neighbor)
		for _, e := range chunk.edges {
			if e.Type == number && e.Source == at.Node && e.Target >= at.Neighbor && e.Time != NoTime {
				w.expiring = append(w.expiring, e)
			}
		}
		seen += len(chunk.edges) + readCost
		if chunk.at+1 < len(chunk.bounds) {
			at.Neighbor = chunk.bounds[chunk.at+1]
		} else {
			at = cursor{Node: at.Node + 1}
		}
	}
	t.Unqueued = &at
	if at.Node == w.Head().Order {
		t.Unqueued = nil
	}
	return seen
}

// expireQueue looks up about this many of a queue's entries that are too old at now, and returns how many it took.
func (w *Writer) expireQueue(ctx context.Context, number uint32, now int64, limit int) int {
	types := w.editTypes()
	t, q := &types.List[number&^aheadBit], types.queue(number)
	if !q.Used || q.Oldest+t.Keep >= now {
		return 0
	}
	var early []TypedEdge
	taken := w.dequeue(ctx, number, now-t.Keep, limit)
	for _, entry := range taken {
		if entry.Time+t.Keep >= now {
			early = append(early, entry)
			continue
		}
		switch e := w.TypedEdge(entry); {
		case e.Time == NoTime: // it is gone, or has come back without a time
		case types.onlyWaitsForClock(e) && e.Time+t.Keep < now:
			w.putEdge(entry) // an entry has the weight 0, so this removes the edge
			t.Expired++
		default:
			w.expiring = append(w.expiring, e)
		}
	}
	if len(early) > 0 {
		w.enqueue(number, early)
	}
	return len(taken)
}

// asOf runs redo in an optimistic transaction, as if it came right after the commits that led to others. So an edge
// has expired if it has in others. Afterwards Now returns to reached, if that is later.
func (w *Writer) asOf(others *Types, reached int64, redo func() error) error {
	if others.Plain() {
		return redo()
	}
	types := w.editTypes()
	types.Newest = others.Newest
	for i, t := range others.List {
		types.List[i].Expired = t.Expired
	}
	err := redo()
	types.Newest = max(types.Newest, reached)
	return err
}
