package query

import (
	"context"
	"fmt"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/store"
)

// DropGraph deletes a graph with its summaries and models, and frees its disk. It works on a disk too
// full for other writes. Open snapshots still read the graph, and its disk is freed once they have closed.
// On a lent Badger handle the disk is freed only as Badger compacts.
func (db *DB) DropGraph(ctx context.Context, name string) error {
	db, err := db.open(name)
	if err != nil {
		return err
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, request{Verb: "drop graph"})
	}
	return db.dropping(ctx, "", func() error {
		return db.graph.WriteAndFree(ctx, func(w *store.Writer) error {
			if err := db.mustExist(&w.View); err != nil {
				return err
			}
			*editModels(w) = modelCatalog{}
			index.Forget(w)
			w.Destroy()
			return nil
		})
	})
}

// DropModel deletes a stored model, and frees its disk as DropGraph does.
func (db *DB) DropModel(ctx context.Context, name string) error {
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, request{Verb: "drop model", Settings: Settings{Model: name}})
	}
	return db.dropping(ctx, name, func() error {
		return db.graph.WriteAndFree(ctx, func(w *store.Writer) error {
			m := readModels(&w.View).find(name)
			if m == nil || name == "" {
				return fmt.Errorf("%w: %q", ErrNotTrained, name)
			}
			w.Drop(m.Space)
			editModels(w).remove(name)
			pruneSummaries(w)
			return nil
		})
	})
}
