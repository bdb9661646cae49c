package query

import (
	"context"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/bulk"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/store"
)

// Errors of the neural models.
var (
	// ErrNotLinked means that the program has to import package embed/gnn to use the model.
	ErrNotLinked = embed.ErrNotLinked
	// ErrNoFeatures means that the model learns from features, and the graph has none.
	ErrNoFeatures = embed.ErrNoFeatures
	// ErrNoLabels means that the model learns from labels, and no training node has one.
	ErrNoLabels = embed.ErrNoLabels
	// ErrDiverged means that a training blew up. The stored model stays as it was.
	ErrDiverged = embed.ErrDiverged
)

// Fit says how a neural model's training went.
type Fit = embed.Fit

// neuralRecord is what the record of a neural model adds. Its msgpack names are part of the format.
type neuralRecord struct {
	Fit Fit `msgpack:"fit"`

	// The graph's counts when the training began.
	Nodes       int `msgpack:"nodes"`
	NodeChanges int `msgpack:"notes"`

	loaded atomic.Pointer[loadedNetwork] // shared by the copies of the model's record
}

// loadedNetwork is a generation's embed.Network, ready for reads.
type loadedNetwork struct {
	classes    []string
	multiLabel bool
	encoder    embed.Encoder // of an inductive model
}

// drift counts a new node even if nothing is known of it, since a neural model answers for it.
func (n *neuralRecord) drift(head *store.Head) float64 {
	if n == nil {
		return 0
	}
	return float64(max(head.NodeChanges-n.NodeChanges, head.Nodes-n.Nodes)) / float64(max(n.Nodes, 1))
}

// network reads a neural model's network once. It is empty if the view fails.
func (m *model) network(v *store.View) *loadedNetwork {
	if loaded := m.Neural.loaded.Load(); loaded != nil {
		return loaded
	}
	loaded := m.readNetwork(v)
	if v.Err() != nil {
		return &loadedNetwork{}
	}
	m.Neural.loaded.Store(loaded)
	return loaded
}

func (m *model) readNetwork(v *store.View) *loadedNetwork {
	var stored embed.Network
	if v.Blob(m.Space.Table(networkTable), &stored); len(stored.Classes) != m.Neural.Fit.Classes {
		v.Damaged("model %s has the wrong number of classes", m.Settings.Model)
	}
	loaded := &loadedNetwork{classes: stored.Classes, multiLabel: stored.MultiLabel}
	if m.Settings.Inductive() && embed.CheckLinked(m.Settings) == nil && v.Err() == nil {
		var err error
		if loaded.encoder, err = embed.NewEncoder(m.Settings, &stored); err != nil {
			v.Damaged("the weights of model %s: %v", m.Settings.Model, err)
		}
	}
	return loaded
}

// loadData reads what a neural model trains on, but for the partition.
func loadData(ctx context.Context, v *store.View) *embed.Data {
	head := v.Head()
	data := &embed.Data{
		Graph: v.LoadGraph(ctx).Graph, Loop: head.TypicalWeight(), Features: loadFeatures(ctx, v),
		IDs: make([]string, head.Order), Labels: make([][]string, head.Order), Splits: make([]string, head.Order),
	}
	for number, node := range v.Nodes(ctx) {
		data.IDs[number], data.Labels[number], data.Splits[number] = node.ID, node.Labels, node.Split
	}
	return data
}

func loadFeatures(ctx context.Context, v *store.View) dense.Sparse {
	var features featureRows
	v.ScanFeatures(ctx, func(number uint32, f store.Features) { features.put(number, f.Indices, f.Values) })
	return features.upTo(int(v.Head().Order))
}

// importedData is loadData for a graph that is not stored.
func importedData(in *bulk.Batch) *embed.Data {
	order := len(in.IDs)
	data := &embed.Data{Graph: in.Graph, IDs: in.IDs, Labels: make([][]string, order), Splits: make([]string, order)}
	entries := 0
	for _, a := range in.Attributes {
		entries += len(a.Indices)
	}
	features := featureRows{dense.Sparse{Indices: make([]uint32, 0, entries), Values: make([]float32, 0, entries)}}
	for number := range uint32(order) {
		if a := in.Attributes[number]; a != nil {
			data.Labels[number], data.Splits[number] = labelSet(a.Labels), a.Split
			features.put(number, a.Indices, a.Values)
		}
	}
	data.Features = features.upTo(order)
	return data
}

// featureRows collects the features of nodes in the order of their numbers.
type featureRows struct{ dense.Sparse }

func (f *featureRows) put(number uint32, indices []uint32, values []float32) {
	f.upTo(int(number))
	f.Indices, f.Values = append(f.Indices, indices...), append(f.Values, values...)
	if len(indices) > 0 {
		f.Cols = max(f.Cols, int(indices[len(indices)-1])+1)
	}
}

// upTo ends every row below rows, and returns the matrix of those.
func (f *featureRows) upTo(rows int) dense.Sparse {
	for f.Rows = rows; len(f.Offsets) <= rows; {
		f.Offsets = append(f.Offsets, len(f.Indices))
	}
	return f.Sparse
}
