package query

import (
	"cmp"
	"context"
	"errors"

	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/store"
)

// Check verifies the database's files against their checksums, and this graph, its summaries and its
// models against each other. What it finds is an ErrDamaged. Reads and writes go on meanwhile.
func (db *DB) Check(ctx context.Context) error {
	return checkCall.Do(ctx, db.handle, none{})
}

var checkCall = backend.DeclareAction(calls, "Check", backend.Reads, (*localGraph).check)

func (g *localGraph) check(ctx context.Context, _ none) error {
	found, err := g.examine(ctx)
	return cmp.Or(err, errors.Join(found.Err, found.fit))
}

// Repair rebuilds the summaries and retrains the models and the recommender that Check finds damaged, and returns
// how many those were. Damage to the files or to the graph itself needs a backup, and is returned.
func (db *DB) Repair(ctx context.Context) (rebuilt int, err error) {
	return repairCall.On(ctx, db.handle, none{})
}

var repairCall = backend.Declare(calls, "Repair", backend.Trains, (*localGraph).repair)

func (g *localGraph) repair(ctx context.Context, _ none) (rebuilt int, err error) {
	err = g.pool.Exclusive(ctx, g.name, func(ctx context.Context) error {
		found, err := g.examine(ctx)
		if err != nil {
			return err
		}
		if found.DefaultSummary {
			if err := g.models.ReplaceDefaultSummary(ctx); err != nil {
				return err
			}
			rebuilt++
		}
		for _, settings := range found.Models {
			if err := g.models.Train(ctx, model.Request{Settings: settings, Threads: g.options.Threads, Afresh: true}); err != nil {
				return err
			}
			rebuilt++
		}
		if found.fit == nil {
			return nil
		}
		if err := g.trainRecommender(ctx, g.options.Threads); err != nil {
			return err
		}
		rebuilt++
		return nil
	})
	return rebuilt, err
}

// findings is the damage to what can be derived from the graph.
type findings struct {
	model.Findings
	fit error // of the recommender
}

// examine returns as its error whatever cannot be rebuilt.
func (g *localGraph) examine(ctx context.Context) (found findings, err error) {
	if err := g.store.Verify(ctx); err != nil {
		return found, err
	}
	err = g.view(func(v *store.View) error {
		area := spill.New(g.env.Spill)
		defer area.Close()
		g.env.Budget.WithArea(area).Scanning(g.env.Budget.Measure(ctx, v))
		models, err := model.Examine(ctx, area, v)
		found = findings{models, recommend.Check(v)}
		return cmp.Or(ctx.Err(), err)
	})
	return found, err
}
