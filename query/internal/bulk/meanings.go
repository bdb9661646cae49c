package bulk

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

// DeclareMeaning says what a type's edges mean.
func (l *Loader) DeclareMeaning(name string, meaning store.Meaning) error {
	earlier, declared := l.meanings[name]
	if declared && earlier != meaning {
		return fmt.Errorf("%w: the import gives the type %.40q two meanings, %s and %.40s", limits.ErrInvalid, name, earlier, meaning)
	}
	if err := cmp.Or(limits.TypeName(name), meaning.Check()); err != nil || declared {
		return err
	}
	if l.meanings == nil {
		l.meanings, l.Stored = map[string]store.Meaning{}, l.Stored.Clone()
	}
	l.drain()
	change := store.TypeChange{Name: strings.Clone(name), Meaning: meaning}
	l.meanings[change.Name] = meaning
	_, ownErr := l.types.Change(change, &store.Head{Edges: l.edges.Len()})
	_, storedErr := l.Stored.Change(change, &store.Head{})
	return cmp.Or(ownErr, storedErr)
}

// meaningChanges returns the changes that give a graph's types the declared meanings.
func (in *Batch) meaningChanges(types *store.Types, head *store.Head) (changes []store.TypeChange, err error) {
	for _, name := range slices.Sorted(maps.Keys(in.meanings)) {
		changed, err := edit.MeaningChanges(types, head, name, in.meanings[name])
		if err != nil {
			return nil, err
		}
		if changed {
			changes = append(changes, store.TypeChange{Name: name, Meaning: in.meanings[name]})
		}
	}
	return changes, nil
}
