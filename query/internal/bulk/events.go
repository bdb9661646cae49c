package bulk

import (
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

// In a log without weights each row is an event, and an edge's weight counts its events.

// AddEvent adds an edge that stands for one event.
func (l *Loader) AddEvent(e Edge) error {
	err := l.Add(e)
	if err == nil && !e.Time.IsZero() {
		l.uncounted = true
		l.declareEvent(e.Type, e.Time)
	}
	return err
}

// spareWeighted keeps a type from being counted if some of its edges have a weight of their own, such as a rating.
func (in *Batch) spareWeighted(edges []store.TypedEdge) {
	for _, e := range edges {
		if e.Weight != 1 {
			delete(in.firstEvents, in.types.At(e.Type).Name)
		}
	}
}

// declareEvent says that the edges of a type are events, and that one happened at this time.
func (l *Loader) declareEvent(name string, at time.Time) {
	stored := edit.StoredTime(at)
	if first, known := l.firstEvents[name]; l.Sum || known && first <= stored {
		return
	}
	if l.firstEvents == nil {
		l.firstEvents = map[string]int64{}
	}
	l.firstEvents[strings.Clone(name)] = stored
}

// repeatWeight returns the function that merges a repeat within the batch. It must get the repeats latest first.
// Events add up, but for those with one time, which are one row given twice.
func (in *Batch) repeatWeight() func(merged, next store.TypedEdge) float64 {
	var previous store.TypedEdge
	return func(merged, next store.TypedEdge) float64 {
		_, counted := in.firstEvents[in.types.At(next.Type).Name]
		isCopy := next.Time == merged.Time || next == previous
		previous = next
		switch {
		case !counted:
			return in.weightOf(merged, next)
		case isCopy:
			return merged.Weight
		}
		return merged.Weight + next.Weight
	}
}

// storedWeight returns the function that merges a stored edge and an imported one, in either order, under the graph's
// types. Events add to an edge only if it is older than all of them, so a log that is imported twice counts once.
func (in *Batch) storedWeight(types *store.Types) func(a, b store.TypedEdge) float64 {
	return func(a, b store.TypedEdge) float64 {
		switch first, counted := in.firstEvents[types.At(b.Type).Name]; {
		case !counted:
			return in.weightOf(a, b)
		case min(a.Time, b.Time) < first:
			return a.Weight + b.Weight
		}
		return max(a.Weight, b.Weight)
	}
}
