package gnn_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/gelsumm/gelsumm/query"
)

func TestAPredictionLeavesOtherReadsOnTheirModel(t *testing.T) {
	db := open(t, "", load("", ownGroup, split))
	check(t, db.Train(ctx, query.Settings{Dim: 5}))
	predictAll(t, db)
	if vector, err := db.Vector(ctx, "1"); err != nil || len(vector) != 5 {
		t.Errorf("got %d numbers, %v", len(vector), err)
	}
}

func TestAFailedRefreshLeavesTheOldGenerationToAnswer(t *testing.T) {
	db, err := query.Open("", &query.Options{InMemory: true})
	check(t, err)
	defer db.Close()
	_, err = db.Import(ctx, load("", ownGroup, split), nil)
	check(t, err, db.Train(ctx, small(query.Settings{Model: "gcn"})), db.Update(ctx, func(tx *query.Tx) (err error) {
		for u := range nodes {
			err = errors.Join(err, tx.SetLabels(fmt.Sprint(u)))
		}
		return errors.Join(err, tx.SetEdge("new", "also new", 1))
	}))
	if vectors, err := db.Vectors(ctx, []string{"1", "new"}); vectors[0] == nil || !errors.Is(err, query.ErrNotEmbedded) {
		t.Errorf("got %v, %v", vectors, err)
	}
}
