package query

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/store"
)

func recommended(t *testing.T, db *DB, id string, k int, options ...ReadOption) []Recommendation {
	t.Helper()
	got, err := db.Recommend(t.Context(), id, k, options...)
	must(t, err)
	return got
}

func someLists(t *testing.T, db *DB) (lists [][]Recommendation) {
	t.Helper()
	for node := range uint32(20) {
		lists = append(lists, recommended(t, db, name(node), 10))
	}
	return lists
}

func wantRecommenderTrainings(t *testing.T, db *DB, trainings uint64) {
	t.Helper()
	if got := metricsOf(t, db).Fits.Count; got != trainings {
		t.Errorf("the handle has trained the recommender %d times, not %d", got, trainings)
	}
}

func wantLists(t *testing.T, db *DB, want [][]Recommendation) {
	t.Helper()
	if got := someLists(t, db); !reflect.DeepEqual(got, want) {
		t.Errorf("the lists have changed: the first is %v, and was %v", got[0], want[0])
	}
}

func trainedGraph(t *testing.T, dir string, options Options) *DB {
	t.Helper()
	db := open(t, dir, options)
	planted(t, db, 100)
	must(t, db.Train(t.Context(), quick))
	return db
}

// holdRecommender makes the recommender's trainings wait for release, and lets those of models pass.
func holdRecommender(t *testing.T, db *DB) (reached <-chan struct{}, release func()) {
	arrived, opened := make(chan struct{}), make(chan struct{})
	announce, release := sync.OnceFunc(func() { close(arrived) }), sync.OnceFunc(func() { close(opened) })
	db.local().env.Reporter.Progress = func(stage string, _, _ int) {
		if stage == "recommender" {
			announce()
			<-opened
		}
	}
	t.Cleanup(release)
	return arrived, release
}

