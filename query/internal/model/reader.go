package model

import (
	"fmt"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/features"
	"github.com/gelsumm/gelsumm/store"
)

// A Reader restores vectors from one snapshot and one generation. It is an embed.Source.
type Reader struct {
	View  *store.View
	Model *Model
	Env   *Env

	rule       embed.Rule
	membership store.Cells
	rows       store.Rows
	edges      store.List
	loaded     *Loaded     // nil until it is needed
	area       *spill.Area // of the loaded edges
	reserved   int64       // of Env.Loads
}

// NewReader returns a reader of a model that the view holds.
func NewReader(v *store.View, m *Model, env *Env) *Reader {
	r := &Reader{View: v, Model: m, Env: env, rule: m.rule(), membership: index.Membership(v, m.Summary), rows: m.Rows(v)}
	r.rule.Projection, r.rule.Sketch = m.projection(v), m.sketch(v)
	if m.Neural != nil {
		network := m.network(v)
		r.rule.Encoder, r.rule.Perceptron = network.encoder, network.perceptron
	}
	return r
}

// Neighbors returns the edges that a node's vector depends on, valid until the next call.
func (r *Reader) Neighbors(node uint32) ([]uint32, []float64) {
	if r.Model.Settings.Untrained() {
		return nil, nil
	}
	r.View.Edges(node, &r.edges)
	return r.edges.IDs, r.edges.Weights
}

// Degree returns the total weight of a node's edges.
func (r *Reader) Degree(node uint32) float64 {
	_, weight := r.View.Degree(node)
	return weight
}

// Supernode returns a node's supernode, or csr.None for an isolated node that has none.
func (r *Reader) Supernode(node uint32) uint32 {
	supernode := r.membership.At(node)
	if supernode == csr.None && r.Degree(node) > 0 {
		r.View.Damaged("node number %d has no supernode", node)
	}
	return supernode
}

// Row returns a supernode's row, or nil.
func (r *Reader) Row(supernode uint32) []float32 { return r.rows.At(supernode) }

// Features returns a node's features. The model features has no columns for those of properties.
func (r *Reader) Features(node uint32) ([]uint32, []float32) {
	of := features.Of
	if r.Model.Settings.Untrained() {
		of = (*store.View).Features
	}
	f := of(r.View, node)
	return f.Indices, f.Values
}

// ID returns a node's id.
func (r *Reader) ID(node uint32) string { return r.View.Node(node).ID }

// ReadsOnlyRows reports whether a vector depends only on the rows of the node's supernode and its neighbours'.
func (r *Reader) ReadsOnlyRows() bool { return r.ReadsOneHop() && !r.Model.Settings.UsesFeatures() }

// ReadsOneHop reports whether a vector needs no more than those rows and the node's own features.
func (r *Reader) ReadsOneHop() bool {
	s := r.Model.Settings
	return s.Refine != embed.RefinePaper && !s.Neural()
}

// MaxVectors returns how many nodes may have a vector.
func (r *Reader) MaxVectors() int {
	if r.Model.Settings.Untrained() {
		return r.Model.shape.Nodes
	}
	if r.Model.Settings.UsesFeatures() {
		return r.View.Head().Nodes
	}
	return r.Model.SummaryRecord(r.View).Members(r.View.Head())
}

// Rule returns the model's restoration. Pass r to it as the source.
func (r *Reader) Rule() embed.Rule { return r.rule }

// Vector restores the vector of the node with this id.
func (r *Reader) Vector(id string) ([]float32, error) { return r.VectorOf(r.View.Number(id), id) }

// VectorOf is Vector, given the id's number.
func (r *Reader) VectorOf(number uint32, id string) ([]float32, error) {
	if number == csr.None {
		return nil, NodeError(ErrUnknownNode, id)
	}
	vector := make([]float32, r.rule.Settings.Dim)
	switch outcome := r.rule.Restore(r, number, vector); {
	case outcome == embed.Restored:
		return vector, nil
	case outcome == embed.NotEmbedded:
		return nil, NodeError(ErrNotEmbedded, id)
	case r.Model.Settings.Untrained():
		return nil, NodeError(featureless{}, id)
	}
	return nil, NodeError(ErrNoSignal, id)
}

// NodeError returns an error about one node.
func NodeError(cause error, id string) error { return fmt.Errorf("%.200q: %w", id, cause) }
