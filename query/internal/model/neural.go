package model

import (
	"sync/atomic"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/store"
)

// Neural is what the record of a neural model adds. Its msgpack names are part of the format.
type Neural struct {
	Report embed.TrainingReport `msgpack:"fit"`
	// Perceptron says that the network has an embed.Perceptron, as gcn's and chebnet's do from format 3.
	Perceptron bool `msgpack:"perceptron,omitempty"`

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
	perceptron *embed.Perceptron
}

// readsIsolatedFromRows reports whether an isolated node has a vector only while it has a supernode.
func (m *Model) readsIsolatedFromRows() bool {
	return m.Neural != nil && !m.Settings.Inductive() && !m.Neural.Perceptron
}

// drift counts a new node even if nothing is known of it, since a neural model answers for it.
func (n *Neural) drift(head *store.Head) float64 {
	if n == nil {
		return 0
	}
	return float64(max(head.NodeChanges-n.NodeChanges, head.Nodes-n.Nodes)) / float64(max(n.Nodes, 1))
}

// network reads a neural model's network once. It is empty if the view fails.
func (m *Model) network(v *store.View) *loadedNetwork {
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

func (m *Model) readNetwork(v *store.View) *loadedNetwork {
	var stored embed.Network
	v.Blob(m.TableGroup.Table(networkTable), &stored)
	if len(stored.Classes) != m.Neural.Report.Classes {
		v.Damaged("model %s has the wrong number of classes", m.Settings.Model)
	}
	loaded := &loadedNetwork{classes: stored.Classes, multiLabel: stored.MultiLabel, perceptron: stored.Perceptron}
	if p := stored.Perceptron; m.Neural.Perceptron != (p != nil) || p != nil && !p.HasShape(m.Settings.Dim, len(stored.Classes)) {
		v.Damaged("the perceptron of model %s is missing or has the wrong size", m.Settings.Model)
	}
	if m.Settings.Inductive() && embed.CheckLinked(m.Settings) == nil && v.Err() == nil {
		var err error
		loaded.encoder, err = embed.NewEncoder(m.Settings, &stored)
		if err != nil {
			v.Damaged("the weights of model %s: %v", m.Settings.Model, err)
		}
	}
	return loaded
}

// perceptronPairs returns the vectors that the new perceptron and the old give to a sample of the isolated nodes.
func perceptronPairs(now, before *embed.Perceptron, data *embed.Data) (from, to [][]float32) {
	if before == nil {
		return nil, nil
	}
	for _, node := range data.Anchors(anchors) {
		if data.Graph.Len(node) == 0 {
			a, _ := now.Apply(data.Features.Row(int(node)))
			b, _ := before.Apply(data.Features.Row(int(node)))
			from, to = append(from, a), append(to, b)
		}
	}
	return from, to
}

// Labels returns the names of the classes that the model stores, which the caller must not change.
func (m *Model) Labels(v *store.View) []string {
	if m.Neural == nil {
		return nil
	}
	return m.network(v).classes
}
