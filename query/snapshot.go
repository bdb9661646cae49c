package query

import (
	"context"
	"fmt"
	"iter"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// Node is a node with its attributes, all but the id optional.
type Node struct {
	ID     string   `json:"id"`
	Kind   string   `json:"kind,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Split  string   `json:"split,omitempty"` // train, val or test
}

// lookups are the reads that a Snapshot and a Tx share. If storage fails they find nothing, and
// the View or Update returns the error.
type lookups struct {
	view *store.View // nil once the snapshot or transaction has ended
}

func (l *lookups) number(id string) uint32 {
	if l.view == nil {
		return csr.None
	}
	return l.view.Number(id)
}

// Node returns the node with this id, and whether there is one.
func (l *lookups) Node(id string) (Node, bool) {
	number := l.number(id)
	if number == csr.None {
		return Node{}, false
	}
	return Node(l.view.Node(number)), true
}

// Features returns a node's sparse features, by ascending index.
func (l *lookups) Features(id string) (indices []uint32, values []float32) {
	number := l.number(id)
	if number == csr.None {
		return nil, nil
	}
	features := l.view.Features(number)
	return features.Indices, features.Values
}

// A Snapshot is the graph at one moment. Its iterators go in an order that changes only with the graph.
type Snapshot struct {
	lookups
	ctx context.Context
}

// View calls read with a snapshot, which later writes do not change and do not wait for. If storage
// fails or ctx ends, the snapshot's iterators stop early and View returns that error.
func (db *DB) View(ctx context.Context, read func(*Snapshot) error) (err error) {
	defer db.meters.views.Record(meter.Now(), &err)
	if err := ctx.Err(); err != nil {
		return err
	}
	return db.view(ctx, func(v *store.View) error {
		s := &Snapshot{lookups{v}, ctx}
		defer func() { s.view = nil }()
		return read(s)
	})
}

// Nodes yields every node.
func (s *Snapshot) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if s.view == nil {
			return
		}
		for _, node := range s.view.Nodes(s.ctx) {
			if !yield(Node(node)) {
				return
			}
		}
	}
}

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
	if s.view == nil {
		return Summary{}, ErrClosed
	}
	record := model.CurrentSummary(s.view, name)
	if record == nil {
		return Summary{}, model.NotTrained(name)
	}
	supernodes := func(yield func(string, int) bool) {
		if s.view == nil {
			return
		}
		membership := index.Membership(s.view, record.TableGroup)
		for number, node := range s.view.Nodes(s.ctx) {
			if !yield(node.ID, int(min(membership.At(number), record.Order))) {
				return
			}
		}
	}
	superedges := func(yield func(Edge) bool) {
		var links store.List
		for p := uint32(0); p < record.Order && s.view != nil && !s.view.Stopped(s.ctx); p++ {
			index.Superedges(s.view, record.TableGroup, p, &links)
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
	}
	return Summary{supernodes, superedges}, nil
}
