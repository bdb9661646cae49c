package model

import (
	"sync/atomic"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/store"
)

// Blend is what the record of a blend model adds. Its msgpack names are part of the format.
type Blend struct {
	// The graph's counts when the training began.
	Nodes       int `msgpack:"nodes"`
	NodeChanges int `msgpack:"notes"`

	loaded atomic.Pointer[embed.Projection] // shared by the copies of the model's record
}

// drift counts changes of features, which show in a node's own vector at once but in the rows only after a training.
func (b *Blend) drift(head *store.Head) float64 {
	if b == nil {
		return 0
	}
	return float64(head.NodeChanges-b.NodeChanges) / float64(max(b.Nodes, 1))
}

// projection reads a blend model's projection once. It is nil for another model, or if the view fails.
func (m *Model) projection(v *store.View) *embed.Projection {
	if m.Blend == nil {
		return nil
	}
	p := m.Blend.loaded.Load()
	if p == nil {
		p = m.readProjection(v)
		m.Blend.loaded.CompareAndSwap(nil, p)
	}
	return p
}

func (m *Model) readProjection(v *store.View) *embed.Projection {
	p := new(embed.Projection)
	v.Blob(m.TableGroup.Table(projectionTable), p)
	if v.Err() == nil && p.Dim() != m.Settings.Dim {
		v.Damaged("the projection of model %s has the wrong size", m.Settings.Model)
	}
	if v.Err() != nil {
		return nil
	}
	return p
}

// projectionPairs returns what the new projection and the old make of a sample of the nodes' features.
func projectionPairs(now, before *embed.Projection, data *embed.Data) (from, to [][]float32) {
	if before == nil {
		return nil, nil
	}
	for _, node := range data.Anchors(anchors) {
		indices, values := data.Features.Row(int(node))
		a, b := make([]float32, now.Dim()), make([]float32, now.Dim())
		if now.Add(a, 1, indices, values) && before.Add(b, 1, indices, values) {
			from, to = append(from, a), append(to, b)
		}
	}
	return from, to
}
