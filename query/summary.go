package query

import (
	"context"
	"fmt"
	"iter"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// A Summary is a partition of the nodes into numbered supernodes, and the edges between those.
type Summary struct {
	// Supernodes yields every node with its supernode. Nodes without an edge share the last one.
	Supernodes iter.Seq2[string, int]
	// Superedges yields each pair of supernodes that edges join, named by their numbers, with the
	// total weight of those edges. A supernode is paired with itself for the edges inside it.
	Superedges iter.Seq[Edge]
}

// Summary returns the summary that the named model was trained on, as writes have changed it
// since. The empty name means the model trained last, or the graph's default summary if there is none.
func (s *Snapshot) Summary(name string) (Summary, error) {
	if err := summaryCall.Do(context.Background(), s.handle, name); err != nil {
		return Summary{}, err
	}
	return Summary{unpacked(supernodesSeq.On(s.handle, name)), superedgesSeq.On(s.handle, name)}, nil
}

var summaryCall = declareViewCall("Summary", func(l *localView, name string) (none, error) {
	if model.CurrentSummary(l.view, name) == nil {
		return none{}, model.NotTrained(name)
	}
	return none{}, nil
})

var supernodesSeq = declareSeq("Supernodes", func(l *localView, name string, yield func(tuple[string, int]) bool) {
	record := model.CurrentSummary(l.view, name)
	membership := index.Membership(l.view, record.TableGroup)
	for number, node := range l.view.Nodes(l.ctx) {
		if !yield(tuple[string, int]{node.ID, int(min(membership.At(number), record.Order))}) {
			return
		}
	}
})

var superedgesSeq = declareSeq("Superedges", func(l *localView, name string, yield func(Edge) bool) {
	record := model.CurrentSummary(l.view, name)
	var links store.List
	for p := uint32(0); p < record.Order && !l.ended() && !l.view.Stopped(l.ctx); p++ {
		index.Superedges(l.view, record.TableGroup, p, &links)
		for i, q := range links.IDs {
			weight, _ := links.At(i)
			if q == p {
				weight /= 2
			}
			if q >= p && !yield(Edge{fmt.Sprint(p), fmt.Sprint(q), weight}) {
				return
			}
		}
	}
})
