package query

import (
	"errors"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/internal/budget"
)

const smallBudget = budget.Base + 4<<20

func TestAnImportOverBudgetStopsEarlyAndStoresNothing(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	db := open(t, "", Options{MemoryBytes: smallBudget, Threads: 64}) // more than so small a summary can use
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

func TestLongTextCountsAgainstTheBudget(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 2000)
	for what, add := range map[string]func(l *Loader, text string) error{
		"ids":        (*Loader).AddNode,
		"kinds":      func(l *Loader, text string) error { return l.SetKind(text[len(long):], text) },
		"labels":     func(l *Loader, text string) error { return l.AddLabel(text[len(long):], text) },
		"supernodes": func(l *Loader, text string) error { return l.SetSupernode(text[len(long):], text) },
	} {
		given := 0
		endless := func(l *Loader) (err error) {
			for given = 0; err == nil; given++ {
				err = add(l, long+name(uint32(given)))
			}
			return err
		}
		_, err := open(t, "", Options{MemoryBytes: smallBudget}).Import(t.Context(), endless, nil)
		if wantError(t, err, ErrOverBudget); given*len(long) > smallBudget-budget.Base+1<<20 {
			t.Errorf("%d %s were read", given, what)
		}
	}
}

func TestStoredTextCountsAgainstTheBudget(t *testing.T) {
	t.Parallel()
	dir, long := t.TempDir(), strings.Repeat("x", 4000)
	db := open(t, dir, Options{})
	_, err := db.Import(t.Context(), func(l *Loader) (err error) {
		for u := range uint32(1000) {
			err = errors.Join(err, l.AddEdge(long+name(u), long+name(u+1), 1))
		}
		return err
	}, nil)
	must(t, errors.Join(err, db.Train(t.Context(), Settings{Dim: 2}), db.Close()))
	db = open(t, dir, Options{MemoryBytes: smallBudget})
	_, err = db.Import(t.Context(), loadWith(500), nil)
	if wantError(t, err, ErrOverBudget); !strings.Contains(err.Error(), "3.8 MiB of text") {
		t.Errorf("%q does not name the cause", err)
	}
}
