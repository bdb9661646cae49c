package edit

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// Typed is what an edit of a typed edge has beside its ends and weight.
type Typed struct {
	Type     string `msgpack:"y,omitempty"`
	Directed bool   `msgpack:"d,omitempty"`
	Time     int64  `msgpack:"m"` // in Unix milliseconds, or store.NoTime
}

func (t *Typed) check() error {
	switch {
	case t == nil:
		return fmt.Errorf("%w: an edit lacks its type", limits.ErrInvalid)
	case t.Time != store.NoTime:
		return cmp.Or(limits.TypeName(t.Type), limits.Time(time.UnixMilli(t.Time)))
	}
	return limits.TypeName(t.Type)
}

// A Scalar is a property's value in a form that cannot nest. At most one field is set.
type Scalar struct {
	Text  *string  `msgpack:"t,omitempty"`
	Bool  *bool    `msgpack:"b,omitempty"`
	Int   *int64   `msgpack:"i,omitempty"`
	Float *float64 `msgpack:"f,omitempty"`
}

// ScalarOf returns a value that limits.Property has returned.
func ScalarOf(value any) *Scalar {
	switch value := value.(type) {
	case string:
		return &Scalar{Text: &value}
	case bool:
		return &Scalar{Bool: &value}
	case int64:
		return &Scalar{Int: &value}
	case float64:
		return &Scalar{Float: &value}
	}
	return nil
}

// Value undoes ScalarOf.
func (s *Scalar) Value() any {
	switch {
	case s == nil:
	case s.Text != nil:
		return *s.Text
	case s.Bool != nil:
		return *s.Bool
	case s.Int != nil:
		return *s.Int
	case s.Float != nil:
		return *s.Float
	}
	return nil
}

// roundingShare is the share of a weight taken away below which what is left is only the rounding of
// earlier sums: 0.1 + 0.2 - 0.3 removes an edge.
const roundingShare = 1e-12

// setEdge sets an edge's weight, or adds to it.
func (e *Edit) setEdge(w *store.Writer, typed Typed) error {
	number, err := w.DeclareType(typed.Type, typed.Directed)
	if err != nil {
		return err
	}
	edge := store.TypedEdge{Source: w.AddNode(e.ID), Target: w.AddNode(e.Text), Type: number, Weight: e.Weight, Time: typed.Time}
	if e.Kind == AddWeight {
		if edge.Weight += w.TypedEdge(edge).Weight; edge.Weight < max(limits.MinWeight, -e.Weight*roundingShare) {
			edge.Weight = 0
		}
		if err := limits.Sum(e.ID, e.Text, edge.Weight); err != nil {
			return err
		}
	}
	w.SetTypedEdge(edge)
	return nil
}

func (e *Edit) removeEdge(w *store.Writer, typeName string) {
	number, found := w.Types().Find(typeName)
	if u, v := w.Number(e.ID), w.Number(e.Text); found && u != csr.None && v != csr.None {
		w.SetTypedEdge(store.TypedEdge{Source: u, Target: v, Type: number, Time: store.NoTime})
	}
}

// SetProperties changes some of a node's properties; a nil value removes one.
func SetProperties(w *store.Writer, number uint32, changes map[string]any) error {
	return w.SetProperties(number, MergeProperties(w.Properties(number), changes))
}

// MergeProperties returns stored, which it may change, with the changes made.
func MergeProperties(stored, changes map[string]any) map[string]any {
	if stored == nil {
		stored = map[string]any{}
	}
	maps.Copy(stored, changes)
	maps.DeleteFunc(stored, func(_ string, value any) bool { return value == nil })
	return stored
}

// DenseIndices returns the indices of a dense vector of features.
func DenseIndices(values []float32) []uint32 {
	indices := make([]uint32, len(values))
	for i := range indices {
		indices[i] = uint32(i)
	}
	return indices
}
