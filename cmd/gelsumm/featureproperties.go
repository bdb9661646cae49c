package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/query"
)

// setFeatureProperties carries out --feature-properties, if it was given. It refuses a name that no node has.
func setFeatureProperties(ctx context.Context, db *query.DB, names []string) error {
	if len(names) == 0 {
		return nil
	}
	if slices.Equal(names, []string{"none"}) {
		return db.SetFeatureProperties(ctx)
	}
	err := db.View(ctx, func(s *query.Snapshot) error {
		unseen := slices.Clone(names)
		for node := range s.Nodes() {
			properties := s.Properties(node.ID)
			unseen = slices.DeleteFunc(unseen, func(name string) bool { return properties[name] != nil })
			if len(unseen) == 0 {
				return nil
			}
		}
		return fmt.Errorf("the feature properties are unchanged, as no node has the property %.60q; import it with --nodes and --properties", unseen[0])
	})
	if err != nil {
		return err
	}
	return db.SetFeatureProperties(ctx, names...)
}
