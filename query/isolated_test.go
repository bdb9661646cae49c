package query

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"testing"

	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func session(i int) string { return fmt.Sprint("session ", i) }

// withSessions loads this many isolated nodes, and then whatever load does.
func withSessions(sessions int, load func(*Loader) error) func(*Loader) error {
	return func(l *Loader) (err error) {
		for i := range sessions {
			err = errors.Join(err, l.AddNode(session(i)))
		}
		return errors.Join(err, load(l))
	}
}

func TestIsolatedNodesChangeNeitherTheSummaryNorTheMemoryOfATraining(t *testing.T) {
	t.Parallel()
	const sessions = 30_000
	load, settings := loadOf(testgraphs.Planted(1, 1200, 4, 3, false)), Settings{Refine: "paper"}
	options := Options{MemoryBytes: budget.Base + 14<<20, Threads: 1} // a row for each session would take more
	want, _, err := Embed(t.Context(), load, settings, nil, &options)
	must(t, err)
	embedded, _, err := Embed(t.Context(), withSessions(sessions, load), settings, nil, &options)
	must(t, err)
	db := open(t, "", options)
	_, err = db.Import(t.Context(), withSessions(sessions, load), nil)
	must(t, errors.Join(err, db.Train(t.Context(), settings)))
	stored, err := db.Export(t.Context())
	must(t, err)
	for _, e := range []*Embedding{embedded, stored} {
		if got, want := e.Summary(), want.Summary(); got.Supernodes != want.Supernodes+1 || got.Ratio != want.Ratio {
			t.Errorf("the summary is %+v, and without the sessions %+v", got, want)
		}
		vectors := collect(e)
		for id, vector := range want.All() {
			if cosine := dense.Cosine(vector, vectors[id]); cosine < 0.9999 {
				t.Fatalf("the sessions turn node %s to a cosine of %v", id, cosine)
			}
		}
		if noSignal, _ := e.Zeros(); noSignal != sessions {
			t.Errorf("%d nodes have no signal", noSignal)
		}
	}
}

func TestANodeHasASupernodeOfItsOwnOnlyWhileItHasAnEdge(t *testing.T) {
	t.Parallel()
	const nodes, sessions = 100, 50
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	planted(t, db, nodes)
	must(t, db.Train(t.Context(), Settings{Dim: 8, Ratio: 1}))
	eachSession := func(supernodes int, write func(tx *Tx, id string) error) {
		t.Helper()
		must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
			for i := range sessions {
				err = errors.Join(err, write(tx, session(i)))
			}
			return err
		}))
		must(t, db.Check(t.Context()))
		must(t, db.View(t.Context(), func(s *Snapshot) error {
			summary, err := s.Summary("")
			listed := map[int]bool{}
			for supernode := range maps.Values(maps.Collect(summary.Supernodes)) {
				listed[supernode] = true
			}
			if counted := statsOf(t, db).Supernodes; counted != supernodes || len(listed) != supernodes {
				t.Errorf("%d supernodes are counted and %d listed, want %d", counted, len(listed), supernodes)
			}
			return err
		}))
	}
	eachSession(nodes+1, func(tx *Tx, id string) error { return tx.AddNode(id) })
	eachSession(nodes+sessions, func(tx *Tx, id string) error { return tx.SetEdge(id, "1", 1) })
	if dense.AllZero(vectorOf(t, db, session(0))) {
		t.Error("a session with an edge has no vector")
	}
	eachSession(nodes+1, func(tx *Tx, id string) error { return tx.RemoveEdge(id, "1") })
	_, err := db.Vector(t.Context(), session(0))
	wantError(t, err, ErrNoSignal)
	eachSession(nodes, func(tx *Tx, id string) error { return tx.RemoveNode(id) })
}

func TestALoweredRatioIsStoredUntilThereIsMoreMemory(t *testing.T) {
	t.Parallel()
	dir, load := t.TempDir(), loadOf(testgraphs.Planted(1, 10_000, 4, 2, false))
	tight, wide := Options{MemoryBytes: budget.Base + 9<<20, Threads: 1, NoSync: true}, Settings{Model: "line", Dim: 384, Samples: 1}
	db := open(t, dir, tight)
	_, err := db.Import(t.Context(), load, nil)
	must(t, errors.Join(err, db.Train(t.Context(), wide)))
	lowered := statsOf(t, db).Models[0]
	must(t, errors.Join(db.Train(t.Context(), wide), db.Close()))
	e, _, err := Embed(t.Context(), load, wide, nil, &tight)
	must(t, err)
	if !lowered.Summary.RatioLowered || !e.Summary().RatioLowered {
		t.Errorf("the stored summary is %+v, and Embed's %+v", lowered.Summary, e.Summary())
	}
	db = open(t, dir, Options{NoSync: true})
	if got := statsOf(t, db).Models[0]; !reflect.DeepEqual(got, lowered) {
		t.Errorf("after reopening the model is %+v, want %+v", got, lowered)
	}
	must(t, db.Train(t.Context(), wide))
	if got := statsOf(t, db).SummaryStats; got.RatioLowered || got.Supernodes != 2000 {
		t.Errorf("with enough memory the summary is %+v", got)
	}
}