func TestFirstCallersShareOneRecommenderTrainingThatOutlivesTheirDeadlines(t *testing.T) {
	t.Parallel()
	db := trainedGraph(t, "", Options{})
	reached, release := holdRecommender(t, db)
	impatient, giveUp := context.WithCancel(t.Context())
	go func() { <-reached; giveUp() }()
	wantError(t, errorOf(db.Recommend(impatient, "1", 3)), context.Canceled)

	var callers sync.WaitGroup
	for node := range uint32(16) {
		callers.Go(func() {
			if got, err := db.Recommend(t.Context(), name(node), 3); err != nil || len(got) != 3 {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
	release()
	callers.Wait()
	wantRecommenderTrainings(t, db, 1)
}

func TestTheRecommenderSurvivesReopeningAndBackup(t *testing.T) {
	t.Parallel()
	dir, restored := t.TempDir(), t.TempDir()
	db := trainedGraph(t, dir, Options{NoSync: true})
	lists := someLists(t, db)
	must(t, errors.Join(Restore(t.Context(), restored, bytes.NewReader(backupOf(t, db))), db.Close()))
	for _, other := range []*DB{open(t, dir, Options{ReadOnly: true}), open(t, restored, Options{})} {
		must(t, other.PrepareRecommender(t.Context()))
		wantLists(t, other, lists)
		wantRecommenderTrainings(t, other, 0)
	}
}

func TestWithoutAStoredRecommenderAReadTrainsOneOrRefuses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := trainedGraph(t, dir, Options{NoSync: true})
	wantError(t, errorOf(db.Recommend(t.Context(), "1", 5, NoTrain())), ErrNotTrained)
	if got := recommended(t, db, "1", 5, NoTrain(), Untrained()); len(got) != 5 {
		t.Errorf("got %v", got)
	}
	wantRecommenderTrainings(t, db, 0)
	must(t, db.Close())

	db = open(t, dir, Options{ReadOnly: true})
	wantError(t, db.PrepareRecommender(t.Context()), ErrReadOnly)
	lists := someLists(t, db)
	wantRecommenderTrainings(t, db, 1)
	must(t, db.Close())

	db = open(t, dir, Options{MemoryBytes: 1 << 16})
	wantError(t, db.PrepareRecommender(t.Context()), ErrOverBudget)
	wantError(t, errorOf(db.Recommend(t.Context(), "1", 5)), ErrOverBudget)
	if got := recommended(t, db, "1", 5, Untrained()); len(got) != 5 {
		t.Errorf("over budget there are %v", got)
	}
	must(t, db.Close())
	wantLists(t, open(t, dir, Options{}), lists)
}

func TestARecommenderTrainingThatWillBeRefusedIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	db := trainedGraph(t, "", Options{})
	db.local().env.Budget.Machine = 1 << 16
	must(t, db.local().pool.Exclusive(t.Context(), db.local().name, func(context.Context) error { // as a long import or training does
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		wantError(t, errorOf(db.Recommend(ctx, "1", 5)), ErrOverBudget)
		return errorOf(db.Recommend(ctx, "1", 5, Untrained()))
	}))
	wantError(t, db.PrepareRecommender(t.Context()), ErrOverBudget)
}

func TestTheOldRecommenderServesThroughARefresh(t *testing.T) {
	t.Parallel()
	for _, policy := range []RefreshPolicy{RefreshInBackground, RefreshOnRequest} {
		db := trainedGraph(t, "", Options{Refresh: policy})
		must(t, db.PrepareRecommender(t.Context()))
		reached, release := holdRecommender(t, db)
		var edges []Edge
		for node := range uint32(90) {
			edges = append(edges, Edge{"new" + name(node%30), name(node), 1})
		}
		setEdges(t, db, edges...)
		refreshed := make(chan error, 1)
		refresh := func() { refreshed <- db.Refresh(t.Context()) }
		if policy == RefreshOnRequest {
			someLists(t, db)
			wantRecommenderTrainings(t, db, 1)
			go refresh()
		}
		<-reached
		if got := recommended(t, db, "new1", 5); len(got) != 5 {
			t.Errorf("during the training there are %v", got)
		}
		release()
		if policy != RefreshOnRequest {
			refresh()
		}
		must(t, <-refreshed)
		wantRecommenderTrainings(t, db, 2)
		if metricsOf(t, db).Drift["recommender"] != 0 {
			t.Error("the recommender is still stale")
		}
	}
}

func TestAConnectedHandleHasTheServerTrainTheRecommender(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := trainedGraph(t, dir, Options{Serve: true, NoSync: true})
	connected := open(t, dir, Options{Connect: true})
	wantLists(t, server, someLists(t, connected))
	wantRecommenderTrainings(t, server, 1)
	wantRecommenderTrainings(t, connected, 1) // it reports the server's

	best := recommended(t, connected, "1", 1)[0].ID
	setEdges(t, server, Edge{"1", best, 1})
	if recommended(t, connected, "1", 1)[0].ID == best {
		t.Error("the connected handle misses a new edge")
	}
}

func TestRepairRetrainsTheRecommenderAndADropForgetsIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := trainedGraph(t, dir, Options{NoSync: true})
	lists := someLists(t, db)
	must(t, db.local().graph.Write(t.Context(), func(w *store.Writer) error {
		spaces := w.Head().TableGroups
		w.SetRow(spaces[len(spaces)-1].Table('M'), 0, []float32{1})
		return nil
	}))
	must(t, db.Close())
	db = open(t, dir, Options{NoSync: true})
	wantError(t, db.Check(t.Context()), ErrDamaged)
	wantError(t, errorOf(db.Recommend(t.Context(), "1", 3)), ErrDamaged)
	if rebuilt, err := db.Repair(t.Context()); err != nil || rebuilt != 1 {
		t.Fatalf("got %d, %v", rebuilt, err)
	}
	wantLists(t, db, lists)

	must(t, db.DropGraph(t.Context(), DefaultGraph))
	setEdges(t, db, Edge{"1", "b", 1}, Edge{"b", "c", 1})
	if got := recommended(t, db, "1", 5); len(got) != 1 || got[0].ID != "c" {
		t.Errorf("after a drop there are %v", got)
	}
	wantRecommenderTrainings(t, db, 2)
}
