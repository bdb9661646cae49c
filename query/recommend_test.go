package query

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestUsersGetTheItemsOfTheirTaste(t *testing.T) {
	t.Parallel()
	// Each user has 6 of the 10 items of one taste.
	const tastes = 8
	dir, random, owned := t.TempDir(), rand.New(rand.NewPCG(1, 0)), map[string][]string{}
	db := open(t, dir, Options{})
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for u := range 160 {
			user := fmt.Sprint("user", u)
			for _, i := range random.Perm(10)[:6] {
				item := fmt.Sprintf("%d-%d", u%tastes, i)
				owned[user] = append(owned[user], item)
				err = errors.Join(err, tx.SetEdge(user, item, 1+random.Float64()), tx.SetKind(item, "item"))
			}
		}
		return err
	}))
	must(t, db.Train(t.Context(), Settings{Dim: 16}))
	got, err := db.Recommend(t.Context(), "user3", 12, OfKind("item"), Explain(2))
	must(t, err)
	if len(got) != 12 {
		t.Fatalf("%d results, though there are items enough", len(got))
	}
	for i, r := range got {
		explained := len(r.Related) == 2 && slices.Contains(owned["user3"], r.Related[0])
		if slices.Contains(owned["user3"], r.ID) || r.ID[0] == 'u' || (r.ID[0] == '3') != (i < 4) || explained != (i < 4) || r.Shared != nil {
			t.Errorf("result %d is %+v", i, r)
		}
	}
	unfiltered, err := db.Recommend(t.Context(), "user3", 4)
	must(t, err)
	if slices.ContainsFunc(unfiltered, func(r Recommendation) bool { return r.ID[0] != '3' }) {
		t.Errorf("the recommender did not learn that users link to items: %v", unfiltered)
	}

	must(t, db.Close())
	again, err := open(t, dir, Options{ReadOnly: true}).Recommend(t.Context(), "user3", 12, OfKind("item"), Explain(2))
	must(t, err)
	if !reflect.DeepEqual(got, again) {
		t.Errorf("a read-only handle gives %v, not %v", again, got)
	}
}

func TestRecommendationsAgreeWithPairScores(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	g := planted(t, db, 200)
	mine, _ := g.Neighbors(6)
	for _, refine := range []string{"paper", "mean"} {
		must(t, db.Train(t.Context(), Settings{Dim: 8, Refine: refine}))
		got, err := db.Recommend(t.Context(), "6", 5, Explain(100))
		must(t, err)
		if len(got) != 5 {
			t.Fatalf("got %v", got)
		}
		for _, r := range got {
			scores, err := db.LinkScores(t.Context(), [][2]string{{"6", r.ID}, {r.ID, "6"}})
			must(t, err)
			if math.Abs(scores[0]-r.Score) > 1e-4 || math.Abs(scores[1]-r.Score) > 1e-4 {
				t.Errorf("%+v scores %v as a pair", r, scores)
			}
			var shared []string
			must(t, db.View(t.Context(), func(s *Snapshot) error {
				for _, v := range mine {
					if s.Weight(name(v), r.ID) > 0 {
						shared = append(shared, name(v))
					}
				}
				return nil
			}))
			if !slices.Equal(slices.Sorted(slices.Values(shared)), slices.Sorted(slices.Values(r.Shared))) {
				t.Errorf("%+v shares %v", r, shared)
			}
		}
		fewer, err := db.Recommend(t.Context(), "6", 5, MinScore(got[1].Score))
		must(t, err)
		if len(fewer) != 2 {
			t.Errorf("with a minimum score: %v", fewer)
		}
	}
	before, err := db.Recommend(t.Context(), "6", 1)
	must(t, err)
	setEdges(t, db, Edge{"6", before[0].ID, 1})
	all, err := db.Recommend(t.Context(), "6", 1000)
	must(t, err)
	if len(all) != 200-len(mine)-2 || slices.ContainsFunc(all, func(r Recommendation) bool { return r.ID == before[0].ID }) {
		t.Errorf("after an edge was added there are %d results", len(all))
	}
}

func TestRecommendingOnTinyGraphs(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	setEdges(t, db, Edge{"a", "b", 1e-100}, Edge{"b", "c", 1e100}, Edge{"c", "gone", 1})
	vectorOf(t, db, "a")
	must(t, db.Update(t.Context(), func(tx *Tx) error {
		return errors.Join(tx.AddNode("alone"), tx.SetEdge("x", "y", 1), tx.SetEdge("y", "z", 1), tx.RemoveNode("gone"))
	}))
	got, err := db.RecommendForEach(t.Context(), []string{"a", "x", "alone"}, 1)
	wantError(t, err, ErrNoSignal)
	if len(got[0]) != 1 || got[0][0].ID != "c" || len(got[1]) != 1 || got[1][0].ID != "z" || got[2] != nil {
		t.Errorf("got %v", got)
	}
	scores, err := db.LinkScores(t.Context(), [][2]string{{"a", "alone"}, {"a", "b"}, {"a", "c"}})
	must(t, err)
	if slices.ContainsFunc(scores, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
		t.Errorf("scores %v", scores)
	}
	_, err = db.LinkScores(t.Context(), [][2]string{{"a", "nobody"}})
	wantError(t, err, ErrUnknownNode)
	_, err = db.LinkScores(t.Context(), [][2]string{{"a", "a"}})
	wantError(t, err, ErrInvalid)
}

func TestAPairFromTwoComponentsScoresLowerUntilAnEdgeJoinsThem(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	for i := range 8 {
		setEdges(t, db, Edge{fmt.Sprint("a", i), fmt.Sprint("a", i+1), 1}, Edge{fmt.Sprint("b", i), fmt.Sprint("b", i+1), 1})
	}
	pairs := [][2]string{{"a1", "a7"}, {"a1", "b7"}}
	scores, err := db.LinkScores(t.Context(), pairs)
	must(t, err)
	if scores[1] > scores[0]-2 {
		t.Errorf("within a chain and between two, the scores are %v", scores)
	}
	setEdges(t, db, Edge{"a1", "b0", 1})
	joined, err := db.LinkScores(t.Context(), pairs)
	must(t, err)
	if joined[1] < joined[0]-2 {
		t.Errorf("after the chains are joined, the scores are %v", joined)
	}
}
