package query

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestNeuralModelsNameTheImportTheyLack(t *testing.T) {
	t.Parallel()
	db, err := Open("", &Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	ctx := context.Background()
	if err := db.Update(ctx, func(tx *Tx) error { return tx.SetEdge("a", "b", 1) }); err != nil {
		t.Fatal(err)
	}
	_, predicting := db.Predict(ctx, []string{"a"}, UseModel("gcn"))
	for _, err := range []error{predicting, db.Train(ctx, Settings{Model: "sage"})} {
		if !errors.Is(err, ErrNotLinked) || !strings.Contains(err.Error(), "gelsumm/embed/gnn") {
			t.Errorf("got %v", err)
		}
	}
}
