package query

import (
	"context"
	"fmt"

	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/remote"
	"github.com/gelsumm/gelsumm/store"
)

// DropGraph deletes a graph with its summaries and models, stops its trainings, and frees its disk. It works
// on a disk too full for other writes. Open snapshots still read the graph, and its disk is freed once they have closed.
// On a lent Badger handle the disk is freed only as Badger compacts.
func (db *DB) DropGraph(ctx context.Context, name string) error {
	db, err := db.open(name)
	if err != nil {
		return err
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, remote.Request{Verb: remote.DropGraph})
	}
	return db.dropping(ctx, "", func(bool) error {
		defer db.recommender.Forget()
		return db.graph.WriteAndFree(ctx, func(w *store.Writer) error {
			if err := db.mustExist(&w.View); err != nil {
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
	if name == "" {
		return fmt.Errorf("%w: %q", ErrNotTrained, name)
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, remote.Request{Verb: remote.DropModel, Settings: Settings{Model: name}})
	}
	return db.dropping(ctx, name, func(wasTraining bool) error {
		return db.graph.WriteAndFree(ctx, func(w *store.Writer) error {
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
func (db *DB) dropping(ctx context.Context, name string, drop func(wasTraining bool) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	stopped, _ := db.pool.Stop(db.name, name, fmt.Errorf("%w by a drop", ErrStopped))
	if name != "" && !stopped { // a mistyped name must not interrupt another model's training
		err := db.view(ctx, func(v *store.View) error {
			if model.Read(v).Find(name) == nil {
				return fmt.Errorf("%w: %q", ErrNotTrained, name)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return db.pool.Drop(ctx, db.name, func(context.Context) error {
		defer db.pool.Forget(db.name, name)
		defer db.searches.Forget(db.name, name)
		return drop(stopped)
	})
}
