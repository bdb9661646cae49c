package query

import (
	"context"
	"fmt"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// DropGraph deletes a graph with its summaries and models, stops its trainings, and frees its disk. It works
// on a disk too full for other writes. Open snapshots still read the graph, and its disk is freed once they have closed.
// On a lent Badger handle the disk is freed only as Badger compacts.
func (db *DB) DropGraph(ctx context.Context, name string) error {
	dropped, err := db.backEnd.handle(name)
	if err != nil {
		return err
	}
	return dropGraphCall.Do(ctx, dropped, none{})
}

const dropGraphName = "DropGraph"

var dropGraphCall = backend.DeclareAction(calls, dropGraphName, backend.Writes, (*localGraph).dropGraph)

func (g *localGraph) dropGraph(ctx context.Context, _ none) error {
	return g.dropping(ctx, "", func(bool) error {
		defer g.recommender.Forget()
		return g.graph.WriteAndFree(ctx, func(w *store.Writer) error {
			if err := g.mustExist(&w.View); err != nil {
				return err
			}
			model.Forget(w)
			w.Destroy()
			return nil
		})
	})
}

// DropModel deletes a model, stops any training of it, and frees its disk as DropGraph does.
func (db *DB) DropModel(ctx context.Context, name string) error {
	return dropModelCall.Do(ctx, db.handle, name)
}

var dropModelCall = backend.DeclareAction(calls, "DropModel", backend.Writes, (*localGraph).dropModel)

func (g *localGraph) dropModel(ctx context.Context, name string) error {
	if name == "" {
		return fmt.Errorf("%w: %q", ErrNotTrained, name)
	}
	return g.dropping(ctx, name, func(wasTraining bool) error {
		return g.graph.WriteAndFree(ctx, func(w *store.Writer) error {
			m := model.Read(&w.View).Find(name)
			if m == nil && wasTraining {
				return nil
			}
			if m == nil {
				return fmt.Errorf("%w: %q", ErrNotTrained, name)
			}
			model.Drop(w, m)
			return nil
		})
	})
}

// dropping stops the trainings of the named model, or with the empty name all, and runs drop ahead of any other.
func (g *localGraph) dropping(ctx context.Context, name string, drop func(wasTraining bool) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	stopped, _ := g.pool.Stop(g.name, name, fmt.Errorf("%w by a drop", ErrStopped))
	if name != "" && !stopped { // a mistyped name must not interrupt another model's training
		err := g.view(func(v *store.View) error {
			if model.Read(v).Find(name) == nil {
				return fmt.Errorf("%w: %q", ErrNotTrained, name)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return g.pool.Drop(ctx, g.name, func(context.Context) error {
		defer g.pool.Forget(g.name, name)
		defer g.searches.Forget(g.name, name)
		return drop(stopped)
	})
}
