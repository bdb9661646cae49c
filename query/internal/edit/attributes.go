package edit

import (
	"maps"

	"github.com/gelsumm/gelsumm/store"
)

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
