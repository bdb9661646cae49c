package edit

import (
	"maps"
	"time"

	"github.com/gelsumm/gelsumm/store"
)

// A Property is a property's value in a form that cannot nest without limit. At most one field is set.
type Property struct {
	Scalar `msgpack:",inline"`
	List   *[]Scalar `msgpack:"l,omitempty"`
}

// A Scalar is a value other than a list.
type Scalar struct {
	Text  *string  `msgpack:"t,omitempty"`
	Bool  *bool    `msgpack:"b,omitempty"`
	Int   *int64   `msgpack:"i,omitempty"`
	Float *float64 `msgpack:"f,omitempty"`
	Time  []int64  `msgpack:"m,omitempty"` // Unix seconds and nanoseconds
}

// PropertyOf returns a value that limits.Property has returned.
func PropertyOf(value any) *Property {
	items, isList := value.([]any)
	if !isList {
		return &Property{Scalar: scalarOf(value)}
	}
	list := make([]Scalar, len(items))
	for i, item := range items {
		list[i] = scalarOf(item)
	}
	return &Property{List: &list}
}

func scalarOf(value any) Scalar {
	switch value := value.(type) {
	case string:
		return Scalar{Text: &value}
	case bool:
		return Scalar{Bool: &value}
	case int64:
		return Scalar{Int: &value}
	case float64:
		return Scalar{Float: &value}
	case time.Time:
		return Scalar{Time: []int64{value.Unix(), int64(value.Nanosecond())}}
	}
	return Scalar{}
}

// Value undoes PropertyOf.
func (p *Property) Value() any {
	if p == nil {
		return nil
	}
	if p.List == nil {
		return p.value()
	}
	items := make([]any, len(*p.List))
	for i, item := range *p.List {
		items[i] = item.value()
	}
	return items
}

func (s *Scalar) value() any {
	switch {
	case s.Text != nil:
		return *s.Text
	case s.Bool != nil:
		return *s.Bool
	case s.Int != nil:
		return *s.Int
	case s.Float != nil:
		return *s.Float
	case len(s.Time) == 2:
		return time.Unix(s.Time[0], s.Time[1]).UTC()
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
