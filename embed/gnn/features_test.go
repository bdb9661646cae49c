package gnn_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query"
)

func TestAFlagWhoseZerosAreNotStoredIsLearned(t *testing.T) {
	db := open(t, "", func(l *query.Loader) (err error) {
		for u := range nodes {
			id := fmt.Sprint(u)
			if err = errors.Join(err, l.AddLabel(id, fmt.Sprint(u%2)), l.SetSplit(id, split(u))); u%2 == 1 {
				err = errors.Join(err, l.SetFeatures(id, []uint32{0}, []float32{1}))
			}
		}
		return err
	})
	check(t, db.Train(ctx, small(query.Settings{Model: "chebnet"})))
	for u, p := range predictAll(t, db) {
		if p.Label != fmt.Sprint(u%2) {
			t.Fatalf("got %v", p)
		}
	}
}

func TestAWildFeatureAfterTrainingGivesAFiniteVector(t *testing.T) {
	for _, scale := range []string{"rows", "columns", "none"} {
		db := open(t, "", load("", ownGroup, split))
		check(t, db.Train(ctx, small(query.Settings{Model: "sage", Scale: scale})), db.Update(ctx, func(tx *query.Tx) error {
			return tx.SetFeatures("1", []uint32{1, 5}, []float32{3e38, -3e38})
		}))
		if vector, err := db.Vector(ctx, "1"); err != nil || !dense.Finite(vector) {
			t.Errorf("scaled by %s: %v, %v", scale, vector, err)
		}
	}
}
