package query

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var opening = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func event(source, edgeType, target string, hour int) TypedEdge {
	return TypedEdge{Source: source, Target: target, Type: edgeType, Directed: true, Weight: 1, Time: opening.Add(time.Duration(hour) * time.Hour)}
}

func record(t *testing.T, db *DB, events ...TypedEdge) {
	t.Helper()
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for _, e := range events {
			err = errors.Join(err, tx.SetTypedEdge(e), tx.SetKind(e.Source, e.Source[:4]), tx.SetKind(e.Target, e.Target[:4]))
		}
		return err
	}))
}

// bookshop has 4 tastes. "user2-7" buys 5 of the 12 books "book2-…", and follows 3 users of the next taste.
func bookshop(t *testing.T) *DB {
	t.Helper()
	db, random := open(t, "", Options{Refresh: RefreshOnRequest}), rand.New(rand.NewPCG(1, 0))
	var events []TypedEdge
	for u := range 80 {
		user := fmt.Sprintf("user%d-%d", u%4, u/4)
		for _, i := range random.Perm(12)[:5] {
			events = append(events, event(user, "buys", fmt.Sprintf("book%d-%d", u%4, i), random.IntN(1000)))
		}
		for _, i := range random.Perm(20)[:3] {
			events = append(events, event(user, "follows", fmt.Sprintf("user%d-%d", (u+1)%4, i), random.IntN(1000)))
		}
	}
	record(t, db, events...)
	must(t, db.Train(t.Context(), quick))
	return db
}

func wantAll(t *testing.T, got []Recommendation, prefix string) {
	t.Helper()
	if len(got) == 0 || slices.ContainsFunc(got, func(r Recommendation) bool { return !strings.HasPrefix(r.ID, prefix) }) {
		t.Errorf("got %v, and want only %s…", got, prefix)
	}
}

func holds(results []Recommendation, id string) bool {
	return slices.ContainsFunc(results, func(r Recommendation) bool { return r.ID == id })
}

func TestRecommendingByTypeAndDirection(t *testing.T) {
	t.Parallel()
	db := bookshop(t)
	wantAll(t, recommended(t, db, "user1-0", 3), "book1")
	wantAll(t, recommended(t, db, "user1-0", 3, OfType("follows")), "user2")
	wantAll(t, recommended(t, db, "user1-1", 3, OfType("follows"), InDirection(In)), "user0") // user1-0 has no follower to go by
	wantAll(t, recommended(t, db, "book3-0", 3, OfType("buys"), InDirection(In)), "user3")

	best := recommended(t, db, "user1-0", 1)[0].ID
	record(t, db, event("user1-0", "views", best, 1000))
	if !holds(recommended(t, db, "user1-0", 7), best) {
		t.Error("an edge of another type rules a node out")
	}
	record(t, db, event("user1-0", "buys", best, 1001))
	if holds(recommended(t, db, "user1-0", 200), best) {
		t.Error("what was bought is still recommended")
	}
	known := recommended(t, db, "user1-0", 200, Known())
	if known[0].ID != best || len(known) != len(recommended(t, db, "user1-0", 200))+6 {
		t.Errorf("with the known nodes there are %d, led by %v", len(known), known[0])
	}
}

func TestKnownPutsTheLatestContactsFirstWhoeverWrote(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	for i := range 10 {
		a, b := fmt.Sprint("user", i), fmt.Sprint("user", i+1)
		record(t, db, event(a, "", b, 10*i), event(b, "", a, 10*i+1))
	}
	record(t, db, event("user5", "", "user1", 99))
	if got := recommended(t, db, "user1", 3, Known()); got[0].ID != "user5" || got[1].ID != "user2" || got[2].ID != "user0" {
		t.Errorf("got %v", got)
	}
}

func TestPagesNeitherOverlapNorLeaveGaps(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	planted(t, db, 300)
	must(t, db.Train(t.Context(), quick))
	all := recommended(t, db, "7", 1000)
	var paged []Recommendation
	for offset := 0; offset < len(all); offset += 37 {
		paged = append(paged, recommended(t, db, "7", 37, Offset(offset))...)
	}
	if len(all) < 250 || !reflect.DeepEqual(all, paged) || !reflect.DeepEqual(all[:1], recommended(t, db, "7", 1)) {
		t.Errorf("%d results in pages differ from the %d in one", len(paged), len(all))
	}
	wantError(t, errorOf(db.Recommend(t.Context(), "7", 1, Offset(-1))), ErrBadSetting)
}

