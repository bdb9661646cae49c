package query

import (
	"errors"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/internal/budget"
)

const smallBudget = budget.Base + 4<<20

func TestAnImportOverBudgetStopsEarlyAndStoresNothing(t *testing.T) {
	given := 0
	endless := func(l *Loader) error {
		for given = 0; ; given++ {
			if err := l.AddEdge(name(uint32(given%5000)), name(uint32(given/5000)), 1); err != nil {
				return err
			}
		}
	}
	db := open(t, "", Options{MemoryBytes: smallBudget})
	_, importErr := db.Import(t.Context(), endless, nil)
	_, _, embedErr := Embed(t.Context(), endless, Settings{}, nil, &Options{MemoryBytes: smallBudget})
	for _, err := range []error{importErr, embedErr} {
		if wantError(t, err, ErrOverBudget); !strings.Contains(err.Error(), "needs about 16") {
			t.Errorf("no estimate in %q", err)
		}
	}
	if nodes := statsOf(t, db).Nodes; nodes > 0 || given > 100_000 {
		t.Errorf("%d nodes are stored, and %d edges were read", nodes, given)
	}
}

func TestATrainingOverBudgetLeavesTheStoredModel(t *testing.T) {
	db := open(t, "", Options{MemoryBytes: smallBudget})
	planted(t, db, 400)
	must(t, db.Train(t.Context(), Settings{Dim: 8}))
	for _, model := range []string{"netmf", "deepwalk", "line"} {
		var refusal *budget.Error
		if err := db.Train(t.Context(), Settings{Model: model, Dim: 4096}); !errors.As(err, &refusal) || refusal.Need < budget.Base+400*4096*4 {
			t.Errorf("%s: got %v", model, err)
		}
	}
	if dim := len(vectorOf(t, db, "0")); dim != 8 {
		t.Errorf("the stored model has %d dimensions", dim)
	}
}
