package query

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/store"
)

// retryAfter is how long a failed refresh keeps the next from starting in the background.
const retryAfter = time.Minute

// A training belongs to the database. Callers only wait for it, so one that gives up stops it for no other.
type training struct {
	done  chan struct{}
	err   error
	ended time.Time
}

// start runs work in the background, in its turn among imports and trainings.
func (db *DB) start(work func(context.Context) error) *training {
	t := &training{done: make(chan struct{})}
	finish := func(err error) {
		if err != nil && db.life.Err() != nil {
			err = ErrClosed
		}
		t.err, t.ended = err, time.Now()
		close(t.done)
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.life.Err() != nil {
		finish(ErrClosed)
		return t
	}
	db.work.Go(func() { finish(db.rebuild(db.life, func() error { return work(db.life) })) })
	return t
}

func (t *training) wait(ctx context.Context) error {
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Train trains a model with these settings and makes it the one that reads use. It trains nothing
// if the model is stored with them and the graph has not changed since. Under netmf, deepwalk and
// line, Refine and Hops change without training.
// To keep some stored settings, start from those that DB.Settings returns.
//
// If ctx ends first Train returns, and the training goes on until it is done or the database closes.
func (db *DB) Train(ctx context.Context, settings Settings) error {
	settings, err := settings.Resolved()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, request{Verb: "train", Settings: settings})
	}
	return db.start(func(ctx context.Context) error {
		return db.train(ctx, order{settings: settings, threads: db.options.Threads, asLast: true})
	}).wait(ctx)
}

// Refresh retrains every stored model that the graph has changed under, with its stored settings.
// It waits as Train does.
func (db *DB) Refresh(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, request{Verb: "refresh"})
	}
	return db.start(func(ctx context.Context) error {
		var models []model
		err := db.view(func(v *store.View) error {
			models = readModels(v).Models
			return nil
		})
		for _, m := range models {
			err = errors.Join(err, db.train(ctx, order{settings: m.Settings, threads: db.options.Threads}))
		}
		return err
	}).wait(ctx)
}

// refresh returns the training that a missing or stale model needs, starting one if none is running.
func (db *DB) refresh(name string, background bool) *training {
	name = cmp.Or(name, embed.DefaultModel)
	db.refreshMu.Lock()
	defer db.refreshMu.Unlock()
	if t := db.refreshes[name]; t != nil {
		select {
		case <-t.done:
			if background && t.err != nil && time.Since(t.ended) < retryAfter {
				return t
			}
		default:
			return t
		}
	}
	threads := db.options.Threads
	if background { // leave a core to the reads and writes
		threads = max(parallel.Threads(threads)-1, 1)
	}
	t := db.start(func(ctx context.Context) error {
		if db.connectedTo != "" {
			return db.forwardOnly(ctx, request{Verb: "prepare", Settings: Settings{Model: name}})
		}
		var settings Settings
		needed := false
		err := db.view(func(v *store.View) (err error) {
			m := readModels(v).find(name)
			needed = m == nil && !background || m != nil && db.stale(v, m)
			settings, err = readModels(v).settings(name)
			return err
		})
		if err == nil && needed {
			err = db.train(ctx, order{settings: settings, threads: threads})
		}
		if err != nil && background && ctx.Err() == nil {
			db.options.Logger.Error("refresh failed", "graph", db.name, "model", name, "error", err)
		}
		return err
	})
	db.refreshes[name] = t
	return t
}

func (db *DB) stale(v *store.View, m *model) bool { return m.drift(v.Head()) > db.options.MaxDrift }

// refreshStale starts the background refreshes that a write has made due.
func (db *DB) refreshStale() {
	if db.options.Refresh != RefreshInBackground {
		return
	}
	_ = db.view(func(v *store.View) error { // the next read or write reports what is wrong
		for _, m := range readModels(v).Models {
			if db.stale(v, &m) {
				db.refresh(m.Settings.Model, true)
			}
		}
		return nil
	})
}
