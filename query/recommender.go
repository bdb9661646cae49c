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
	"github.com/gelsumm/gelsumm/store"
)

// recommenderName names the recommender among a graph's derived things. No model has the name.
const recommenderName = "the recommender"

// PrepareRecommender does what the next recommendation would have to wait for: it trains the model that the
// options name, and trains, stores and loads the recommender, and counts what is popular. Call it before serving
// requests with short deadlines.
//
// That training belongs to the database, and is refreshed as a model is. A read-only handle that finds no
// recommender gets ErrReadOnly here, while a recommendation has one trained in memory.
func (db *DB) PrepareRecommender(ctx context.Context, options ...ReadOption) error {
	o, err := db.readOptions("PrepareRecommender", forRecommend|basketOptions, options)
	if err == nil {
		_, err = prepareCall.on(ctx, db, o, none{})
	}
	return err
}

var prepareCall = declareRead("PrepareRecommender", func(g *localGraph, ctx context.Context, o *readOptions, _ none) (none, error) {
	return none{}, g.prepareRecommender(ctx, o)
})

func (g *localGraph) prepareRecommender(ctx context.Context, o *readOptions) error {
	err := g.withRecommender(ctx, o, nil, true, func(r *model.Reader, _ *recommend.Model, q *recommend.Question) error {
		return recommend.PrepareCounts(ctx, r.View, q)
	})
	if err != nil {
		return err
	}
	if err := g.pool.Refresh(ctx, g.pendingThing()); !errors.Is(err, ErrDiskFull) { // it serves from memory until there is room
		return err
	}
	return nil
}

// withSession calls use with a session of the recommender. It may do so more than once.
func (g *localGraph) withSession(ctx context.Context, o *readOptions, ids []string, use func(*store.View, *recommend.Session) error) (err error) {
	defer g.meters.recommendations.Record(meter.Now(), &err)
	return g.withRecommender(ctx, o, ids, false, func(r *model.Reader, recommender *recommend.Model, q *recommend.Question) error {
		s := recommender.Begin(ctx, r, g.searches.Of(g.name), q)
		err := use(r.View, s)
		return cmp.Or(s.Close(), err)
	})
}

// withRecommender is read, with a recommender that has been trained, refreshed or loaded as the policy says.
// Unless mustStore is set a read-only handle has it trained too: in memory, if the database is read-only.
func (g *localGraph) withRecommender(ctx context.Context, o *readOptions, ids []string, mustStore bool,
	use func(*model.Reader, *recommend.Model, *recommend.Question) error,
) error {
	return g.read(ctx, o, ids, func(r *model.Reader, read *derived.Read) error {
		question, err := g.question(r.View, o)
		if err != nil {
			return err
		}
		if o.Untrained {
			return use(r, g.recommender.Untrained(r.View), question)
		}
		found := g.recommender.State(r.View)
		if found.Pending {
			g.pool.RefreshInBackground(g.pendingThing())
		}
		if state := recommenderState(r.View, found, question, g.options.MaxDrift); state != derived.Fresh {
			if state == derived.Missing {
				if err := cmp.Or(g.worthTraining(r.View, ids), g.admitRecommender(r.View, o)); err != nil {
					return err
				}
			}
			thing := g.recommenderThing(question)
			thing.Stored, thing.ForReaders = mustStore || !g.options.ReadOnly, !mustStore
			if err := read.Need(thing, state); err != nil {
				return err
			}
		}
		if found.Model == nil {
			return read.Await(g.recommender.Load)
		}
		return use(r, found.Model, question)
	})
}

// admitRecommender says at once why a first recommender cannot be trained, if it cannot, and what to pass instead.
func (g *localGraph) admitRecommender(v *store.View, o *readOptions) (err error) {
	if o.NoTrain {
		err = model.NotTrained(recommenderName)
	} else {
		err = g.recommender.Admit(v)
	}
	if err != nil {
		return fmt.Errorf("%w; Untrained (--untrained) ranks by a fixed formula, which is less accurate", err)
	}
	return nil
}

// recommenderState counts the recommender as stale if it has never seen the type that is asked for. question may be nil.
func recommenderState(v *store.View, found recommend.State, question *recommend.Question, maxDrift float64) derived.State {
	if question != nil && found.Model != nil && found.Model.Misses(v, question) {
		maxDrift = 0
	}
	return derived.StateOf(found.Exists, found.Drift, maxDrift)
}

// recommenderThing returns the recommender, as it must be to answer the question, which may be nil.
func (g *localGraph) recommenderThing(question *recommend.Question) derived.Thing {
	state := func(v *store.View, maxDrift float64) derived.State {
		return recommenderState(v, g.recommender.State(v), question, maxDrift)
	}
	return derived.Thing{Graph: g.name, Name: recommenderName, Stored: true, State: g.present(state), Build: g.trainRecommender}
}

// pendingThing returns the stored copy of a recommender that was trained on a full disk.
func (g *localGraph) pendingThing() derived.Thing {
	state := func(v *store.View, _ float64) derived.State {
		if g.recommender.State(v).Pending {
			return derived.Stale
		}
		return derived.Fresh
	}
	build := func(ctx context.Context, _ int) error { return g.recommender.Store(ctx) }
	return derived.Thing{Graph: g.name, Name: recommenderName + "'s stored copy", Stored: true, State: g.present(state), Build: build}
}

func (g *localGraph) trainRecommender(ctx context.Context, threads int) (err error) {
	defer g.meters.fits.Record(meter.Now(), &err)
	return g.recommender.Train(ctx, threads, !g.store.ReadOnly())
}
