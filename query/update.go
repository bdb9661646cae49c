package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// maxTxCalls bounds the memory and the time that one transaction can take from the others.
const maxTxCalls = 1_000_000

var errTxTooLarge = fmt.Errorf("transaction is %w: it may make %d changes; use Import for more", ErrTooLarge, maxTxCalls)

// A Tx changes the graph, and reads it with the changes made so far. Naming a node in a Set method adds it.
type Tx struct {
	lookups
	writer *store.Writer
	calls  int
}

// Update runs change as one atomic transaction, and returns once it is committed, together with
// what it does to every summary and model. If change returns an error or panics, or ctx ends
// first, nothing is stored. Transactions run one at a time, so they never conflict.
// One may make a million changes; removing a node is one, however many edges it has.
func (db *DB) Update(ctx context.Context, change func(*Tx) error) error {
	return db.write(ctx, func(w *store.Writer) error {
		tx := &Tx{lookups: lookups{&w.View}, writer: w}
		defer func() { tx.view, tx.writer = nil, nil }()
		if err := change(tx); err != nil {
			return err
		}
		if tx.calls > maxTxCalls {
			return errTxTooLarge
		}
		return nil
	})
}

// write runs a transaction on the graph, and carries its changes into the summaries and models.
func (db *DB) write(ctx context.Context, change func(*store.Writer) error) error {
	err := db.graph.Write(ctx, func(w *store.Writer) error {
		if err := cmp.Or(change(w), ctx.Err()); err != nil || !w.Head().Exists() {
			return err
		}
		index.Start(w)
		db.watch.sawNodes(w.Changes())
		for _, summary := range index.Read(&w.View).Summaries {
			db.updateSummary(w, summary.Space, w.Changes())
		}
		return nil
	})
	if err == nil {
		db.refreshStale()
	}
	return err
}

// begin counts a change, and returns why it cannot be made, if it cannot.
func (tx *Tx) begin(invalid ...error) error {
	if tx.writer == nil {
		return fmt.Errorf("%w: the transaction has ended", ErrClosed)
	}
	if tx.calls++; tx.calls > maxTxCalls {
		return errTxTooLarge
	}
	return cmp.Or(tx.writer.Err(), errors.Join(invalid...))
}

func checkID(id string) error { return limits.Text("node id", id) }

// AddNode adds a node if it is not there.
func (tx *Tx) AddNode(id string) error {
	if err := tx.begin(checkID(id)); err != nil {
		return err
	}
	tx.writer.AddNode(id)
	return tx.writer.Err()
}

// RemoveNode removes a node, if it is there, with all its edges.
func (tx *Tx) RemoveNode(id string) error {
	if err := tx.begin(); err != nil {
		return err
	}
	if number := tx.number(id); number != csr.None {
		tx.writer.RemoveNode(number)
	}
	return tx.writer.Err()
}

// SetEdge adds the edge between two different nodes, or changes its weight, which is positive.
func (tx *Tx) SetEdge(a, b string, weight float64) error {
	if err := tx.begin(checkID(a), checkID(b), limits.Weight(weight)); err != nil {
		return err
	}
	if a == b {
		return fmt.Errorf("%w: a self loop on node %.40q", ErrInvalid, a)
	}
	tx.writer.SetEdge(tx.writer.AddNode(a), tx.writer.AddNode(b), weight)
	return tx.writer.Err()
}

// RemoveEdge removes an edge if it is there. Its nodes stay.
func (tx *Tx) RemoveEdge(a, b string) error {
	if err := tx.begin(); err != nil {
		return err
	}
	if u, v := tx.number(a), tx.number(b); u != csr.None && v != csr.None {
		tx.writer.SetEdge(u, v, 0)
	}
	return tx.writer.Err()
}

// SetKind sets a node's kind, such as "user" or "item". The empty kind is none.
func (tx *Tx) SetKind(id, kind string) error {
	var invalid error
	if kind != "" {
		invalid = limits.Text("kind", kind)
	}
	return tx.describe(id, invalid, func(node *store.Node) { node.Kind = kind })
}

// SetLabels replaces a node's labels.
func (tx *Tx) SetLabels(id string, labels ...string) error {
	var invalid error
	for _, label := range labels {
		invalid = cmp.Or(invalid, limits.Text("label", label))
	}
	return tx.describe(id, invalid, func(node *store.Node) { node.Labels = labelSet(labels) })
}

// labelSet returns labels as they are stored: sorted, each once.
func labelSet(labels []string) []string { return slices.Compact(slices.Sorted(slices.Values(labels))) }

// SetSplit puts a node in the split "train", "val" or "test", or with the empty name in none.
func (tx *Tx) SetSplit(id, split string) error {
	return tx.describe(id, limits.Split(split), func(node *store.Node) { node.Split = split })
}

func (tx *Tx) describe(id string, invalid error, set func(*store.Node)) error {
	if err := tx.begin(checkID(id), invalid); err != nil {
		return err
	}
	number := tx.writer.AddNode(id)
	node := tx.writer.Node(number)
	set(&node)
	tx.writer.SetNode(number, node)
	return tx.writer.Err()
}

// SetFeatures replaces a node's sparse features. Indices ascend, and values are finite.
func (tx *Tx) SetFeatures(id string, indices []uint32, values []float32) error {
	if err := tx.begin(checkID(id), limits.Features(indices, values)); err != nil {
		return err
	}
	tx.writer.SetFeatures(tx.writer.AddNode(id), store.Features{Indices: indices, Values: values})
	return tx.writer.Err()
}
