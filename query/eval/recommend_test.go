package eval_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval"
)

// shop loads 60 users in four groups, who each buy and view one in each of six pairs of their group's items.
// With surprise, each day's view and purchase are of one item that nobody else has, so only that view foretells it.
func shop(directed, surprise bool) func(*query.Loader) error {
	return func(l *query.Loader) (err error) {
		random := rand.New(rand.NewPCG(1, 2))
		for u := range 60 {
			for day, pair := range random.Perm(6) {
				for _, action := range []string{"viewed", "bought"} {
					user, item := fmt.Sprint("user:", u), fmt.Sprint("item:", u%4*12+2*pair+random.IntN(2))
					if surprise {
						item = fmt.Sprint("item:", u, "-", day)
					}
					err = errors.Join(err, l.SetKind(user, "user"), l.SetKind(item, "item"), l.AddTypedEdge(query.TypedEdge{
						Source: user, Target: item, Type: action, Directed: directed, Weight: 1, Time: time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC),
					}))
				}
			}
		}
		return err
	}
}

func recommendPlan(p eval.RecommendPlan) eval.Plan {
	return eval.Plan{Models: []query.Settings{{Dim: 8}}, Tasks: []eval.Task{eval.Recommend}, Recommend: p}
}

func TestRecommendationsBeatPopularityOnEverySortOfGraph(t *testing.T) {
	bought, items := []string{"bought"}, []string{"item"}
	for name, c := range map[string]struct {
		load   func(*query.Loader) error
		plan   eval.RecommendPlan
		askers []string
	}{
		"plain":           {clubs, eval.RecommendPlan{}, []string{""}},
		"both sides":      {shop(false, false), eval.RecommendPlan{K: 10, Split: eval.AtRandom}, []string{"item", "user"}},
		"one side, last":  {shop(false, false), eval.RecommendPlan{K: 10, Kinds: items, Split: eval.LastOfEach}, []string{"user"}},
		"one type, timed": {shop(true, false), eval.RecommendPlan{K: 10, Types: bought, Split: eval.ByTime}, []string{"user"}},
	} {
		t.Run(name, func(t *testing.T) {
			db := open(t, c.load)
			e, err := eval.New(t.Context(), db, recommendPlan(c.plan))
			if err != nil || !slices.Equal(e.Recommend.Askers, c.askers) {
				t.Fatalf("got %+v and %v", e, err)
			}
			all := results(t, db, recommendPlan(c.plan))
			if len(all) != 2 || all[1].Name != "popularity" || all[0].Ratio == 0 || all[0].Took == nil {
				t.Fatalf("the results are %+v", all)
			}
			if ours, control := all[0].Recommend, all[1].Recommend; ours.Recall < 2*control.Recall || ours.NDCG <= control.NDCG {
				t.Errorf("the model has %+v and popularity %+v", ours, control)
			}
		})
	}
}

func TestByDefaultAViewFromAfterTheCutGivesNoPurchaseAway(t *testing.T) {
	db, plan := open(t, shop(true, true)), recommendPlan(eval.RecommendPlan{K: 3, Types: []string{"bought"}})
	e, err := eval.New(t.Context(), db, plan)
	want := &eval.RecommendSplit{Split: eval.ByTime, Hidden: 60, Edges: 360, Cut: time.Date(2024, 1, 6, 0, 0, 0, 0, time.UTC), K: 3, Questions: 60, Askers: []string{"user"}}
	if err != nil || !reflect.DeepEqual(e.Recommend, want) {
		t.Fatalf("got %+v and %v, want %+v", e, err, want)
	}
	for _, result := range results(t, db, plan) {
		if result.Recommend.Recall > 0.05 {
			t.Errorf("%s foresaw items that had no edge: %+v", result.Name, result.Recommend)
		}
	}
}

func TestRecommendSaysWhatItCannotDo(t *testing.T) {
	db := open(t, clubs)
	for message, plan := range map[string]eval.RecommendPlan{
		`no edge has the type "baught"`: {Types: []string{"baught"}},
		`no node has the kind "itme"`:   {Kinds: []string{"itme"}},
		"has a time":                    {Split: eval.ByTime},
		"that have times":               {Split: eval.LastOfEach},
		"choose from random":            {Split: "weekly"},
		"k is -1":                       {K: -1},
	} {
		if _, err := eval.New(t.Context(), db, recommendPlan(plan)); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%+v gave %v, want %q", plan, err, message)
		}
	}
}

