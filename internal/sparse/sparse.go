// Package sparse holds a map from small numbers that is nearly as quick as an array.
package sparse

import (
	"slices"
	"sync"
)

// A Map takes memory for its values as they are added, and borrows four bytes for each possible key.
type Map[T any] struct {
	Keys   []uint32 // in the order of their first use
	Values []T      // parallel to Keys
	slots  *[]uint32
}

// spare holds tables of zeros. In use, a table gives each key's position plus one.
var spare = sync.Pool{New: func() any { return new([]uint32) }}

// New returns an empty map for keys below limit. Release it after use.
func New[T any](limit uint32) *Map[T] {
	slots := spare.Get().(*[]uint32)
	if len(*slots) < int(limit) {
		*slots = make([]uint32, limit+limit/8)
	}
	return &Map[T]{slots: slots}
}

// Grow makes room for n more keys.
func (m *Map[T]) Grow(n int) { m.Keys, m.Values = slices.Grow(m.Keys, n), slices.Grow(m.Values, n) }

// Find returns a key's value, or nil. The pointer is valid until a key is added.
func (m *Map[T]) Find(key uint32) *T {
	if slot := (*m.slots)[key]; slot != 0 {
		return &m.Values[slot-1]
	}
	return nil
}

// At is as Find, but adds a missing key with the zero value.
func (m *Map[T]) At(key uint32) *T {
	slot := &(*m.slots)[key]
	if *slot == 0 {
		var zero T
		m.Keys, m.Values = append(m.Keys, key), append(m.Values, zero)
		*slot = uint32(len(m.Keys))
	}
	return &m.Values[*slot-1]
}

// Clear removes every key.
func (m *Map[T]) Clear() {
	for _, key := range m.Keys {
		(*m.slots)[key] = 0
	}
	clear(m.Values)
	m.Keys, m.Values = m.Keys[:0], m.Values[:0]
}

// Release ends the use of the map.
func (m *Map[T]) Release() {
	m.Clear()
	spare.Put(m.slots)
	m.slots = nil
}
