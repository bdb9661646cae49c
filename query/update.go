package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/remote"
	"github.com/gelsumm/gelsumm/store"
)

// A Tx changes the graph, and reads it with the changes made so far. Naming a node in a Set method adds it.
type Tx struct {
	lookups
	writer *store.Writer // nil on a connected handle,
	edits  edit.List     // which gathers these instead
	calls  int
	ended  bool
	missed bool // it was asked to read, and could not
}

// Update runs change as one atomic transaction, and returns once it is committed, together with
// what it does to every summary and model. Transactions run one at a time, so they never conflict.
// One may make a million changes; removing a node is one, however many edges it has.
//
// A nil error means that the transaction is stored, and [ErrInDoubt] that it may be. Any other error,
// a context's included, or a panic in change, means that nothing of it is. The context counts until the
// transaction is handed to the disk; from then on Update waits for the disk, but for no other writer's function.
func (db *DB) Update(ctx context.Context, change func(*Tx) error) (err error) {
	defer db.meters.updates.Record(meter.Now(), &err)
	if db.connectedTo == "" {
		return db.write(ctx, func(w *store.Writer) error { return (&Tx{lookups: lookups{&w.View}, writer: w}).run(change) })
	}
	tx := &Tx{}
	if err := cmp.Or(tx.run(change), ctx.Err()); err != nil {
		return err
	}
	if tx.missed {
		return fmt.Errorf("a transaction through the socket cannot read: %w", errors.ErrUnsupported)
	}
	return db.forwardOnly(ctx, remote.Request{Verb: remote.Update, Edits: tx.edits})
}

func (tx *Tx) run(change func(*Tx) error) error {
	defer func() { tx.view, tx.ended = nil, true }()
	if err := change(tx); err != nil {
		return err
	}
	if tx.calls > edit.MaxPerTransaction {
		return edit.ErrTooMany
	}
	return nil
}

// write runs a transaction on the graph, and carries its changes into the summaries and models.
func (db *DB) write(ctx context.Context, change func(*store.Writer) error) error {
	err := db.graph.Write(ctx, func(w *store.Writer) error {
		if err := cmp.Or(change(w), ctx.Err()); err != nil || !w.Head().Exists() {
			return err
		}
		db.keeper.Follow(w)
		return nil
	})
	if err == nil {
		db.afterWrite()
	}
	return err
}

// make counts an edit, checks it, and applies it or keeps it for forwarding.
func (tx *Tx) make(e edit.Edit) error {
	if tx.ended {
		return fmt.Errorf("%w: the transaction has ended", ErrClosed)
	}
	tx.calls++
	if tx.calls > edit.MaxPerTransaction {
		return edit.ErrTooMany
	}
	if err := e.Check(); err != nil {
		return err
	}
	if tx.writer == nil {
		e.Labels, e.Indices, e.Values = slices.Clone(e.Labels), slices.Clone(e.Indices), slices.Clone(e.Values)
		tx.edits = append(tx.edits, e)
		return nil
	}
	if err := tx.writer.Err(); err != nil {
		return err
	}
	err := e.Apply(tx.writer)
	return cmp.Or(tx.writer.Err(), err)
}

// AddNode adds a node if it is not there.
func (tx *Tx) AddNode(id string) error { return tx.make(edit.Edit{Kind: edit.AddNode, ID: id}) }

// RemoveNode removes a node, if it is there, with all its edges.
func (tx *Tx) RemoveNode(id string) error { return tx.make(edit.Edit{Kind: edit.RemoveNode, ID: id}) }

// SetEdge adds the edge without a type between two different nodes, or changes its weight, which is positive.
func (tx *Tx) SetEdge(a, b string, weight float64) error {
	return tx.SetTypedEdge(TypedEdge{Source: a, Target: b, Weight: weight})
}

// RemoveEdge removes the edges between two nodes, of every type and in both directions. The nodes stay.
// Where the edges without a type are directed, it leaves the one of those that goes from b to a.
//
// It returns ErrInvalid, and removes nothing, if the two have a Dislike or a Hide, or both an edge
// without a type and one with: say which you mean with RemoveTypedEdge.
func (tx *Tx) RemoveEdge(a, b string) error {
	return tx.make(edit.Edit{Kind: edit.Disconnect, ID: a, Text: b})
}

// SetKind sets a node's kind, such as "user" or "item". The empty kind is none.
func (tx *Tx) SetKind(id, kind string) error {
	return tx.make(edit.Edit{Kind: edit.SetKind, ID: id, Text: kind})
}

// SetLabels replaces a node's labels.
func (tx *Tx) SetLabels(id string, labels ...string) error {
	return tx.make(edit.Edit{Kind: edit.SetLabels, ID: id, Labels: labels})
}

// SetSplit puts a node in the split "train", "val" or "test", or with the empty name in none.
func (tx *Tx) SetSplit(id, split string) error {
	return tx.make(edit.Edit{Kind: edit.SetSplit, ID: id, Text: split})
}

// SetFeatures replaces a node's sparse features. Indices ascend, and values are finite.
func (tx *Tx) SetFeatures(id string, indices []uint32, values []float32) error {
	return tx.make(edit.Edit{Kind: edit.SetFeatures, ID: id, Indices: indices, Values: values})
}

// SetDenseFeatures replaces a node's features with a vector, such as a text embedding, whose values are finite.
func (tx *Tx) SetDenseFeatures(id string, values []float32) error {
	return tx.make(edit.Edit{Kind: edit.SetDenseFeatures, ID: id, Values: values})
}

// Node returns the node with this id, and whether there is one.
func (tx *Tx) Node(id string) (Node, bool) { return tx.reads().Node(id) }

// Features returns a node's sparse features, by ascending index.
func (tx *Tx) Features(id string) (indices []uint32, values []float32) {
	return tx.reads().Features(id)
}

// Weight is as Snapshot.Weight.
func (tx *Tx) Weight(a, b string) float64 { return tx.reads().Weight(a, b) }

// HasEdge is as Snapshot.HasEdge.
func (tx *Tx) HasEdge(a, b string) bool { return tx.reads().HasEdge(a, b) }

// Neighbors is as Snapshot.Neighbors.
func (tx *Tx) Neighbors(id string) iter.Seq2[string, float64] { return tx.reads().Neighbors(id) }

func (tx *Tx) reads() *lookups {
	tx.missed = tx.writer == nil
	return &tx.lookups
}
