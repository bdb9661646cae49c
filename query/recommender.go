package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/query/internal/remote"
	"github.com/gelsumm/gelsumm/store"
)

// recommenderName names the recommender among a graph's derived things. No model has the name.
const recommenderName = "the recommender"

// PrepareRecommender does what the next recommendation would have to wait for: it trains the model that the
// options name, and trains, stores and loads the recommender. Call it before serving requests with short deadlines.
//
// That training belongs to the database, and is refreshed as a model is. A read-only handle that finds no
// recommender gets ErrReadOnly here, while a recommendation has one trained in memory.
func (db *DB) PrepareRecommender(ctx context.Context, options ...ReadOption) error {
	o, err := db.readOptions("PrepareRecommender", forRecommend, options)
	if err != nil {
		return err
	}
	err = db.withRecommender(ctx, o, nil, true, func(*model.Reader, *recommend.Fit, *recommend.Question) error { return nil })
	if err != nil {
		return err
	}
	if err := db.pool.Refresh(ctx, db.pendingThing()); !errors.Is(err, ErrDiskFull) { // it serves from memory until there is room
		return err
	}
	return nil
}

// withSession calls use with a session of the recommender. It may do so more than once.
func (db *DB) withSession(ctx context.Context, o *readOptions, ids []string, use func(*store.View, *recommend.Session) error) (err error) {
	defer db.meters.recommendations.Record(meter.Now(), &err)
	return db.withRecommender(ctx, o, ids, false, func(r *model.Reader, recommender *recommend.Fit, q *recommend.Question) error {
		s := recommender.Begin(ctx, r, db.searches.Of(db.name), q)
		err := use(r.View, s)
		return cmp.Or(s.Close(), err)
	})
}

// withRecommender is read, with a recommender that has been trained, refreshed or loaded as the policy says.
// Unless mustStore is set, a read-only handle trains it in memory.
func (db *DB) withRecommender(ctx context.Context, o *readOptions, ids []string, mustStore bool,
	use func(*model.Reader, *recommend.Fit, *recommend.Question) error,
) error {
	return db.read(ctx, o, ids, func(r *model.Reader, read *derived.Read) error {
		question, err := o.question(r.View)
		if err != nil {
			return err
		}
		if o.Untrained {
			return use(r, db.recommender.Unfitted(r.View), question)
		}
		found := db.recommender.State(r.View)
		if found.Pending {
			db.pool.RefreshInBackground(db.pendingThing())
		}
		if state := recommenderState(r.View, found, question, db.options.MaxDrift); state != derived.Fresh {
			if state == derived.Missing {
				if err := cmp.Or(db.worthTraining(r.View, ids), db.admitRecommender(r.View, o)); err != nil {
					return err
				}
			}
			thing := db.recommenderThing(question)
			thing.Stored = mustStore || !o.ReadOnly
			if err := read.Need(thing, state); err != nil {
				return err
			}
		}
		if found.Fit == nil {
			return read.Await(db.recommender.Load)
		}
		return use(r, found.Fit, question)
	})
}

// admitRecommender says at once why a first recommender cannot be trained, if it cannot, and what to pass instead.
func (db *DB) admitRecommender(v *store.View, o *readOptions) (err error) {
	if o.NoTrain {
		err = model.NotTrained(recommenderName)
	} else if db.connectedTo == "" {
		err = db.recommender.Admit(v)
	}
	if err != nil {
		return fmt.Errorf("%w; Untrained (--untrained) ranks by a fixed formula, which is less accurate", err)
	}
	return nil
}

// recommenderState counts the recommender as stale if it has never seen the type that is asked for. question may be nil.
func recommenderState(v *store.View, found recommend.State, question *recommend.Question, maxDrift float64) derived.State {
	if question != nil && found.Fit != nil && found.Fit.Misses(v, question) {
		maxDrift = 0
	}
	return derived.StateOf(found.Exists, found.Drift, maxDrift)
}

// recommenderThing returns the recommender, as it must be to answer the question, which may be nil.
func (db *DB) recommenderThing(question *recommend.Question) derived.Thing {
	state := func(v *store.View, maxDrift float64) derived.State {
		return recommenderState(v, db.recommender.State(v), question, maxDrift)
	}
	return derived.Thing{Graph: db.name, Name: recommenderName, Stored: true, State: db.present(state), Build: db.trainRecommender}
}

// pendingThing returns the stored copy of a recommender that was trained on a full disk.
func (db *DB) pendingThing() derived.Thing {
	state := func(v *store.View, _ float64) derived.State {
		if db.recommender.State(v).Pending {
			return derived.Stale
		}
		return derived.Fresh
	}
	build := func(ctx context.Context, _ int) error { return db.recommender.Store(ctx) }
	return derived.Thing{Graph: db.name, Name: recommenderName + "'s stored copy", Stored: true, State: db.present(state), Build: build}
}

func (db *DB) trainRecommender(ctx context.Context, threads int) (err error) {
	if db.connectedTo != "" && !db.options.ReadOnly {
		if err := db.forwardOnly(ctx, remote.Request{Verb: remote.Fit}); !errors.Is(err, ErrReadOnly) {
			return err
		}
	}
	defer db.meters.fits.Record(meter.Now(), &err)
	return db.recommender.Fit(ctx, threads, !db.store.ReadOnly() && db.connectedTo == "")
}

// prepareFit readies a stored fit for another program's read. It leaves a stale one be if refreshes are on request.
func (db *DB) prepareFit(ctx context.Context) error {
	if db.options.Refresh != RefreshOnRequest && !db.options.ReadOnly {
		if err := db.pool.Refresh(ctx, db.recommenderThing(nil)); err != nil {
			return err
		}
	}
	return db.PrepareRecommender(ctx)
}
