package store

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// Properties returns a node's properties, or nil. Each is as limits.Property returns it.
func (v *View) Properties(number uint32) (properties map[string]any) {
	v.get(v.graph.keys.Numbered(v.table(propertiesTable), number), func(value []byte) (err error) {
		properties, err = DecodeProperties(msgpack.NewDecoder(bytes.NewReader(value)))
		return err
	})
	return properties
}

// DecodeProperties reads a msgpack map of properties, and puts their times in UTC.
func DecodeProperties(d *msgpack.Decoder) (map[string]any, error) {
	properties, err := d.DecodeMap()
	for name, value := range properties {
		properties[name] = inUTC(value)
	}
	return properties, err
}

func inUTC(value any) any {
	switch typed := value.(type) {
	case time.Time:
		return typed.UTC()
	case []any:
		for i, item := range typed {
			typed[i] = inUTC(item)
		}
	}
	return value
}

// ScanProperties visits the committed properties of every node that has any.
func (v *View) ScanProperties(ctx context.Context, visit func(number uint32, properties map[string]any)) {
	v.scanByNumber(ctx, propertiesTable, func(number uint32, value []byte) error {
		properties, err := DecodeProperties(msgpack.NewDecoder(bytes.NewReader(value)))
		if err == nil {
			visit(number, properties)
		}
		return err
	})
}

// encodeProperties returns nil, which deletes the key, if there are no properties.
func encodeProperties(id string, properties map[string]any) ([]byte, error) {
	if len(properties) == 0 {
		return nil, nil
	}
	var value bytes.Buffer
	if err := msgpack.NewEncoder(&value).SetSortMapKeys(true).Encode(properties); err != nil {
		return nil, err
	}
	if value.Len() > limits.MaxProperties {
		return nil, fmt.Errorf("the properties of node %.40q are %w: %d bytes, and the limit is %d", id, ErrTooLarge, value.Len(), limits.MaxProperties)
	}
	return value.Bytes(), nil
}

// SetProperties replaces a node's properties. An error leaves them as they were.
func (w *Writer) SetProperties(number uint32, properties map[string]any) error {
	if len(properties) == 0 && w.Properties(number) == nil {
		return nil
	}
	value, err := encodeProperties(w.Node(number).ID, properties)
	if err != nil {
		return err
	}
	if head := w.Head(); len(head.FeatureProperties) > 0 && head.FeaturesDiffer(w.Properties(number), properties) {
		Edit[Head](w, headSlot).NodeChanges++
	}
	w.set(w.graph.keys.Numbered(w.table(propertiesTable), number), value)
	return nil
}

// PutProperties stores the properties of the node with this number and id, once.
func (r *Rewrite) PutProperties(number uint32, id string, properties map[string]any) {
	if value, err := encodeProperties(id, properties); value != nil || err != nil {
		r.put(propertiesTable, number, value, err)
	}
}

// PropertyBytes returns about how much memory a property's text or items take.
func PropertyBytes(value any) int {
	const itemBytes = 40
	text, _ := value.(string)
	items, _ := value.([]any)
	size := len(text)
	for _, item := range items {
		size += itemBytes + PropertyBytes(item)
	}
	return size
}
