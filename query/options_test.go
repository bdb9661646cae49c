package query

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gelsumm/gelsumm/internal/budget"
)

// taggedGraph has users and items in turn, and the label "sale" on some.
func taggedGraph(t *testing.T) *DB {
	db := trainedGraph(t, "", Options{Refresh: RefreshOnRequest})
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for node := range uint32(100) {
			err = errors.Join(err, tx.SetKind(name(node), []string{"user", "item"}[node%2]))
		}
		return errors.Join(err, tx.SetLabels("51", "sale"), tx.SetLabels("53", "sale"), tx.SetKind("99", "bundle"))
	}))
	return db
}

func TestAMisspeltKindOrLabelIsAnError(t *testing.T) {
	t.Parallel()
	db, ctx := taggedGraph(t), t.Context()
	calls := map[string]func(...ReadOption) error{
		"Similar":   func(o ...ReadOption) error { return errorOf(db.Similar(ctx, "1", 3, o...)) },
		"ByVector":  func(o ...ReadOption) error { return errorOf(db.SimilarToVector(ctx, vectorOf(t, db, "1"), 3, o...)) },
		"Recommend": func(o ...ReadOption) error { return errorOf(db.Recommend(ctx, "1", 3, append(o, Known())...)) },
		"Cluster":   func(o ...ReadOption) error { return errorOf(db.Cluster(ctx, 2, o...)) },
		"Outliers":  func(o ...ReadOption) error { return errorOf(db.Outliers(ctx, 2, o...)) },
	}
	for name, call := range calls {
		for i, wrong := range [][]ReadOption{
			{OfKind("itme")}, {OfKind("user", "itme")}, {WithLabel("slae")}, {WithLabel("sale", "slae"), CheckFilters()},
		} {
			if err := call(wrong...); !errors.Is(err, ErrNoMatch) {
				t.Errorf("%s with filter %d gave %v", name, i, err)
			}
		}
		must(t, errors.Join(call(OfKind("item", "bundle")), call(WithLabel("sale", "new"))))
	}
	must(t, calls["Similar"](OfKind("user"), WithLabel("sale"))) // no node has both
	must(t, db.Update(ctx, func(tx *Tx) error { return tx.RemoveNode("99") }))
	wantError(t, calls["Similar"](OfKind("item", "bundle")), ErrNoMatch)
}

func TestAnOptionWorksOrIsRefused(t *testing.T) {
	t.Parallel()
	db, ctx := taggedGraph(t), t.Context()
	for what, err := range map[string]error{
		"Similar OfType":    errorOf(db.Similar(ctx, "1", 3, OfType(""))),
		"Similar Known":     errorOf(db.Similar(ctx, "1", 3, Known())),
		"Similar OrPopular": errorOf(db.Similar(ctx, "1", 3, OrPopular(nil))),
		"Recommend Exact":   errorOf(db.Recommend(ctx, "1", 3, Exact())),
		"LinkScores OfKind": errorOf(db.LinkScores(ctx, [][2]string{{"1", "2"}}, OfKind("item"))),
		"Export OfKind":     errorOf(db.Export(ctx, OfKind("item"))),
		"Vector MinScore":   errorOf(db.Vector(ctx, "1", MinScore(0))),
		"Cluster Offset":    errorOf(db.Cluster(ctx, 2, Offset(1))),
		"Predict Where":     errorOf(db.Predict(ctx, []string{"1"}, Where(func(Node) bool { return true }))),
	} {
		if !errors.Is(err, ErrBadSetting) || !strings.Contains(err.Error(), strings.Fields(what)[1]) {
			t.Errorf("%s gave %v", what, err)
		}
	}
	for name, list := range map[string]func(k, offset int) ([]Hit, error){
		"Similar":  func(k, offset int) ([]Hit, error) { return db.Similar(ctx, "1", k, Offset(offset)) },
		"Outliers": func(k, offset int) ([]Hit, error) { return db.Outliers(ctx, k, Offset(offset)) },
	} {
		all, err := list(8, 0)
		page, pageErr := list(3, 5)
		beyond, beyondErr := list(3, 1000)
		must(t, errors.Join(err, pageErr, beyondErr))
		if !slices.Equal(page, all[5:]) || len(beyond) > 0 {
			t.Errorf("%s: the pages are %v and %v, of %v", name, page, beyond, all)
		}
	}
}