func TestBasketsNeedNoWrite(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), bookshop(t)
	must(t, db.PrepareRecommender(ctx))
	commits := metricsOf(t, db).Commits
	for prefix, basket := range map[string][]BasketItem{
		"book0": {{ID: "book0-1"}},
		"book1": {{ID: "book1-1", Weight: 50}, {ID: "book2-1", Weight: 1}},
		"book2": {{ID: "book1-1", Weight: 1}, {ID: "book2-1", Weight: 50}},
	} {
		got, err := db.RecommendForBasket(ctx, basket, 3)
		must(t, err)
		wantAll(t, got, prefix)
		if holds(got, prefix+"-1") {
			t.Errorf("the basket's own item is among %v", got)
		}
	}
	var unknown []string
	got, err := db.RecommendForBasket(ctx, []BasketItem{{ID: "book3-0"}, {ID: "nothing"}}, 3, ReportUnknown(&unknown))
	must(t, err)
	wantAll(t, got, "book3")
	if !slices.Equal(unknown, []string{"nothing"}) {
		t.Errorf("%q are reported as unknown", unknown)
	}
	wantError(t, errorOf(db.RecommendForBasket(ctx, []BasketItem{{ID: "nothing"}}, 3)), ErrUnknownNode)
	wantError(t, errorOf(db.RecommendForBasket(ctx, nil, 3)), ErrInvalid)
	for _, weight := range []float64{-1, math.NaN(), math.Inf(1)} {
		wantError(t, errorOf(db.RecommendForBasket(ctx, []BasketItem{{ID: "book3-0", Weight: weight}}, 3)), ErrInvalid)
	}
	if metricsOf(t, db).Commits != commits {
		t.Error("a basket was written")
	}
}

func TestAColdStartGetsWhatIsPopularLatelyOnRequest(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), bookshop(t)
	var events []TypedEdge
	for i := range 20 {
		events = append(events, event(fmt.Sprint("user0-", i), "buys", "book-old", i), event(fmt.Sprint("user1-", i/2), "buys", "book-new", 999))
	}
	record(t, db, events...)
	must(t, db.Update(ctx, func(tx *Tx) error { return tx.AddNode("idle") }))
	ids := []string{"unknown", "user2-0", "idle"}
	_, err := db.RecommendForEach(ctx, ids, 1)
	wantError(t, err, ErrUnknownNode)
	wantError(t, err, ErrNoSignal)

	var marked []int
	got, err := db.RecommendForEach(ctx, ids, 1, OrPopular(func(i int) { marked = append(marked, i) }))
	must(t, err)
	if !slices.Equal(marked, []int{0, 2}) {
		t.Errorf("%v are marked", marked)
	}
	for i, prefix := range []string{"book-new", "book2", "book-new"} {
		wantAll(t, got[i], prefix)
	}
	must(t, db.Update(ctx, func(tx *Tx) error { return tx.RemoveNode("book-new") }))
	left, err := db.RecommendForBasket(ctx, nil, 100, OrPopular(nil))
	must(t, err)
	if len(left) != 49 {
		t.Errorf("after a removal %d books are popular", len(left))
	}
}

func TestAColdStartIsAnsweredWithoutTrainingOnItsType(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), bookshop(t)
	var bought, viewed []TypedEdge
	for i := range 20 {
		bought = append(bought, event(fmt.Sprint("user0-", i), "buys", "book-hit", 980+i))
		viewed = append(viewed, event(fmt.Sprint("user1-", i), "views", fmt.Sprint("book1-", i/15), 999))
	}
	record(t, db, bought...)
	got := recommended(t, db, "unknown", 3, OrPopular(nil), Untrained())
	wantAll(t, got, "book")
	if len(got) != 3 || got[0].ID != "book-hit" {
		t.Errorf("without training there are %v", got)
	}
	must(t, db.PrepareRecommender(ctx))
	record(t, db, viewed...)
	got = recommended(t, db, "unknown", 3, OrPopular(nil), OfType("views"))
	if len(got) != 3 || got[0].ID != "book1-0" || got[1].ID != "book1-1" {
		t.Errorf("a type that is newer than the recommender has %v", got)
	}
}

func TestWhatNothingHasIsReported(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), bookshop(t)
	wantError(t, errorOf(db.Recommend(ctx, "user0-0", 3, OfType("byus"))), ErrNoMatch)
	for _, filter := range []ReadOption{OfKind("boko"), WithLabel("none")} {
		wantError(t, errorOf(db.Recommend(ctx, "user0-0", 3, filter, CheckFilters())), ErrNoMatch)
		wantError(t, errorOf(db.Similar(ctx, "user0-0", 3, filter, CheckFilters())), ErrNoMatch)
		wantError(t, errorOf(db.Recommend(ctx, "user0-0", 3, filter)), ErrNoMatch)
	}
	if got := recommended(t, db, "user0-0", 3, OfKind("book"), MinScore(1e9), CheckFilters()); len(got) != 0 {
		t.Errorf("got %v", got)
	}
}

func TestANodeWithOnlyFeaturesIsRecommendedUnderBlend(t *testing.T) {
	t.Parallel()
	db := trainedBlend(t, "", wordsOf)
	must(t, db.PrepareRecommender(t.Context()))
	setFeatures(t, db, "fresh", wordsOf, 1001)
	var reached [4]int
	for node := range uint32(80) {
		if holds(recommended(t, db, name(node), 20), "fresh") {
			reached[node%4]++
		}
	}
	if reached[1] < 5 || reached[0]+reached[2]+reached[3] > reached[1]/2 {
		t.Errorf("it reaches %v of 20 nodes in each community, and is like the second", reached)
	}
	for _, r := range recommended(t, db, "fresh", 3) {
		if node, _ := strconv.Atoi(r.ID); node%4 != 1 {
			t.Errorf("it gets %v", r)
		}
	}
}
