package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/query/internal/remote"
	"github.com/gelsumm/gelsumm/query/internal/schedule"
	"github.com/gelsumm/gelsumm/store"
)

// fitJob names the recommender's fit among a graph's trainings. No model has the name.
const fitJob = "the recommender"

// PrepareRecommender does what the next recommendation would have to wait for: it trains the model that the
// options name, and fits, stores and loads the recommender. Call it before serving requests with short deadlines.
//
// The fit belongs to the database, as a training does, and is refreshed by the same policy. A read-only handle that
// finds none gets ErrReadOnly here, while a recommendation has it fitted in memory. Under NoTrain, or if the fit
// would pass MemoryBytes or else the machine's memory, a recommendation does without a first fit, and is less accurate.
func (db *DB) PrepareRecommender(ctx context.Context, options ...ReadOption) error {
	q := &criteria{}
	for _, option := range options {
		option(&q.readOptions)
	}
	return db.withFit(ctx, options, nil, q, true, func(*model.Reader, *recommend.Fit, *recommend.Question) error { return nil })
}

// withRecommender calls use with a session. It may do so twice.
func (db *DB) withRecommender(ctx context.Context, options []ReadOption, ids []string, q *criteria, use func(*store.View, *recommend.Session) error) (err error) {
	defer db.meters.recommendations.Record(meter.Now(), &err)
	return db.withFit(ctx, options, ids, q, false, func(r *model.Reader, fit *recommend.Fit, question *recommend.Question) error {
		s := fit.Begin(ctx, r, db.searches.Of(db.name), question)
		err := use(r.View, s)
		return cmp.Or(s.Close(), err)
	})
}

// withFit is read, with a fit that has been made, refreshed or loaded as the policy says. With strict, it fails
// where it would make do without a stored one.
func (db *DB) withFit(ctx context.Context, options []ReadOption, ids []string, q *criteria, strict bool,
	use func(*model.Reader, *recommend.Fit, *recommend.Question) error,
) error {
	for waited := false; ; {
		var awaited func(context.Context) error
		err := db.read(ctx, options, ids, func(r *model.Reader) error {
			question, err := q.question(r.View)
			if awaited = nil; err != nil {
				return err
			}
			state, policy := db.recommender.State(r.View), db.options.Refresh
			missed := state.Fit != nil && state.Fit.Misses(r.View, question)
			due := !q.noTrain && (!state.Exists || missed || state.Drift > db.options.MaxDrift)
			switch {
			case due && !waited && !state.Exists && !strict && db.connectedTo == "" && db.recommender.Admit(r.View) != nil:
				if db.trainings.Failed(fitKey, retryAfter) == nil {
					db.refit(missed, false) // it only logs the refusal, and may first queue behind a long training
				}
			case due && !waited && (!state.Exists || policy == RefreshBeforeRead):
				if strict && db.store.ReadOnly() {
					return fmt.Errorf("%w, and the recommender needs fitting", ErrReadOnly)
				}
				awaited = func(ctx context.Context) error {
					waited = true
					return db.awaitFit(ctx, missed, strict)
				}
				return db.worthTraining(r.View, ids)
			case due && !waited && policy == RefreshInBackground && !db.store.ReadOnly():
				db.refit(missed, true)
			}
			if !state.Exists {
				state.Fit = db.recommender.Unfitted(r.View)
			} else if state.Fit == nil {
				awaited = db.recommender.Load
				return nil
			}
			return use(r, state.Fit, question)
		})
		if err != nil || awaited == nil {
			return err
		}
		if err := awaited(ctx); err != nil {
			return err
		}
	}
}

var fitKey = schedule.Key{Model: fitJob, Request: schedule.Retried{}}

// awaitFit waits for the fit that a missing or stale one calls for. Unless strict, one that is over budget is no error.
func (db *DB) awaitFit(ctx context.Context, anyChange, strict bool) error {
	job := db.trainings.Failed(fitKey, retryAfter)
	if job == nil || strict || !errors.Is(job.Wait(ctx), ErrOverBudget) {
		job = db.refit(anyChange, false)
	}
	if err := job.Wait(ctx); strict || !errors.Is(err, ErrOverBudget) {
		return err
	}
	return nil
}

// refit returns the job that replaces a stale fit, or with anyChange one that the graph has changed under at all.
// Unless it is in the background, it also makes the first.
func (db *DB) refit(anyChange, background bool) *schedule.Job {
	threads := db.options.Threads
	if background {
		if failed := db.trainings.Failed(fitKey, retryAfter); failed != nil {
			return failed
		}
		threads = max(parallel.Threads(threads)-1, 1) // leave a core to the reads and writes
	}
	job, _ := db.trainings.Start(fitKey, db.guarded(func(ctx context.Context) error {
		if db.connectedTo != "" && !db.options.ReadOnly {
			if err := db.forwardOnly(ctx, remote.Request{Verb: remote.Fit}); !errors.Is(err, ErrReadOnly) {
				return err
			}
		}
		err := db.fitIf(ctx, threads, func(s recommend.State) bool {
			return !s.Exists && !background || s.Drift > db.options.MaxDrift || anyChange && s.Drift > 0
		})
		if errors.Is(err, ErrOverBudget) {
			db.options.Logger.Error("recommendations go on without a new fit", "graph", db.name, "error", err)
		} else if err != nil && ctx.Err() == nil && background {
			db.options.Logger.Error("fitting the recommender failed", "graph", db.name, "error", err)
		}
		return err
	}))
	return job
}

// fitIf fits the recommender if it is needed.
func (db *DB) fitIf(ctx context.Context, threads int, needed func(recommend.State) bool) error {
	due := false
	err := db.view(ctx, func(v *store.View) error {
		due = needed(db.recommender.State(v))
		return nil
	})
	if err != nil || !due {
		return err
	}
	return db.fit(ctx, threads)
}

func (db *DB) fit(ctx context.Context, threads int) (err error) {
	defer db.meters.fits.Record(meter.Now(), &err)
	return db.recommender.Fit(ctx, threads, !db.store.ReadOnly() && db.connectedTo == "")
}

// refreshFit replaces a fit that the graph has changed under, and waits as Train does.
func (db *DB) refreshFit(ctx context.Context) error {
	changed := false
	err := db.view(ctx, func(v *store.View) error {
		changed = db.recommender.State(v).Drift > 0
		return nil
	})
	if err != nil || !changed {
		return err
	}
	return db.trainings.Fresh(schedule.Key{Model: fitJob}, db.guarded(func(ctx context.Context) error {
		return db.fitIf(ctx, db.options.Threads, func(s recommend.State) bool { return s.Drift > 0 })
	}))(ctx)
}

// prepareFit readies a stored fit for another program's read. It leaves a stale one be if refreshes are on request.
func (db *DB) prepareFit(ctx context.Context) error {
	stored := false
	err := db.view(ctx, func(v *store.View) error {
		stored = db.recommender.State(v).Stored
		return nil
	})
	switch {
	case err != nil, stored && (db.options.Refresh == RefreshOnRequest || db.options.ReadOnly):
		return err
	case db.options.ReadOnly:
		return ErrReadOnly
	}
	return db.refit(true, false).Wait(ctx)
}