func TestSimilarLeavesOutWhatIsHiddenOrDisliked(t *testing.T) {
	t.Parallel()
	db, ctx := taggedGraph(t), t.Context()
	before, err := db.Similar(ctx, "1", 8)
	must(t, errors.Join(err, db.SetMeaning(ctx, "blocked", Hide), db.SetMeaning(ctx, "hated", Dislike)))
	must(t, db.Update(ctx, func(tx *Tx) error {
		edge := func(source, target, edgeType string) error {
			return tx.SetTypedEdge(TypedEdge{Source: source, Target: target, Type: edgeType, Directed: true, Weight: 1})
		}
		return errors.Join(edge("1", before[0].ID, "blocked"), edge(before[1].ID, "1", "blocked"),
			edge("1", before[2].ID, "hated"), edge(before[3].ID, "1", "hated"))
	}))
	for _, options := range [][]ReadOption{nil, {Exact()}} {
		after, err := db.SimilarToEach(ctx, []string{"2", "1"}, 5, options...)
		if err != nil || !slices.EqualFunc(after[1], before[3:], func(a, b Hit) bool { return a.ID == b.ID }) {
			t.Errorf("got %v and %v; before there were %v", after, err, before)
		}
	}
}

func TestClosingAGraphsHandleLeavesTheDatabaseOpen(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	for _, name := range []string{"tenant", DefaultGraph} {
		tenant, err := db.Graph(name)
		must(t, errors.Join(err, tenant.Close()))
		setEdges(t, db, Edge{"a", "b", 1})
	}
}

func TestWarningsReachTheDefaultLogger(t *testing.T) {
	var logged bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, nil)))
	db := open(t, "", Options{Progress: func(string, int, int) { panic("in the application") }})
	setEdges(t, db, Edge{"a", "b", 1})
	if err := db.Train(t.Context(), quick); err == nil {
		t.Fatal("the training did not fail")
	}
	db.local().env.Reporter.Progress = nil
	must(t, db.Train(t.Context(), quick))
	if !strings.Contains(logged.String(), "in the application") || strings.Contains(logged.String(), "INFO") {
		t.Errorf("the log has %q", &logged)
	}
}

func TestTenantsShareOneBudget(t *testing.T) {
	t.Parallel()
	const tenants = 3
	db := open(t, "", Options{Threads: 1, Refresh: RefreshOnRequest})
	var graphs []*DB
	for i := range uint32(tenants) {
		tenant, err := db.Graph(name(i))
		must(t, err)
		planted(t, tenant, 60)
		graphs = append(graphs, tenant)
	}
	reached, release := gate(db)
	var asking sync.WaitGroup
	var answered atomic.Int64
	ask := func(tenant *DB) {
		asking.Go(func() {
			if _, err := tenant.Vector(t.Context(), "1"); err != nil {
				t.Error(err)
			}
			answered.Add(1)
		})
	}
	ask(graphs[0])
	<-reached // its training now stands still, and has the one thread
	for _, tenant := range graphs[1:] {
		ctx, cancel := context.WithTimeout(t.Context(), 10*shortDeadline)
		wantError(t, errorOf(tenant.Vector(ctx, "1")), context.DeadlineExceeded)
		cancel()
		ask(tenant)
	}
	release()
	asking.Wait()
	if trainings := metricsOf(t, db).Trainings.Count; answered.Load() != tenants || trainings != tenants {
		t.Errorf("%d answers after %d trainings", answered.Load(), trainings)
	}
}

func TestReadsOfWholeGraphsShareOneBudget(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	planted(t, db, 400)
	must(t, db.Train(t.Context(), quick))
	another := func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 10*shortDeadline)
		defer cancel()
		return errorOf(db.Outliers(ctx, 1))
	}
	whileLoaded := func(other func() error) error {
		outcome := sync.OnceValue(other)
		must(t, errorOf(db.Outliers(t.Context(), 1, Where(func(Node) bool { _ = outcome(); return true }))))
		return outcome()
	}
	db.local().env.Budget.Bytes = 1 << 30
	must(t, whileLoaded(func() error { return errorOf(db.Outliers(t.Context(), 1)) }))

	for db.local().env.Budget.Bytes = budget.Base; errorOf(db.Outliers(t.Context(), 1)) != nil; { // just enough for one
		db.local().env.Budget.Bytes += 4 << 10
	}
	wantError(t, whileLoaded(another), context.DeadlineExceeded)
	must(t, errorOf(db.Outliers(t.Context(), 1)))
}
