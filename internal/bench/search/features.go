package main

import (
	"errors"
	"os"
	"slices"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

// features prints recall@10 under the model features, and again after a tenth of the nodes have been replaced by others.
func features(path string) {
	db := must(query.Open("", &query.Options{InMemory: true}))
	defer db.Close()
	must(db.Import(ctx, func(l *query.Loader) error {
		_, err := graphio.ReadFeatures(ctx, must(os.Open(path)), l, graphio.Options{})
		return err
	}, nil))
	check(db.Train(ctx, query.Settings{Model: "features"}))
	var ids []string
	vectors := map[string][]float32{}
	for id, vector := range must(db.Export(ctx)).All() {
		ids, vectors[id] = append(ids, id), slices.Clone(vector)
	}
	tenth := len(shuffled(ids)) / 11
	spare, replaced := ids[:tenth], ids[tenth:2*tenth]
	check(db.Update(ctx, func(tx *query.Tx) (err error) {
		for _, id := range spare {
			err = errors.Join(err, tx.RemoveNode(id))
		}
		return err
	}))
	printRecalls("stored", db)
	for i, id := range replaced {
		check(db.Update(ctx, func(tx *query.Tx) error { return tx.SetDenseFeatures(id, vectors[spare[i]]) }))
	}
	printRecalls("a tenth replaced", db)
}
