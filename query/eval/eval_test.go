package eval_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval"
)

func open(t *testing.T, load func(*query.Loader) error) *query.DB {
	t.Helper()
	db, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if _, err := db.Import(t.Context(), load, nil); err != nil {
		t.Fatal(err)
	}
	return db
}

func results(t *testing.T, db *query.DB, plan eval.Plan) (all []eval.Result) {
	t.Helper()
	e, err := eval.New(t.Context(), db, plan)
	if err != nil {
		t.Fatal(err)
	}
	for result, err := range e.Results(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, result)
	}
	return all
}

func TestATaskScoresAlikeWithAndWithoutTheOther(t *testing.T) {
	db, models := open(t, clubs), []query.Settings{{Dim: 8, Seed: 3}}
	both := results(t, db, eval.Plan{Models: models})
	labels := results(t, db, eval.Plan{Models: models, Tasks: []eval.Task{eval.Labels}})
	links := results(t, db, eval.Plan{Models: models, Tasks: []eval.Task{eval.Links}})
	var names []string
	for i, result := range both {
		names = append(names, result.Name)
		if *result.Links != *links[i].Links || links[i].Labels != nil {
			t.Errorf("%s: %+v together and %+v alone", result.Name, result.Links, links[i].Links)
		}
	}
	if !slices.Equal(names, []string{"netmf", "smoothed-noise", "adamic-adar"}) || len(labels) != 2 {
		t.Fatalf("the results are %q, and there are %d for labels", names, len(labels))
	}
	for i, result := range labels {
		if *result.Labels != *both[i].Labels || result.Links != nil {
			t.Errorf("%s: %+v together and %+v alone", result.Name, both[i].Labels, result.Labels)
		}
	}
	if stats, err := db.Stats(); err != nil || len(stats.Models) > 0 || models[0].Model != "" {
		t.Errorf("the database has models %v (%v), and the plan has %+v", stats.Models, err, models[0])
	}
}

func TestATaskThatTheGraphDoesNotAllowIsSkipped(t *testing.T) {
	db := open(t, func(l *query.Loader) error {
		return errors.Join(l.AddEdge("a", "b", 1), l.AddEdge("b", "c", 1), l.AddEdge("c", "d", 1), l.AddEdge("d", "a", 1))
	})
	e, err := eval.New(t.Context(), db, eval.Plan{})
	if err != nil || e.Labels != nil || *e.Links != (eval.LinkSplit{Hidden: 1, Edges: 4, Split: eval.AtRandom}) || !strings.Contains(e.Skipped.Error(), "no node has a label") {
		t.Errorf("got %+v and %v", e, err)
	}
	if _, err := eval.New(t.Context(), db, eval.Plan{Tasks: []eval.Task{eval.Labels}}); err == nil {
		t.Error("a plan with no possible task was accepted")
	}
	for _, plan := range []eval.Plan{{Hide: 1}, {Hide: math.NaN()}, {Tasks: []eval.Task{"colours"}}, {Models: []query.Settings{{Dim: -1}}}} {
		if _, err := eval.New(t.Context(), db, plan); !errors.Is(err, query.ErrBadSetting) {
			t.Errorf("%+v gave %v", plan, err)
		}
	}
}

func TestResultsOutliveTheDatabaseAndEndWithTheContext(t *testing.T) {
	db := open(t, clubs)
	e, err := eval.New(t.Context(), db, eval.Plan{Models: []query.Settings{{Dim: 8}}})
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var errs []error
	for _, err := range e.Results(ctx) {
		errs = append(errs, err)
		cancel()
	}
	cancel()
	if len(errs) != 2 || errs[0] != nil || !errors.Is(errs[1], context.Canceled) {
		t.Errorf("got %v, want one result and then the cancellation", errs)
	}
}
