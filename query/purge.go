package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/store"
)

// Purge erases from the database's files all that was removed, overwritten or dropped before the call, in every graph.
// A model or a classifier that names a label or a kind which no node has any more is trained again, and so is a
// recommender that indexed features which may be gone. Backups are not touched.
//
// It waits for open snapshots, backups and running trainings, so do not call it inside View or Update. Reads and
// writes go on, with short pauses. It rewrites the files, and needs as much free disk as they take.
// If it fails or is killed nothing is lost, and it can be called again. On an application's own Badger handle
// it returns ErrInvalid. In memory there are no files, and it returns nil.
func (db *DB) Purge(ctx context.Context) error {
	return purgeCall.Do(ctx, db.handle, none{})
}

var purgeCall = backend.DeclareAction(calls, "Purge", backend.Trains, func(g *localGraph, ctx context.Context, _ none) error {
	if !g.Replicated() {
		return g.purge(ctx)
	}
	if _, err := g.send(ctx, replicated.Purge, nil); err != nil {
		return err
	}
	return g.options.log.Erase(ctx)
})

// purge erases the files last. By then no model holds what was removed, whichever training replaces it meanwhile.
func (g *localGraph) purge(ctx context.Context) error {
	if err := g.store.CanPurge(); err != nil {
		return err
	}
	if err := g.pool.AwaitRunning(ctx); err != nil { // a training may store what it read before a removal
		return err
	}
	names, err := g.store.Graphs()
	for _, name := range names {
		graph, openErr := g.open(name)
		if openErr != nil {
			return openErr
		}
		things, viewErr := graph.namingRemoved(ctx)
		err = errors.Join(err, viewErr)
		for _, thing := range things {
			if failure := g.pool.Build(ctx, thing, purgeBuild{}); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s of graph %q names a removed label or kind, and could not be trained again; "+
					"train or drop it, and purge again: %w", thing.Name, name, failure))
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return errors.Join(err, g.store.Purge(ctx))
}

// purgeBuild tells a purge's trainings from others, which may have read the graph before a removal.
type purgeBuild struct{}

// namingRemoved returns the stored models, the recommender and the classifiers that hold a label or a kind which no
// node has. It also returns a recommender that may have indexed features which are gone.
func (g *localGraph) namingRemoved(ctx context.Context) (things []derived.Thing, err error) {
	err = g.view(func(v *store.View) error {
		var labels, kinds map[string]bool
		findInUse := func() {
			labels, kinds = map[string]bool{}, map[string]bool{"": true}
			for _, node := range v.Nodes(ctx) {
				kinds[node.Kind] = true
				for _, label := range node.Labels {
					labels[label] = true
				}
			}
		}
		lacksAny := func(inUse *map[string]bool, names []string) bool {
			if len(names) > 0 && *inUse == nil {
				findInUse()
			}
			return slices.ContainsFunc(names, func(name string) bool { return !(*inUse)[name] })
		}
		for _, m := range model.Read(v).Models {
			if lacksAny(&labels, m.Labels(v)) {
				things = append(things, g.modelThing(m.Settings.Model))
			}
		}
		if names, readable := recommend.Kinds(v); !readable || lacksAny(&kinds, names) || recommend.HoldsOldFeatures(v) {
			things = append(things, g.recommenderThing(nil))
		}
		for key, names := range g.classifiers.Labels() {
			if lacksAny(&labels, names) {
				things = append(things, g.classifierThing(key))
			}
		}
		return nil
	})
	return things, err
}
