package eval_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval"
)

// regrouped loads 80 nodes that link within groups of 10. On the last day they link within other groups, which
// only that day's edges show.
func regrouped(l *query.Loader) (err error) {
	random := rand.New(rand.NewPCG(1, 0))
	for u := range 80 {
		for v := range u {
			day := 1 + random.IntN(9)
			if u%8 == v%8 && u/10 != v/10 {
				day = 10
			} else if u/10 != v/10 {
				continue
			}
			if random.IntN(4) > 0 {
				e := query.TypedEdge{Source: fmt.Sprint(u), Target: fmt.Sprint(v), Weight: 1, Time: time.Date(2024, 1, day, 0, 0, 0, 0, time.UTC)}
				err = errors.Join(err, l.AddTypedEdge(e))
			}
		}
	}
	return err
}

func TestByDefaultLinksLearnNothingFromTheFuture(t *testing.T) {
	t.Parallel()
	db := open(t, regrouped)
	plan := eval.Plan{Models: []query.Settings{{Dim: 16}}, Tasks: []eval.Task{eval.Links}}
	if got := results(t, db, plan)[0]; got.Links.AUC > 0.6 {
		t.Errorf("the new groups were foreseen: %+v", got.Links)
	}
	plan.Links.Split = eval.AtRandom
	if got := results(t, db, plan)[0]; got.Links.AUC < 0.8 {
		t.Errorf("a random split gives only %+v", got.Links)
	}
}

func TestRecommendHonoursMeanings(t *testing.T) {
	t.Parallel()
	// Everyone buys the item "hit" on the last day, having blocked or panned it before. Only "fan" bought it early.
	db := open(t, func(l *query.Loader) (err error) {
		add := func(user, action, item string, day int) {
			at := time.Date(2024, 1, day, 0, 0, 0, 0, time.UTC)
			err = errors.Join(err, l.AddTypedEdge(query.TypedEdge{Source: user, Target: item, Type: action, Directed: true, Weight: 1, Time: at}))
		}
		add("fan", "bought", "hit", 1)
		add("fan", "bought", "old", 1)
		for u := range 10 {
			add(fmt.Sprint(u), "bought", "old", 1)
			add(fmt.Sprint(u), []string{"blocked", "panned"}[u%2], "hit", 2)
			add(fmt.Sprint(u), "bought", "hit", 3)
		}
		return err
	})
	if err := errors.Join(db.SetMeaning(t.Context(), "blocked", query.Hide), db.SetMeaning(t.Context(), "panned", query.Dislike)); err != nil {
		t.Fatal(err)
	}
	plan := recommendPlan(eval.RecommendPlan{})
	if e, err := eval.New(t.Context(), db, plan); err != nil || e.Recommend.Edges != 22 || e.Recommend.Hidden != 10 {
		t.Fatalf("got %+v and %v, want only the purchases asked for", e, err)
	}
	for _, result := range results(t, db, plan) {
		if result.Recommend.Recall > 0 {
			t.Errorf("%s offers what is excluded: %+v", result.Name, result.Recommend)
		}
	}
	if _, err := eval.New(t.Context(), db, recommendPlan(eval.RecommendPlan{Types: []string{"blocked"}})); !errors.Is(err, query.ErrBadSetting) {
		t.Errorf("asking for a hide gave %v", err)
	}
}
