package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// An edit is one call of a Tx method, as a value that can cross the socket.
type edit struct {
	Kind    editKind  `msgpack:"k"`
	ID      string    `msgpack:"i"`
	Text    string    `msgpack:"t,omitempty"` // the edge's other end, the kind, the split or the supernode
	Weight  float64   `msgpack:"w,omitempty"`
	Labels  []string  `msgpack:"l,omitempty"`
	Indices []uint32  `msgpack:"x,omitempty"`
	Values  []float32 `msgpack:"v,omitempty"`
}

type editKind uint8

// Releases must agree on these numbers, so only append.
const (
	addNode editKind = iota + 1
	removeNode
	setEdge
	removeEdge
	setKind
	setLabels
	setSplit
	setFeatures
	setSupernode // in an import only
)

// check returns why a graph cannot take the edit, if it cannot.
func (e *edit) check() (err error) {
	switch e.Kind {
	case removeNode, removeEdge:
		return nil
	case addNode:
	case setEdge:
		if err = cmp.Or(limits.Text("node id", e.Text), limits.Weight(e.Weight)); err == nil && e.ID == e.Text {
			err = fmt.Errorf("%w: a self loop on node %.40q", ErrInvalid, e.ID)
		}
	case setKind:
		if e.Text != "" {
			err = limits.Text("kind", e.Text)
		}
	case setLabels:
		for _, label := range e.Labels {
			err = cmp.Or(err, limits.Text("label", label))
		}
	case setSplit:
		err = limits.Split(e.Text)
	case setFeatures:
		err = limits.Features(e.Indices, e.Values)
	default:
		err = fmt.Errorf("%w: unknown edit %d", ErrInvalid, e.Kind)
	}
	return cmp.Or(limits.Text("node id", e.ID), err)
}

// apply makes an edit that has passed its check.
func (e *edit) apply(w *store.Writer) {
	switch e.Kind {
	case addNode:
		w.AddNode(e.ID)
	case removeNode:
		if number := w.Number(e.ID); number != csr.None {
			w.RemoveNode(number)
		}
	case setEdge:
		w.SetEdge(w.AddNode(e.ID), w.AddNode(e.Text), e.Weight)
	case removeEdge:
		if u, v := w.Number(e.ID), w.Number(e.Text); u != csr.None && v != csr.None {
			w.SetEdge(u, v, 0)
		}
	case setFeatures:
		w.SetFeatures(w.AddNode(e.ID), store.Features{Indices: e.Indices, Values: e.Values})
	default:
		number := w.AddNode(e.ID)
		w.SetNode(number, e.describe(w.Node(number)))
	}
}

func (e *edit) describe(node store.Node) store.Node {
	switch e.Kind {
	case setKind:
		node.Kind = e.Text
	case setLabels:
		node.Labels = labelSet(e.Labels)
	default:
		node.Split = e.Text
	}
	return node
}

// labelSet returns labels as they are stored: sorted, each once.
func labelSet(labels []string) []string { return slices.Compact(slices.Sorted(slices.Values(labels))) }
