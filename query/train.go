package query

import (
	"cmp"
	"context"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// Train trains a model with these settings and makes it the one that reads use. It trains nothing
// if the model is stored with them and the graph has not changed since. Under netmf, deepwalk and
// line, Refine and Hops change without training. It also brings the recommender and the model's classifier up to date,
// if there are any. To keep some stored settings, start from those that DB.Settings returns.
//
// The training belongs to the database, and calls with equal settings share it. If ctx ends first
// Train returns, and the training goes on until it is done, CancelTraining or a drop stops it, or the database closes.
func (db *DB) Train(ctx context.Context, settings Settings) error {
	return trainCall.Do(ctx, db.handle, settings)
}

var trainCall = backend.DeclareAction(calls, "Train", backend.Trains, (*localGraph).train)

func (g *localGraph) train(ctx context.Context, settings Settings) error {
	settings, err := settings.Resolved()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	trained := g.modelThing(settings.Model)
	trained.Build = func(ctx context.Context, threads int) error {
		return g.models.Train(ctx, model.Request{Settings: embed.Settings(settings), Threads: threads, AsLast: true})
	}
	if err := g.pool.Build(ctx, trained, settings); err != nil {
		return err
	}
	return g.pool.Refresh(ctx, append(g.classifierThings(settings.Model), g.recommenderThing(nil))...)
}

// Refresh retrains every stored model that the graph has changed under, with its stored settings, and likewise the
// recommender and the classifiers of Predict. It shares trainings and waits for them as Train does.
func (db *DB) Refresh(ctx context.Context) error {
	return refreshCall.Do(ctx, db.handle, none{})
}

var refreshCall = backend.DeclareAction(calls, "Refresh", backend.Trains, (*localGraph).refresh)

func (g *localGraph) refresh(ctx context.Context, _ none) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var stored, classifiers []derived.Thing
	err := g.view(func(v *store.View) error {
		for _, m := range model.Read(v).Models {
			stored = append(stored, g.modelThing(m.Settings.Model))
			classifiers = append(classifiers, g.classifierThings(m.Settings.Model)...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := g.pool.Refresh(ctx, append(stored, g.recommenderThing(nil), g.pendingThing())...); err != nil {
		return err
	}
	return g.pool.Refresh(ctx, classifiers...) // they learn from the new vectors
}

// CancelTraining stops the graph's running and waiting trainings, and returns once they have ended.
// Those who wait for them get ErrStopped, and the stored models stay. A stale model's next refresh in the
// background starts no sooner than a minute later.
func (db *DB) CancelTraining(ctx context.Context) error {
	return cancelTrainingCall.Do(ctx, db.handle, none{})
}

var cancelTrainingCall = backend.DeclareAction(calls, "CancelTraining", backend.Trains, (*localGraph).cancelTraining)

func (g *localGraph) cancelTraining(ctx context.Context, _ none) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, wait := g.pool.Stop(g.name, "", ErrStopped)
	return wait(ctx)
}

// modelThing returns a model that is trained with its stored settings, or else its defaults.
func (g *localGraph) modelThing(name string) derived.Thing { return g.modelThingFor(name, false) }

// modelThingFor is modelThing for a read that may use the features itself.
func (g *localGraph) modelThingFor(name string, readsFeatures bool) derived.Thing {
	build := func(ctx context.Context, threads int) error {
		request := model.Request{Threads: threads, Quiet: readsFeatures}
		err := g.view(func(v *store.View) (err error) {
			request.Settings, err = model.Read(v).SettingsOf(name)
			return err
		})
		if err != nil {
			return err
		}
		return g.models.Train(ctx, request)
	}
	state := func(v *store.View, maxDrift float64) derived.State {
		return modelState(v, model.Read(v).Find(name), maxDrift)
	}
	return derived.Thing{Graph: g.name, Name: name, Stored: true, State: g.present(state), Build: build}
}

// modelState returns the state of a model, which is nil if it is not stored.
func modelState(v *store.View, m *model.Model, maxDrift float64) derived.State {
	if m == nil {
		return derived.Missing
	}
	return derived.StateOf(true, m.Drift(v.Head()), maxDrift)
}

// present returns a function that finds a thing's state in the graph as it is then.
func (g *localGraph) present(find func(v *store.View, maxDrift float64) derived.State) func(context.Context, float64) (derived.State, error) {
	return func(_ context.Context, maxDrift float64) (state derived.State, err error) {
		err = g.view(func(v *store.View) error {
			state = find(v, maxDrift)
			return nil
		})
		return state, err
	}
}

func (g *localGraph) stale(v *store.View, m *model.Model) bool {
	return modelState(v, m, g.options.MaxDrift) == derived.Stale
}

// afterWrite starts the background work that a write has made due.
func (g *localGraph) afterWrite() {
	_ = g.view(func(v *store.View) error { // the next read or write reports what is wrong
		g.expirer.Wake(v.Types())
		g.boards.Follow(v)
		recommender := g.recommender.State(v)
		if recommender.Pending {
			g.pool.RefreshInBackground(g.pendingThing())
		}
		if g.options.Refresh != RefreshInBackground {
			return nil
		}
		for _, m := range model.Read(v).Models {
			if g.stale(v, &m) {
				g.pool.RefreshInBackground(g.modelThing(m.Settings.Model))
			}
		}
		if recommender.Drift > g.options.MaxDrift {
			g.pool.RefreshInBackground(g.recommenderThing(nil))
		}
		return nil
	})
}
