package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/store"
)

// A Tx changes the graph, and reads it with the changes made so far. Naming a node in a Set method adds it.
type Tx struct {
	lookups
	local  localView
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
//
// On a replica, change runs again if another write has altered what it read. See package replica.
func (db *DB) Update(ctx context.Context, change func(*Tx) error) error {
	return updateCall.Do(ctx, db.handle, transaction{change: change})
}

// A transaction is the caller's function, or through the socket the edits that it has made.
type transaction struct {
	change func(*Tx) error
	Edits  edit.List
}

func (t *transaction) Pack(context.Context) error {
	tx := &Tx{}
	if err := tx.run(t.change); err != nil {
		return err
	}
	if tx.missed {
		return fmt.Errorf("a transaction through the socket cannot read: %w", errors.ErrUnsupported)
	}
	t.Edits = tx.edits
	return nil
}

var updateCall = backend.DeclareAction(calls, "Update", backend.Writes, (*localGraph).update)

func (g *localGraph) update(ctx context.Context, t transaction) (err error) {
	defer g.meters.updates.Record(meter.Now(), &err)
	change := t.change
	if change == nil {
		change = func(tx *Tx) error { return each(t.Edits, tx.make) }
	}
	return g.write(ctx, func(w *store.Writer) error { return newTx(ctx, w).run(change) })
}

func newTx(ctx context.Context, w *store.Writer) *Tx {
	tx := &Tx{writer: w, local: localView{view: &w.View, ctx: ctx}}
	tx.handle.Local = &tx.local
	return tx
}

func each(edits edit.List, apply func(edit.Edit) error) error {
	for _, e := range edits {
		if err := apply(e); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) run(change func(*Tx) error) error {
	defer func() { tx.local.view, tx.ended = nil, true }()
	if err := change(tx); err != nil {
		return err
	}
	if tx.calls > edit.MaxPerTransaction {
		return edit.ErrTooMany
	}
	return nil
}

// write runs a transaction on the graph, and carries its changes into the summaries and models.
func (g *localGraph) write(ctx context.Context, change func(*store.Writer) error) error {
	err := g.graph.Write(ctx, func(w *store.Writer) error {
		if err := cmp.Or(change(w), ctx.Err()); err != nil || !w.Head().Exists() {
			return err
		}
		g.models.Follow(w)
		return nil
	})
	if err == nil {
		g.afterWrite()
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
	tx.writer.Trim()
	err := e.Apply(tx.writer)
	return cmp.Or(tx.writer.Err(), err)
}

// AddNode adds a node if it is not there.
func (tx *Tx) AddNode(id string) error { return tx.make(edit.Edit{Kind: edit.AddNode, ID: id}) }

// RemoveNode removes a node, if it is there, with all its edges.
func (tx *Tx) RemoveNode(id string) error { return tx.make(edit.Edit{Kind: edit.RemoveNode, ID: id}) }

// MergeNode moves all that a node has to another, and removes it, as when a visitor signs in. Where both have the same
// edge, the weights add up and the later time stays. Edges between the two are dropped. The node into keeps its own
// kind, split, features and properties, and gains those that it lacks, and the labels. It is added if it is new.
// If there is no node id, nothing happens.
func (tx *Tx) MergeNode(id, into string) error {
	return tx.make(edit.Edit{Kind: edit.MergeNode, ID: id, Text: into})
}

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
