package query

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

var summing = &ImportOptions{SumDuplicates: true}

// loadWith loads these edges and a path of new nodes, whose length decides whether the import rewrites the graph.
func loadWith(path int, edges ...Edge) func(*Loader) error {
	return func(l *Loader) (err error) {
		for u := range uint32(path) {
			err = cmp.Or(err, l.AddEdge("new"+name(u), "new"+name(u+1), 1))
		}
		for _, e := range edges {
			err = cmp.Or(err, l.AddEdge(e.A, e.B, e.Weight))
		}
		return err
	}
}

func allEdges(t *testing.T, db *DB) (edges []Edge) {
	t.Helper()
	must(t, db.View(t.Context(), func(s *Snapshot) error {
		edges = slices.Collect(s.Edges())
		return nil
	}))
	return edges
}

func wantTooHeavy(t *testing.T, err error) {
	t.Helper()
	if wantError(t, err, ErrInvalid); !strings.Contains(err.Error(), `"ann" and "bob"`) || !strings.Contains(err.Error(), "1e+100") {
		t.Errorf("%q does not name the edge and the limit", err)
	}
}

func TestASumPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	dir, heavy := t.TempDir(), Edge{"ann", "bob", limits.MaxWeight / 2}
	server := open(t, dir, Options{Serve: true})
	planted(t, server, 100)
	_, err := server.Import(t.Context(), loadWith(0, heavy, heavy), summing) // the limit itself is allowed
	must(t, err)
	before := allEdges(t, server)
	for _, db := range []*DB{server, open(t, dir, Options{Connect: true})} {
		for _, load := range []func(*Loader) error{loadWith(1, heavy), loadWith(200, heavy), loadWith(1, heavy, heavy, heavy)} {
			_, err := db.Import(t.Context(), load, summing)
			if wantTooHeavy(t, err); !slices.Equal(allEdges(t, db), before) || statsOf(t, db).Nodes != 102 {
				t.Error("a refused import changed the graph")
			}
		}
	}
	_, _, err = Embed(t.Context(), loadWith(1, heavy, heavy, heavy), Settings{}, summing, nil)
	wantTooHeavy(t, err)
}

func TestAWeightStoredPastTheLimitBlocksNoOtherImport(t *testing.T) {
	t.Parallel()
	dir, stored := t.TempDir(), Edge{"ann", "bob", 2 * limits.MaxWeight}
	db := open(t, dir, Options{})
	planted(t, db, 100)
	must(t, db.local().write(t.Context(), func(w *store.Writer) error {
		w.SetTypedEdge(store.PlainEdge(w.AddNode(stored.A), w.AddNode(stored.B), stored.Weight))
		return nil
	}))
	must(t, db.Close())
	db = open(t, dir, Options{})
	for _, path := range []int{1, 200} {
		_, err := db.Import(t.Context(), loadWith(path, Edge{"ann", "cy", 1}), summing)
		must(t, err)
		_, err = db.Import(t.Context(), loadWith(path, Edge{"ann", "bob", 1}), nil)
		must(t, cmp.Or(err, db.Check(t.Context())))
	}
	if !slices.Contains(allEdges(t, db), stored) {
		t.Error("the stored weight changed")
	}
}
