package store

import (
	"context"
	"iter"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// Value returns the application's own value of this name, or the empty string.
func (v *View) Value(name string) (text string) {
	if v.Head().Exists() && len(name) <= limits.MaxName {
		v.get(v.graph.keys.Text(v.table(valuesTable), name), func(value []byte) error {
			text = string(value)
			return nil
		})
	}
	return text
}

// Values yields the application's committed values by ascending name.
func (v *View) Values(ctx context.Context) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		v.scan(ctx, v.table(valuesTable), func(name, value []byte) error {
			if !yield(string(name), string(value)) {
				return errStopScan
			}
			return nil
		})
	}
}

// SetValue sets one of the application's own values. The empty string removes it.
func (w *Writer) SetValue(name, text string) {
	var value []byte
	if text != "" {
		value = []byte(text)
	} else if w.Value(name) == "" {
		return
	}
	w.Create()
	w.set(w.graph.keys.Text(w.table(valuesTable), name), value)
}

// PutValue stores one of the application's own values, once.
func (r *Rewrite) PutValue(name, text string) {
	r.staging.put(r.staging.keys.Text(r.staging.TableGroup.Table(valuesTable), name), []byte(text))
}
