package bulk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// In a log without weights each row is an event, and an edge's weight counts its events. Rows with one time are one
// event given twice. A batch keeps the events apart until it meets the stored edges.

// AddEvent adds an edge that stands for one event.
func (l *Loader) AddEvent(e Edge) error {
	err := l.Add(e)
	if err == nil && !e.Time.IsZero() {
		l.declareEvents(e.Type)
	}
	return err
}

// declareEvents says that the edges of a type are events.
func (l *Loader) declareEvents(name string) {
	if l.Sum || l.counted[name] {
		return
	}
	if l.counted == nil {
		l.counted = map[string]bool{}
	}
	l.counted[strings.Clone(name)] = true
}

// spareWeighted keeps a type from being counted if some of its edges have a weight of their own, such as a rating.
func (in *Batch) spareWeighted(edges []store.TypedEdge) {
	for i := 0; i < len(edges) && len(in.counted) > 0; i++ {
		if edges[i].Weight != 1 {
			delete(in.counted, in.types.At(edges[i].Type).Name)
		}
	}
}

// areOne reports whether two repeats of an edge in the batch merge at once.
func (in *Batch) areOne(a, b store.TypedEdge) bool {
	return a.Time == b.Time || !in.counted[in.types.At(a.Type).Name]
}

// countEvents makes one edge of each edge's events, which come together and the latest first. Those after the stored
// edge's time add to its weight. The others are in that weight already if one has that very time, as when a log is
// imported twice. Otherwise nothing tells an old log from a repeated one, and they are refused.
func (in *Batch) countEvents(v *store.View, types *store.Types, edges []store.TypedEdge, stored func(store.TypedEdge) store.TypedEdge) ([]store.TypedEdge, error) {
	if len(in.counted) == 0 {
		return edges, nil
	}
	merged := edges[:0]
	for len(edges) > 0 {
		e, n := edges[0], 1
		for n < len(edges) && edges[n].Compare(e) == 0 {
			n++
		}
		if in.counted[types.At(e.Type).Name] {
			old := stored(e)
			later := slices.IndexFunc(edges[:n], func(event store.TypedEdge) bool { return event.Time <= old.Time })
			if later < 0 {
				later = n
			} else if at := edges[later].Time; old.Weight > 0 && at != store.NoTime && at < old.Time {
				return nil, fmt.Errorf("%w: an event between %.60q and %.60q is older than their stored edge, which may count it already; "+
					"if the log's events are all new, pass --duplicates sum (SumDuplicates), and else leave out those that were stored",
					limits.ErrInvalid, v.Node(e.Source).ID, v.Node(e.Target).ID)
			}
			e.Weight = float64(later) + max(old.Weight, float64(n-later))
		}
		merged, edges = append(merged, e), edges[n:]
	}
	return merged, nil
}

// storedWeight returns the function that merges a stored edge and an imported one, in either order, under the graph's
// types. A count from countEvents includes the stored weight.
func (in *Batch) storedWeight(types *store.Types) func(a, b store.TypedEdge) float64 {
	return func(a, b store.TypedEdge) float64 {
		if in.counted[types.At(b.Type).Name] {
			return max(a.Weight, b.Weight)
		}
		return in.weightOf(a, b)
	}
}