func TestSessionsBasketsAndTheServicesOptionsAreScored(t *testing.T) {
	t.Parallel()
	db := open(t, func(l *query.Loader) error {
		err := shop(true, false)(l)
		for i := range 48 {
			err = errors.Join(err, l.SetProperty(fmt.Sprint("item:", i), "even", i%2 == 0))
		}
		return err
	})
	score := func(p eval.RecommendPlan) (ours, control *eval.RecommendScores) {
		p.K, p.Types, p.Kinds, p.Split = 10, []string{"bought"}, []string{"item"}, eval.AtRandom
		plan := recommendPlan(p)
		plan.Hide = 0.3
		all := results(t, db, plan)
		return all[0].Recommend, all[1].Recommend
	}
	for _, p := range []eval.RecommendPlan{{Ask: eval.Sessions}, {Ask: eval.Baskets, BasketSize: 2}} {
		ours, control := score(p)
		if ours.Questions != 18 || ours.Recall-ours.RecallMargin < control.Recall+control.RecallMargin || ours.Coverage <= control.Coverage || ours.Cold != nil {
			t.Errorf("%s: the model has %+v and popularity %+v", p.Ask, ours, control)
		}
	}
	even := query.WhereProperties(func(_ query.Node, p query.Properties) bool { return p["even"] == true })
	if ours, _ := score(eval.RecommendPlan{Options: []query.ReadOption{even}}); ours.Coverage != 0.5 || ours.Recall > 0.7 || ours.Recall < 0.3 {
		t.Errorf("with half of the items, got %+v", ours)
	}
	for _, p := range []eval.RecommendPlan{{Ask: "users"}, {BasketSize: 2}, {Known: true, Split: eval.ByTime}} {
		if _, err := eval.New(t.Context(), db, recommendPlan(p)); !errors.Is(err, query.ErrBadSetting) {
			t.Errorf("%+v: got %v", p, err)
		}
	}
}

func TestColdNodesAndRepeatsAreScoredApart(t *testing.T) {
	t.Parallel()
	db := open(t, func(l *query.Loader) (err error) { // 20 users come back to an item of their own, and then 5 new ones take a bestseller
		add := func(user int, item string, weight float64, day int) {
			at := time.Date(2024, 1, day, 0, 0, 0, 0, time.UTC)
			err = errors.Join(err, l.AddTypedEdge(query.TypedEdge{Source: fmt.Sprint(user), Target: item, Directed: true, Weight: weight, Time: at}))
		}
		for u := range 20 {
			add(u, "bestseller", 1, 1)
			add(u, fmt.Sprint("own", u), 2, 2)
		}
		for u := range 5 {
			add(20+u, "bestseller", 1, 2)
		}
		return err
	})
	plan := recommendPlan(eval.RecommendPlan{K: 2})
	got := results(t, db, plan)[0].Recommend
	if got.Cold.Questions != 5 || got.Cold.MRR != 1 || got.Cold.RecallMargin != 0 || got.Warm.Questions != 20 || got.Warm.Recall > 0.2 {
		t.Errorf("got %+v for the cold and %+v for the warm", got.Cold, got.Warm)
	}
	plan.Recommend.Known = true
	if got := results(t, db, plan)[0].Recommend; got.Recall != 1 {
		t.Errorf("the repeats have %+v", got)
	}
}

func TestTheServicesOptionsChooseTheQuestions(t *testing.T) {
	t.Parallel()
	db := open(t, shop(false, false))
	splitOf := func(p eval.RecommendPlan) *eval.RecommendSplit {
		e, err := eval.New(t.Context(), db, recommendPlan(p))
		if err != nil {
			t.Fatal(err)
		}
		return e.Recommend
	}
	for name, c := range map[string]struct {
		option query.ReadOption
		same   eval.RecommendPlan
	}{
		"OfType":  {query.OfType("bought"), eval.RecommendPlan{Types: []string{"bought"}}},
		"OfKind":  {query.OfKind("item"), eval.RecommendPlan{Kinds: []string{"item"}}},
		"Known":   {query.Known(), eval.RecommendPlan{Known: true}},
		"Ordered": {query.Ordered(), eval.RecommendPlan{Ask: eval.Sessions, Split: eval.AtRandom}},
	} {
		got, want := splitOf(eval.RecommendPlan{Split: c.same.Split, Options: []query.ReadOption{c.option}}), splitOf(c.same)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
	for name, p := range map[string]eval.RecommendPlan{
		"another type":      {Types: []string{"viewed"}, Options: []query.ReadOption{query.OfType("bought")}},
		"an ordered basket": {Ask: eval.Baskets, Options: []query.ReadOption{query.Ordered()}},
		"incoming edges":    {Options: []query.ReadOption{query.InDirection(query.In)}},
	} {
		if _, err := eval.New(t.Context(), db, recommendPlan(p)); !errors.Is(err, query.ErrBadSetting) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOnlyWhatIsScoredIsTrained(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	plan := recommendPlan(eval.RecommendPlan{Options: []query.ReadOption{query.Untrained(), query.UseModel("line")}})
	plan.Options = &query.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}
	results(t, open(t, clubs), plan)
	if got := log.String(); !strings.Contains(got, "model=netmf") || strings.Contains(got, "model=line") || strings.Contains(got, "recommender") {
		t.Errorf("the log is:\n%s", got)
	}
}

func TestAFilterSeesTheLabelsThatAnotherTaskHoldsOut(t *testing.T) {
	t.Parallel()
	db, plan := open(t, clubs), recommendPlan(eval.RecommendPlan{Options: []query.ReadOption{query.WithLabel("club 1"), query.Untrained()}})
	alone := results(t, db, plan)[0].Recommend
	plan.Tasks = append(plan.Tasks, eval.Labels)
	if both := results(t, db, plan)[0].Recommend; !reflect.DeepEqual(both, alone) {
		t.Errorf("got %+v together and %+v alone", both, alone)
	}
}
