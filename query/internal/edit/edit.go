// Package edit states each change to a graph as a value, which can be checked, applied, or sent through the socket.
package edit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// An Edit is one call of a Tx method, as a value that can cross the socket. Replicas keep edits in their log, so the
// msgpack names and the numbers of the kinds may never change.
type Edit struct {
	Kind     Kind      `msgpack:"k"`
	ID       string    `msgpack:"i"`
	Text     string    `msgpack:"t,omitempty"` // the edge's other end, the kind, the split, the supernode, the property's name or the value
	Weight   float64   `msgpack:"w,omitempty"`
	Labels   []string  `msgpack:"l,omitempty"`
	Indices  []uint32  `msgpack:"x,omitempty"`
	Values   []float32 `msgpack:"v,omitempty"`
	Type     string    `msgpack:"y,omitempty"` // an edge's
	Directed bool      `msgpack:"d,omitempty"` // else an edge goes as its type does
	Time     time.Time `msgpack:"m,omitempty"` // zero is none
	Property *Property `msgpack:"s,omitempty"`
}

// A Kind says what an edit does.
type Kind uint8

// The kinds.
const (
	AddNode Kind = iota + 1
	RemoveNode
	SetEdge
	RemoveEdge
	SetKind
	SetLabels
	SetSplit
	SetFeatures
	SetDenseFeatures
	SetProperty
	SetSupernode // in an import only
	SetValue     // its ID is the value's name
	DeclareType
	AddWeight
	EnsureEdge
	Disconnect     // removes edges whatever their type
	DeclareMeaning // its Text is the meaning
	MergeNode      // its Text is the node that stays
	DeclareRatings // in an import only
	DeclareEvent   // in an import only
)

// Check returns why a graph cannot take the edit, if it cannot.
func (e *Edit) Check() (err error) {
	switch e.Kind {
	case RemoveNode, Disconnect:
		return nil
	case AddNode:
	case MergeNode:
		err = limits.Text("node id", e.Text)
	case RemoveEdge, DeclareType:
		return limits.TypeName(e.Type)
	case DeclareMeaning:
		return cmp.Or(limits.TypeName(e.Type), store.Meaning(e.Text).Check())
	case SetEdge, EnsureEdge:
		err = e.checkEdge(e.Weight)
	case AddWeight:
		err = e.checkEdge(math.Abs(e.Weight))
	case SetProperty:
		_, err = limits.Property(e.Text, e.Property.Value())
	case SetValue:
		if len(e.Text) > limits.MaxText {
			err = fmt.Errorf("value %.40q is %w: %d bytes, and the limit is %d", e.ID, store.ErrTooLarge, len(e.Text), limits.MaxText)
		}
		return cmp.Or(limits.Name("value name", e.ID, limits.MaxName), err)
	case SetDenseFeatures:
		err = limits.Features(DenseIndices(e.Values), e.Values)
	case SetKind:
		if e.Text != "" {
			err = limits.Text("kind", e.Text)
		}
	case SetLabels:
		for _, label := range e.Labels {
			err = cmp.Or(err, limits.Text("label", label))
		}
	case SetSplit:
		err = limits.Split(e.Text)
	case SetFeatures:
		err = limits.Features(e.Indices, e.Values)
	default:
		err = fmt.Errorf("%w: unknown edit %d", limits.ErrInvalid, e.Kind)
	}
	return cmp.Or(limits.Text("node id", e.ID), err)
}

// Apply makes an edit that has passed its check. It returns an error if the graph, as it is, cannot take it.
func (e *Edit) Apply(w *store.Writer) error {
	switch e.Kind {
	case AddNode:
		w.AddNode(e.ID)
	case RemoveNode:
		if number := w.Number(e.ID); number != csr.None {
			w.RemoveNode(number)
		}
	case MergeNode:
		return e.merge(w)
	case DeclareType:
		_, err := w.DeclareType(e.Type, e.Directed)
		return err
	case DeclareMeaning:
		return e.declareMeaning(w)
	case SetEdge, AddWeight, EnsureEdge:
		return e.setEdge(w)
	case RemoveEdge:
		e.removeEdge(w)
	case Disconnect:
		return e.disconnect(w)
	case SetProperty:
		return SetProperties(w, w.AddNode(e.ID), map[string]any{e.Text: e.Property.Value()})
	case SetValue:
		w.SetValue(e.ID, e.Text)
	case SetDenseFeatures:
		w.SetFeatures(w.AddNode(e.ID), store.Features{Indices: DenseIndices(e.Values), Values: e.Values})
	case SetFeatures:
		w.SetFeatures(w.AddNode(e.ID), store.Features{Indices: e.Indices, Values: e.Values})
	default:
		number := w.AddNode(e.ID)
		w.SetNode(number, e.describe(w.Node(number)))
	}
	return nil
}

func (e *Edit) describe(node store.Node) store.Node {
	switch e.Kind {
	case SetKind:
		node.Kind = e.Text
	case SetLabels:
		node.Labels = LabelSet(e.Labels)
	default:
		node.Split = e.Text
	}
	return node
}

// LabelSet returns labels as they are stored: sorted, each once.
func LabelSet(labels []string) []string { return slices.Compact(slices.Sorted(slices.Values(labels))) }

// MaxPerTransaction bounds the memory and the time that one transaction can take from the others.
const MaxPerTransaction = 1_000_000

// ErrTooMany is the error of a transaction past that bound.
var ErrTooMany = fmt.Errorf("transaction is %w: it may make %d changes; use Import for more", store.ErrTooLarge, MaxPerTransaction)

// A List is the edits of one request.
type List []Edit

// DecodeMsgpack refuses more edits than a transaction may make, before making room for them.
func (e *List) DecodeMsgpack(d *msgpack.Decoder) error {
	n, err := d.DecodeArrayLen()
	if n > MaxPerTransaction {
		return ErrTooMany
	}
	for ; n > 0 && err == nil; n-- {
		*e = append(*e, Edit{})
		err = d.Decode(&(*e)[len(*e)-1])
	}
	return err
}
