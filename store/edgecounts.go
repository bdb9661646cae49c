package store

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A reader can keep counts of edges by node and time. It counts once with CountEdges, and then adds what
// CountEdgesSince reports. Both report sums in no set order, so a count may be negative on the way.

// An edgeEvent adds an edge to the counts, or takes one away. A new time is one of each.
type edgeEvent struct {
	source, target, edgeType uint32
	count                    int32 // 1 or -1
	time                     int64
}

// logEdge records that an edge changed. One with the weight 0 is absent.
func (w *Writer) logEdge(old, e TypedEdge) {
	if old.Weight > 0 && e.Weight > 0 && old.Time == e.Time {
		return
	}
	if old.Weight > 0 {
		w.current.edges = append(w.current.edges, edgeEvent{e.Source, e.Target, e.Type, -1, old.Time})
	}
	if e.Weight > 0 {
		w.current.edges = append(w.current.edges, edgeEvent{e.Source, e.Target, e.Type, 1, e.Time})
	}
}

// undone appends the events that cancel these.
func undone(to, events []edgeEvent) []edgeEvent {
	for _, e := range events {
		e.count = -e.count
		to = append(to, e)
	}
	return to
}

// KeepEdgeLog makes the graph remember what its later commits do to edges, in about this many bytes.
func (g *Graph) KeepEdgeLog(bytes int) { g.edgeLog.SetLimit(bytes) }

// An EdgeCounter says at which of their ends the edges of a type are counted. An undirected edge counts at both.
type EdgeCounter struct {
	Type     uint32
	AtSource bool // and not at the target
	Add      func(node uint32, time int64, count int)
}

// CountEdges reports every committed edge of a type.
func (v *View) CountEdges(ctx context.Context, c EdgeCounter) {
	types := v.Types()
	directed, implied := types.At(c.Type).Directed, c.Type == 0 && v.Head().Edges > types.Shaping
	if implied { // all that is in the lists, less the pairs of the typed table
		order := v.Head().Order
		var short List
		v.scan(ctx, v.table(edgesTable), func(suffix, value []byte) error {
			if len(suffix) != 4 {
				return nil
			}
			var long codec.Directory
			short = List{IDs: short.IDs[:0]}
			if err := codec.DecodeHead(value, &short, &long); err != nil || binary.BigEndian.Uint32(suffix) >= order {
				return codec.ErrMalformed
			}
			c.Add(binary.BigEndian.Uint32(suffix), NoTime, len(short.IDs)+long.Length)
			return nil
		})
	}
	if !implied && types.At(c.Type).Edges == 0 {
		return
	}
	v.scanTyped(ctx, types, func(node uint32, chunk []TypedEdge) {
		for _, e := range chunk {
			if e.Type == c.Type && (!directed || (e.Source == node) == c.AtSource) {
				c.Add(node, e.Time, 1)
			}
		}
		if !implied {
			return
		}
		for pair := range pairsOf(chunk) {
			if types.weigh(pair) > 0 {
				c.Add(node, NoTime, -1)
			}
		}
	})
}

// CountEdgesSince reports what the commits after id, up to the view's, did to the edges of a type. If the edge log does
// not cover them, it reports nothing and returns false. A Rewrite is in no log: the caller must compare Head.Data.
func (v *View) CountEdgesSince(id CommitID, c EdgeCounter) bool {
	if !v.CommitID().After(id) {
		return v.CommitID() == id
	}
	commits, known := v.graph.edgeLog.Between(id.number, v.cache.commit)
	directed := v.Types().At(c.Type).Directed
	for _, events := range commits {
		for _, e := range events {
			if e.edgeType == c.Type && (!directed || c.AtSource) {
				c.Add(e.source, e.time, int(e.count))
			}
			if e.edgeType == c.Type && (!directed || !c.AtSource) {
				c.Add(e.target, e.time, int(e.count))
			}
		}
	}
	return known
}

// SampleTimes returns the times of some edges of evenly spaced nodes, in ascending order.
func (v *View) SampleTimes() (times []int64) {
	const nodes = 256
	order := v.Head().Order
	for node := uint32(0); node < order && !v.Types().Plain(); node += 1 + order/nodes {
		for _, e := range v.typedChunkOf(node, node*2654435761%order).edges { // a chunk chosen by a hash
			if e.Time != NoTime {
				times = append(times, e.Time)
			}
		}
	}
	slices.Sort(times)
	return times
}
