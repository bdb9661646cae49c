package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/bulk"
	"github.com/gelsumm/gelsumm/query/internal/features"
	"github.com/gelsumm/gelsumm/store"
)

// SetFeatureProperties says which properties serve as features, beside the stored ones: text by its words, and also
// numbers, bools, times and lists. Whatever reads features then reads these, and follows each later write.
// It replaces the graph's earlier choice, so no names means none. There may be 256.
//
// A change of the choice writes the graph anew, as a large Import does. Repeating the choice costs nothing.
func (db *DB) SetFeatureProperties(ctx context.Context, names ...string) error {
	return setFeaturePropertiesCall.Do(ctx, db.handle, names)
}

var setFeaturePropertiesCall = backend.DeclareAction(calls, "SetFeatureProperties", backend.Writes, (*localGraph).setFeatureProperties)

func (g *localGraph) setFeatureProperties(ctx context.Context, names []string) error {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > features.MaxProperties {
		return fmt.Errorf("%w: %d feature properties; the limit is %d", ErrInvalid, len(names), features.MaxProperties)
	}
	for _, name := range names {
		if _, err := limits.Property(name, nil); err != nil {
			return err
		}
	}
	done := false
	err := g.write(ctx, func(w *store.Writer) error {
		done = w.SetFeatureProperties(names)
		return nil
	})
	if err != nil || done {
		return err
	}
	batch, _ := new(bulk.Loader).Finish(0) // the heap does not fail
	batch.FeatureProperties = &names
	return g.rewrite(ctx, &batch)
}

// FeatureProperties returns the sorted names of the properties that serve as features; see DB.SetFeatureProperties.
func (s *Snapshot) FeatureProperties() []string { return featurePropertiesLookup.On(s.handle, none{}) }

var featurePropertiesLookup = declareLookup("FeatureProperties", func(l *localView, _ none) []string {
	return slices.Clone(l.view.Head().FeatureProperties)
})
