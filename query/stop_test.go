package query

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// heldTraining starts a training that stays at its first report, and returns where its outcome arrives.
func heldTraining(t *testing.T, db *DB) (outcome <-chan error, release func()) {
	reached, release := gate(db)
	t.Cleanup(release)
	trained := make(chan error, 1)
	go func() { trained <- db.Train(t.Context(), quick) }()
	<-reached
	return trained, release
}

func TestADropOrTheApplicationStopsATraining(t *testing.T) {
	t.Parallel()
	for what, stop := range map[string]func(*DB) error{
		"CancelTraining": func(db *DB) error { return db.CancelTraining(t.Context()) },
		"DropModel":      func(db *DB) error { return db.DropModel(t.Context(), "netmf") },
		"DropGraph":      func(db *DB) error { return db.DropGraph(t.Context(), DefaultGraph) },
	} {
		db := open(t, "", Options{})
		planted(t, db, 100)
		trained, _ := heldTraining(t, db)
		must(t, stop(db))
		wantError(t, <-trained, ErrStopped)
		if models := statsOf(t, db).Models; len(models) != 0 {
			t.Errorf("%s left %+v", what, models)
		}
	}
}

func TestImportsDoNotWaitForATraining(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	planted(t, db, 100)
	trained, release := heldTraining(t, db)
	_, err := db.Import(t.Context(), func(l *Loader) error { return l.AddEdge("small", "1", 1) }, nil)
	must(t, err)
	_, err = db.Import(t.Context(), loadOf(testgraphs.Planted(2, 300, 4, 4, true)), nil)
	must(t, err)
	release()
	must(t, <-trained)
	vectorOf(t, db, "small", NoTrain())
	vectorOf(t, db, "299", NoTrain())
}

func TestRefreshesThatTimeOutShareOneTraining(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	planted(t, db, 100)
	must(t, db.Train(t.Context(), quick))
	_, release := gate(db)
	for i := range uint32(20) {
		setEdges(t, db, Edge{"new", name(i), 1})
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Millisecond)
		wantError(t, db.Refresh(ctx), context.DeadlineExceeded)
		cancel()
	}
	release()
	db.local().background.Wait()
	if generation := generationOf(t, db); generation != 2 {
		t.Errorf("20 calls led to generation %d, want 2", generation)
	}
}

func TestAPanicInProgressFailsOnlyTheWork(t *testing.T) {
	t.Parallel()
	options := Options{Progress: func(string, int, int) { panic("in the application") }}
	db := open(t, "", Options{})
	g := planted(t, db, 100)
	db.local().env.Reporter.Progress = options.Progress
	_, _, embedErr := Embed(t.Context(), loadOf(g), quick, nil, &options)
	for _, err := range []error{db.Train(t.Context(), quick), embedErr} {
		if err == nil || !strings.Contains(err.Error(), "in the application") {
			t.Errorf("got %v, want the panic as an error", err)
		}
	}
	db.local().env.Reporter.Progress = nil
	must(t, db.Train(t.Context(), quick))
}

func TestProgressMayWrite(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	var writing sync.Mutex // held during a report, so that the test can wait for the last
	var failed error
	db.local().env.Reporter.Progress = func(stage string, _, _ int) {
		writing.Lock()
		defer writing.Unlock()
		failed = errors.Join(failed, db.Update(t.Context(), func(tx *Tx) error { return tx.SetLabels("progress", stage) }))
	}
	planted(t, db, 100)
	must(t, db.Train(t.Context(), quick))
	writing.Lock()
	defer writing.Unlock()
	must(t, failed)
	must(t, db.View(t.Context(), func(s *Snapshot) error {
		if node, _ := s.Node("progress"); len(node.Labels) != 1 {
			t.Errorf("Progress stored %+v", node)
		}
		return nil
	}))
}
