package query

import (
	"cmp"
	"context"

	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/remote"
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
	settings, err := settings.Resolved()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, remote.Request{Verb: remote.Train, Settings: settings})
	}
	trained := db.modelThing(settings.Model)
	trained.Build = func(ctx context.Context, threads int) error {
		return db.keeper.Train(ctx, model.Request{Settings: settings, Threads: threads, AsLast: true})
	}
	if err := db.pool.Build(ctx, trained, settings); err != nil {
		return err
	}
	return db.pool.Refresh(ctx, db.recommenderThing(nil), db.classifierThing(settings.Model))
}

// Refresh retrains every stored model that the graph has changed under, with its stored settings, and likewise the
// recommender and the classifiers of Predict. It shares trainings and waits for them as Train does.
func (db *DB) Refresh(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, remote.Request{Verb: remote.Refresh})
	}
	var stored, classifiers []derived.Thing
	err := db.view(ctx, func(v *store.View) error {
		for _, m := range model.Read(v).Models {
			stored = append(stored, db.modelThing(m.Settings.Model))
			classifiers = append(classifiers, db.classifierThing(m.Settings.Model))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := db.pool.Refresh(ctx, append(stored, db.recommenderThing(nil), db.pendingThing())...); err != nil {
		return err
	}
	return db.pool.Refresh(ctx, classifiers...) // they learn from the new vectors
}

// CancelTraining stops the graph's running and waiting trainings, and returns once they have ended.
// Those who wait for them get ErrStopped, and the stored models stay. A stale model's next refresh in the
// background starts no sooner than a minute later.
func (db *DB) CancelTraining(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, wait := db.pool.Stop(db.name, "", ErrStopped)
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, remote.Request{Verb: remote.Cancel})
	}
	return wait(ctx)
}

// modelThing returns a model that is trained with its stored settings, or else its defaults.
func (db *DB) modelThing(name string) derived.Thing {
	build := func(ctx context.Context, threads int) error {
		if db.connectedTo != "" {
			return db.forwardOnly(ctx, remote.Request{Verb: remote.Prepare, Settings: Settings{Model: name}})
		}
		request := model.Request{Threads: threads}
		err := db.view(ctx, func(v *store.View) (err error) {
			request.Settings, err = model.Read(v).SettingsOf(name)
			return err
		})
		if err != nil {
			return err
		}
		return db.keeper.Train(ctx, request)
	}
	state := func(v *store.View, maxDrift float64) derived.State {
		return modelState(v, model.Read(v).Find(name), maxDrift)
	}
	return derived.Thing{Graph: db.name, Name: name, Stored: true, State: db.present(state), Build: build}
}

// modelState returns the state of a model, which is nil if it is not stored.
func modelState(v *store.View, m *model.Model, maxDrift float64) derived.State {
	if m == nil {
		return derived.Missing
	}
	return derived.StateOf(true, m.Drift(v.Head()), maxDrift)
}

// present returns a function that finds a thing's state in the graph as it is then.
func (db *DB) present(find func(v *store.View, maxDrift float64) derived.State) func(context.Context, float64) (derived.State, error) {
	return func(ctx context.Context, maxDrift float64) (state derived.State, err error) {
		err = db.view(ctx, func(v *store.View) error {
			state = find(v, maxDrift)
			return nil
		})
		return state, err
	}
}

func (db *DB) stale(v *store.View, m *model.Model) bool {
	return modelState(v, m, db.options.MaxDrift) == derived.Stale
}

// afterWrite starts the background work that a write has made due.
func (db *DB) afterWrite() {
	_ = db.view(context.Background(), func(v *store.View) error { // the next read or write reports what is wrong
		db.expirer.Wake(v.Types())
		recommender := db.recommender.State(v)
		if recommender.Pending {
			db.pool.RefreshInBackground(db.pendingThing())
		}
		if db.options.Refresh != RefreshInBackground {
			return nil
		}
		for _, m := range model.Read(v).Models {
			if db.stale(v, &m) {
				db.pool.RefreshInBackground(db.modelThing(m.Settings.Model))
			}
		}
		if recommender.Drift > db.options.MaxDrift {
			db.pool.RefreshInBackground(db.recommenderThing(nil))
		}
		return nil
	})
}
