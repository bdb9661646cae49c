package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/bulk"
	"github.com/gelsumm/gelsumm/store"
)

// A Meaning says what the edges of a type say about their nodes; see DB.SetMeaning.
type Meaning string

// The meanings.
const (
	// Interest, the default, shapes the vectors by the type's factor, and is what the recommender predicts.
	Interest Meaning = "interest"
	// Dislike shapes no vectors. The target is never offered to the source, and the recommender learns from it.
	Dislike Meaning = "dislike"
	// Hide shapes no vectors and teaches nothing. Neither end is offered to the other.
	Hide Meaning = "hide"
)

// Check returns an error that wraps ErrInvalid unless m is one of the meanings.
func (m Meaning) Check() error { return store.Meaning(m).Check() }

// An EdgeType describes one of a graph's types of edge.
type EdgeType struct {
	Name string `json:"name"`
	// Used is false for a type that has only been given a factor, a meaning or an expiry. Its first edge settles Directed.
	Used     bool          `json:"used"`
	Directed bool          `json:"directed"`
	Factor   float64       `json:"factor"` // see DB.SetFactor
	Keep     time.Duration `json:"keep"`   // see DB.SetExpiry
	Edges    int           `json:"edges"`
	Timed    int           `json:"timed"`   // the edges that have a time
	Meaning  Meaning       `json:"meaning"` // see DB.SetMeaning
}

// Types returns the graph's edge types, sorted by name. The unnamed one is among them if it has been used or set.
func (s *Snapshot) Types() []EdgeType {
	return typesLookup.On(s.handle, none{})
}

var typesLookup = declareLookup("Types", func(l *localView, _ none) []EdgeType { return edgeTypes(l.view) })

// storedTypesCall returns the graph's types as the store has them.
var storedTypesCall = backend.Declare(calls, "StoredTypes", backend.Reads, (*localGraph).storedTypes)

func (g *localGraph) storedTypes(_ context.Context, _ none) (types store.Types, err error) {
	err = g.view(func(v *store.View) error {
		types = *v.Types()
		return nil
	})
	return types, err
}

func edgeTypes(v *store.View) (all []EdgeType) {
	types := v.Types()
	for number := range uint32(max(len(types.List), 1)) {
		t, edges := types.At(number), types.Count(number, v.Head())
		if used := t.Declared || edges > 0; used || number > 0 || t.Factor != 1 || t.Keep != 0 || t.Stated != "" {
			all = append(all, EdgeType{t.Name, used, t.Directed, t.Factor, time.Duration(t.Keep) * time.Millisecond, edges, t.Timed, Meaning(t.Meaning())})
		}
	}
	slices.SortFunc(all, func(a, b EdgeType) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// checkTypes returns ErrNoMatch for a type that the graph has never had, as a misspelt one.
func checkTypes(v *store.View, names ...string) error {
	for _, name := range names {
		if _, found := v.Types().Find(name); !found {
			return fmt.Errorf("%w: no edge has the type %.200q", ErrNoMatch, name)
		}
	}
	return nil
}

// SetFactor says how much a type's edges shape the vectors: summaries and models see two nodes as
// joined by the sum of factor × weight over their edges. It is 1 at first, and counts only for an
// Interest. A type whose factor is 0 and whose meaning was never set is a Hide.
// Changing it for a type that has edges writes the graph anew, as a large Import does.
func (db *DB) SetFactor(ctx context.Context, edgeType string, factor float64) error {
	if err := cmp.Or(limits.TypeName(edgeType), limits.Factor(factor)); err != nil {
		return err
	}
	return changeTypeCall.Do(ctx, db.handle, store.TypeChange{Name: edgeType, Factor: &factor})
}

// SetMeaning says what a type's edges mean. Until it is called, a type named "dislike" or "hide" has
// that meaning, one of factor 0 is a Hide, and any other is an Interest. Where two nodes have an Interest
// and a Dislike or a Hide, the Interest still shapes their vectors, and the other decides what is offered.
// Starting or ceasing to shape the vectors writes the graph anew, as with SetFactor.
func (db *DB) SetMeaning(ctx context.Context, edgeType string, meaning Meaning) error {
	if err := cmp.Or(limits.TypeName(edgeType), meaning.Check()); err != nil {
		return err
	}
	return changeTypeCall.Do(ctx, db.handle, store.TypeChange{Name: edgeType, Meaning: store.Meaning(meaning)})
}

var changeTypeCall = backend.DeclareAction(calls, "ChangeType", backend.Writes, (*localGraph).changeType)

func (g *localGraph) changeType(ctx context.Context, change store.TypeChange) error {
	done := false
	err := g.write(ctx, func(w *store.Writer) (err error) {
		done, err = w.ChangeType(change)
		return err
	})
	if err != nil || done {
		return err
	}
	batch, _ := new(bulk.Loader).Finish(0) // the heap does not fail
	batch.TypeChange = &change
	return g.rewrite(ctx, &batch)
}

// SetExpiry makes a type's edges expire once they are older than keep, or with 0 never. It waits until
// those that are too old already are gone, and returns how many they were. An edge without a time stays.
//
// Age is counted to the newest time that any edge of the graph has been given, so an old data set is judged
// by its own last day. A time that is ahead of the clock never counts as that, even once the clock has
// passed it. Its own edge ages by the clock.
func (db *DB) SetExpiry(ctx context.Context, edgeType string, keep time.Duration) (removed int, err error) {
	expired := func() (int, error) {
		types, err := storedTypesCall.On(ctx, db.handle, none{})
		return types.Named(edgeType).Expired, err
	}
	before, err := expired()
	if err != nil {
		return 0, err
	}
	if err := db.SetKeep(ctx, edgeType, keep); err != nil {
		return 0, err
	}
	after, err := before, db.Expire(ctx)
	if err == nil {
		after, err = expired()
	}
	if err != nil {
		return 0, fmt.Errorf("the expiry is set, but expired edges may remain: %w", err)
	}
	return max(after-before, 0), nil
}

// SetKeep is SetExpiry without the wait: the expired edges are removed in the background.
func (db *DB) SetKeep(ctx context.Context, edgeType string, keep time.Duration) error {
	if err := limits.TypeName(edgeType); err != nil {
		return err
	}
	if keep != 0 && keep < time.Millisecond {
		return fmt.Errorf("%w: edges cannot be kept for %v; give at least a millisecond, or 0 for ever", ErrInvalid, keep)
	}
	return setKeepCall.Do(ctx, db.handle, EdgeType{Name: edgeType, Keep: keep})
}

var setKeepCall = backend.DeclareAction(calls, "SetKeep", backend.Writes, func(g *localGraph, ctx context.Context, t EdgeType) error {
	return g.write(ctx, func(w *store.Writer) error { return w.SetKeep(t.Name, t.Keep.Milliseconds()) })
})

// Expire returns once the edges that have expired are removed. The database removes them by itself, in
// small transactions between other writes, so only a program that is about to close, or to count, needs it.
func (db *DB) Expire(ctx context.Context) error { return expireCall.Do(ctx, db.handle, none{}) }

var expireCall = backend.DeclareAction(calls, "Expire", backend.Trains, func(g *localGraph, ctx context.Context, _ none) error {
	return g.expirer.Finish(ctx)
})
