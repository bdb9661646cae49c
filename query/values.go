package query

import (
	"iter"

	"github.com/gelsumm/gelsumm/query/internal/edit"
)

// SetValue sets one of the application's own values, which commits with the rest of the transaction. A
// consumer can so store its offset with its events. A name has at most 255 bytes and a value
// 4,096. The empty value removes it.
func (tx *Tx) SetValue(name, value string) error {
	return tx.make(edit.Edit{Kind: edit.SetValue, ID: name, Text: value})
}

// Value returns one of the application's own values, or the empty string.
func (tx *Tx) Value(name string) string { return tx.reads().Value(name) }

// Value returns one of the application's own values, or the empty string.
func (l *lookups) Value(name string) string { return valueLookup.On(l.handle, name) }

var valueLookup = declareLookup("Value", func(l *localView, name string) string { return l.view.Value(name) })

// Values yields the application's own values by ascending name.
func (s *Snapshot) Values() iter.Seq2[string, string] {
	return unpacked(valuesSeq.On(s.handle, none{}))
}

var valuesSeq = declareSeq("Values", func(l *localView, _ none, yield func(tuple[string, string]) bool) {
	l.view.Values(l.ctx)(func(name, value string) bool { return yield(tuple[string, string]{name, value}) })
})
