package query

import (
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

// Properties are a node's named values. Each is a string, a bool, an int64, a float64, a time.Time in UTC,
// or a []any of those.
type Properties map[string]any

// Has reports whether a property is this value, or is a list that holds it. The value is converted as by
// SetProperty, so 7 matches int64(7).
func (p Properties) Has(name string, value any) bool {
	value, err := limits.Property(name, value)
	if _, isList := value.([]any); err != nil || isList || value == nil {
		return false
	}
	items, _ := p[name].([]any)
	return p[name] == value || slices.Contains(items, value)
}

// DecodeMsgpack restores the time zone, which does not cross the socket.
func (p *Properties) DecodeMsgpack(d *msgpack.Decoder) (err error) {
	*p, err = store.DecodeProperties(d)
	return err
}

// SetProperty sets a property of a node to text, a bool, any integer or finite float, a time.Time, or a slice of
// those; nil removes it.
// A name has at most 255 bytes, a text 256 KiB, and all of a node's properties 1 MB.
func (tx *Tx) SetProperty(id, name string, value any) error {
	value, err := limits.Property(name, value)
	if err != nil {
		return err
	}
	return tx.make(edit.Edit{Kind: edit.SetProperty, ID: id, Text: name, Property: edit.PropertyOf(value)})
}

// SetProperty sets a property as Tx.SetProperty does. The node's other properties stay.
func (l *Loader) SetProperty(id, name string, value any) error {
	return l.bulk.SetProperty(id, name, value)
}

// Properties returns a node's properties, or nil.
func (tx *Tx) Properties(id string) Properties { return tx.reads().Properties(id) }

// Properties returns a node's properties, or nil.
func (l *lookups) Properties(id string) Properties { return propertiesLookup.On(l.handle, id) }

var propertiesLookup = declareLookup("Properties", (*localView).properties)

func (l *localView) properties(id string) Properties {
	number := l.view.Number(id)
	if number == csr.None {
		return nil
	}
	return l.view.Properties(number)
}

// WithProperties stores the properties of a search's results by id, from the snapshot that answered it.
func WithProperties(into *map[string]Properties) ReadOption {
	return func(o *readOptions) { o.properties, o.WithProperties = into, into != nil }
}

// A result is a Hit or a Recommendation.
type result interface{ node() string }

func (h Hit) node() string { return h.ID }

// reportProperties carries out WithProperties.
func reportProperties[T result](v *store.View, o *readOptions, results [][]T) {
	if !o.WithProperties {
		return
	}
	found := map[string]Properties{}
	for _, r := range slices.Concat(results...) {
		if _, known := found[r.node()]; !known {
			found[r.node()] = (&localView{view: v}).properties(r.node())
		}
	}
	o.notes.Properties = found
}
