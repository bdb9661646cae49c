package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/store"
)

// CheckFilters makes a search that finds nothing fail with ErrNoMatch if OfKind or WithLabel names a kind or a label
// that no node has, as a mistyped one does. Such a search then reads every node.
func CheckFilters() ReadOption { return func(o *readOptions) { o.checkFilters = true } }

// checkFilters carries out CheckFilters.
func checkFilters[T any](ctx context.Context, v *store.View, o *readOptions, results [][]T) error {
	if !o.checkFilters || len(o.kinds)+len(o.labels) == 0 || slices.ContainsFunc(results, func(some []T) bool { return len(some) > 0 }) {
		return nil
	}
	kinds, labels := slices.Clone(o.kinds), slices.Clone(o.labels)
	for _, node := range v.Nodes(ctx) {
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == node.Kind })
		labels = slices.DeleteFunc(labels, func(label string) bool { return slices.Contains(node.Labels, label) })
		if len(kinds)+len(labels) == 0 {
			return nil
		}
	}
	var absent []error
	for _, kind := range kinds {
		absent = append(absent, fmt.Errorf("%w: no node has the kind %.200q", ErrNoMatch, kind))
	}
	for _, label := range labels {
		absent = append(absent, fmt.Errorf("%w: no node has the label %.200q", ErrNoMatch, label))
	}
	return errors.Join(absent...)
}
