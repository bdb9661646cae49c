package query

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/remote"
	"github.com/gelsumm/gelsumm/query/internal/schedule"
	"github.com/gelsumm/gelsumm/store"
)

// retryAfter is how long a failed refresh keeps the next from starting in the background.
const retryAfter = time.Minute

// Train trains a model with these settings and makes it the one that reads use. It trains nothing
// if the model is stored with them and the graph has not changed since. Under netmf, deepwalk and
// line, Refine and Hops change without training. It also refits a recommender that the graph has changed under.
// To keep some stored settings, start from those that DB.Settings returns.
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
	err = db.trainings.Fresh(schedule.Key{Model: settings.Model, Request: settings}, db.guarded(func(ctx context.Context) error {
		return db.keeper.Train(ctx, model.Request{Settings: settings, Threads: db.options.Threads, AsLast: true})
	}))(ctx)
	if err != nil {
		return err
	}
	return db.refreshFit(ctx)
}

// Refresh retrains every stored model that the graph has changed under, with its stored settings, and likewise the recommender.
// It shares trainings and waits for them as Train does. It also fits again any classifier that Predict has fitted.
func (db *DB) Refresh(ctx context.Context) error {
	if err := db.refreshModels(ctx); err != nil {
		return err
	}
	return db.refreshClassifiers(ctx)
}

func (db *DB) refreshModels(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, remote.Request{Verb: remote.Refresh})
	}
	var waits []func(context.Context) error
	err := db.view(ctx, func(v *store.View) error {
		for _, m := range model.Read(v).Models {
			name := m.Settings.Model
			waits = append(waits, db.trainings.Fresh(schedule.Key{Model: name}, db.guarded(func(ctx context.Context) error {
				return db.trainIf(ctx, name, db.options.Threads, func(_ *store.View, m *model.Model) bool { return m != nil })
			})))
		}
		return nil
	})
	for _, wait := range waits {
		if err = errors.Join(err, wait(ctx)); ctx.Err() != nil && err != nil {
			return ctx.Err()
		}
	}
	return errors.Join(err, db.refreshFit(ctx))
}

// CancelTraining stops the graph's running and waiting trainings, and returns once they have ended.
// Those who wait for them get ErrStopped, and the stored models stay. A stale model's next refresh in the
// background starts no sooner than a minute later.
func (db *DB) CancelTraining(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	fits := db.fits.Stop("", ErrStopped)
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, remote.Request{Verb: remote.Cancel})
	}
	for _, job := range append(fits, db.trainings.Stop("", ErrStopped)...) {
		if job.Wait(ctx) != nil && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// guarded returns work in a form whose panics, and those of Options.Progress, become its error.
func (db *DB) guarded(work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error { return db.env.Reporter.Run(ctx, work) }
}

// exclusively runs work that replaces summaries or models, while no training runs. A running one
// starts again afterwards; unless insist is set, it makes way only once.
func (db *DB) exclusively(ctx context.Context, insist bool, work func(context.Context) error) error {
	return db.env.Reporter.Run(ctx, func(ctx context.Context) error {
		return db.trainings.Exclusive(ctx, insist, func() error { return work(ctx) })
	})
}

// trainIf trains a model with its stored or default settings if it is needed. m is nil if it is not stored.
func (db *DB) trainIf(ctx context.Context, name string, threads int, needed func(v *store.View, m *model.Model) bool) error {
	var settings Settings
	due := false
	err := db.view(ctx, func(v *store.View) (err error) {
		due = needed(v, model.Read(v).Find(name))
		settings, err = model.Read(v).SettingsOf(name)
		return err
	})
	if err != nil || !due {
		return err
	}
	return db.keeper.Train(ctx, model.Request{Settings: settings, Threads: threads})
}

// refresh returns the training that a missing or stale model needs, starting one if there is none.
func (db *DB) refresh(name string, background bool) *schedule.Job {
	name = cmp.Or(name, embed.DefaultModel)
	key, threads := schedule.Key{Model: name, Request: schedule.Retried{}}, db.options.Threads
	if background {
		if failed := db.trainings.Failed(key, retryAfter); failed != nil {
			return failed
		}
		threads = max(parallel.Threads(threads)-1, 1) // leave a core to the reads and writes
	}
	job, _ := db.trainings.Start(key, db.guarded(func(ctx context.Context) error {
		if db.connectedTo != "" {
			return db.forwardOnly(ctx, remote.Request{Verb: remote.Prepare, Settings: Settings{Model: name}})
		}
		err := db.trainIf(ctx, name, threads, func(v *store.View, m *model.Model) bool {
			return m == nil && !background || m != nil && db.stale(v, m)
		})
		if err != nil && background && ctx.Err() == nil {
			db.options.Logger.Error("refresh failed", "graph", db.name, "model", name, "error", err)
		}
		return err
	}))
	return job
}

func (db *DB) stale(v *store.View, m *model.Model) bool {
	return m.Drift(v.Head()) > db.options.MaxDrift
}

// afterWrite starts the background work that a write has made due.
func (db *DB) afterWrite() {
	_ = db.view(context.Background(), func(v *store.View) error { // the next read or write reports what is wrong
		db.expirer.Wake(v.Types())
		for _, m := range model.Read(v).Models {
			if db.options.Refresh == RefreshInBackground && db.stale(v, &m) {
				db.refresh(m.Settings.Model, true)
			}
		}
		if db.options.Refresh == RefreshInBackground && db.recommender.State(v).Drift > db.options.MaxDrift {
			db.refit(false, true)
		}
		return nil
	})
}
