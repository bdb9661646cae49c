package model

import (
	"sync/atomic"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/store"
)

// Neural is what the record of a neural model adds. Its msgpack names are part of the format.
type Neural struct {
	Fit embed.Fit `msgpack:"fit"`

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
