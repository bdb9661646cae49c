package graphio

import (
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/change"
)

// ParseChanges reads lines of a [ChangeStream] in UTF-8, and returns a function for [query.DB.Update] that makes them
// all, and how many they are.
func ParseChanges(text string) (apply func(*query.Tx) error, lines int, err error) {
	changes, err := change.Parse(text)
	if err != nil {
		return nil, 0, err
	}
	return func(tx *query.Tx) error { return applyAll(tx, changes) }, len(changes), nil
}

func applyAll(tx *query.Tx, changes []change.Change) error {
	for i := range changes {
		if err := changes[i].Apply(tx); err != nil {
			return err
		}
	}
	return nil
}
