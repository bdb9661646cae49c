package edit

import (
	"fmt"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// MeaningChanges reports whether declaring a meaning changes the types of the graph with this head. That never
// takes a rewrite: it is an error if a type that means something else has edges, or was set to mean that.
func MeaningChanges(types *store.Types, head *store.Head, name string, meaning store.Meaning) (bool, error) {
	t := types.Named(name)
	if t.Meaning() == meaning {
		return false, nil
	}
	if number, found := types.Find(name); found && (t.Stated != "" || t.Factor == 0 || types.Count(number, head) > 0) {
		return false, fmt.Errorf("%w: the type %.40q means %s in the input, but %s in the graph; to change that, use 'gelsumm types' or SetMeaning",
			limits.ErrInvalid, name, meaning, t.Meaning())
	}
	return true, nil
}

func (e *Edit) declareMeaning(w *store.Writer) error {
	changes, err := MeaningChanges(w.Types(), w.Head(), e.Type, store.Meaning(e.Text))
	if changes {
		_, err = w.ChangeType(store.TypeChange{Name: e.Type, Meaning: store.Meaning(e.Text)})
	}
	return err
}
