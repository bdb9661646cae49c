package query

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// everyList returns the nodes that each way of asking gives for a node, or names as reasons.
func everyList(t *testing.T, db *DB, id string) map[string][]string {
	t.Helper()
	lists := map[string][]string{}
	for way, options := range map[string][]ReadOption{
		"plainly": nil, "as known": {Known()}, "as follows": {OfType("follows"), Known()}, "inward": {OfType("follows"), InDirection(In), Known()},
	} {
		options = append(options, Explain(100), OrPopular(nil))
		basket, err := db.RecommendForBasket(t.Context(), []BasketItem{{ID: id}}, 500, options...)
		must(t, err)
		for _, r := range basket {
			lists["as a basket, "+way] = append(lists["as a basket, "+way], r.ID)
		}
		for _, r := range recommended(t, db, id, 500, options...) {
			lists[way] = slices.Concat(lists[way], []string{r.ID}, r.Shared, r.Related)
		}
	}
	return lists
}

func wantNeverOffered(t *testing.T, db *DB, id string, others ...string) {
	t.Helper()
	lists := everyList(t, db, id)
	if len(lists["plainly"]) < 10 {
		t.Errorf("%s gets only %v", id, lists["plainly"])
	}
	for _, other := range others {
		for way, list := range lists {
			if slices.Contains(list, other) {
				t.Errorf("asked %s, %s is offered %s", way, id, other)
			}
		}
		scores, err := db.LinkScores(t.Context(), [][2]string{{id, other}})
		must(t, err)
		if scores[0] > -100 {
			t.Errorf("%s and %s score %v", id, other, scores[0])
		}
	}
}

func TestNoReasonCrossesAHide(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	for _, friend := range []string{"user1", "user2", "user3", "user4"} {
		record(t, db, event("user0", "follows", friend, 0), event(friend, "follows", "user9", 0))
	}
	record(t, db, event("user1", "hide", "user9", 0), event("user9", "hide", "user2", 0), event("user3", "dislike", "user9", 0))
	got := recommended(t, db, "user0", 1, Explain(10))
	if len(got) != 1 || got[0].ID != "user9" || !slices.Equal(got[0].Shared, []string{"user4"}) {
		t.Errorf("got %+v", got)
	}
}

func TestABasketsDislikeHoldsInEitherDirection(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	setEdges(t, db, ring("n", 6)...)
	writeEdges(t, db, event("n4", "dislike", "n5", 0))
	for _, direction := range []Direction{Out, In} {
		got, err := db.RecommendForBasket(t.Context(), []BasketItem{{ID: "n0"}, {ID: "n2", Type: "dislike"}}, 10, InDirection(direction))
		if err != nil || len(got) == 0 || slices.ContainsFunc(got, func(r Recommendation) bool { return r.ID == "n2" }) {
			t.Errorf("in direction %d the basket gets %v, %v", direction, got, err)
		}
	}
}

func TestNoListCrossesAHide(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), bookshop(t)
	const user = "user1-0"
	suggested := recommended(t, db, user, 1, OfType("follows"))[0].ID
	followed := recommended(t, db, user, 1, OfType("follows"), Known())[0].ID
	popular := recommended(t, db, "unknown", 1, OrPopular(nil))[0].ID
	must(t, db.SetFactor(ctx, "blocks", 0))
	record(t, db, event(user, "blocks", suggested, 0), event(followed, "blocks", user, 0), event("user-idle", "blocks", popular, 0))
	for trainings := range uint64(2) {
		wantNeverOffered(t, db, user, suggested, followed)
		wantNeverOffered(t, db, suggested, user)
		wantNeverOffered(t, db, followed, user)
		wantNeverOffered(t, db, "user-idle", popular)
		wantRecommenderTrainings(t, db, 1+trainings)
		must(t, db.Refresh(ctx))
	}
	wantError(t, errorOf(db.Recommend(ctx, user, 1, OfType("blocks"))), ErrBadSetting)
	wantError(t, errorOf(db.LinkScores(ctx, [][2]string{{user, popular}}, OfType("blocks"))), ErrBadSetting)
	must(t, db.Update(ctx, func(tx *Tx) error { return tx.RemoveTypedEdge(user, suggested, "blocks") }))
	if !holds(recommended(t, db, user, 500, OfType("follows")), suggested) {
		t.Error("a hide outlasts its edge")
	}
}

func TestAHideIsNoEvidence(t *testing.T) {
	t.Parallel()
	var scores [2][]float64
	for i := range scores {
		db, pairs := bookshop(t), [][2]string(nil)
		must(t, db.SetFactor(t.Context(), "blocks", 0))
		var blocks []TypedEdge
		for u := range 20 {
			pairs = append(pairs, [2]string{fmt.Sprint("user0-", u), "book0-1"}, [2]string{fmt.Sprint("user0-", u), "book2-1"})
			blocks = append(blocks, event(fmt.Sprint("user0-", u), "blocks", fmt.Sprint("user2-", u), u))
		}
		record(t, db, blocks[:i*len(blocks)]...)
		var err error
		scores[i], err = db.LinkScores(t.Context(), pairs)
		must(t, err)
	}
	if !reflect.DeepEqual(scores[0], scores[1]) {
		t.Errorf("hides change the scores from %v to %v", scores[0][:4], scores[1][:4])
	}
}

func TestADislikeIsNeverOfferedToItsSource(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), bookshop(t)
	const user = "user1-0"
	book, person := recommended(t, db, user, 1)[0].ID, recommended(t, db, user, 1, OfType("follows"))[0].ID
	bought := recommended(t, db, user, 1, Known())[0].ID
	disliked := []string{book, person, bought}
	for i := range 8 { // more than it has bought
		disliked = append(disliked, fmt.Sprint("book3-", i))
	}
	for _, id := range disliked {
		record(t, db, event(user, "pans", id, 0))
	}
	must(t, db.SetMeaning(ctx, "pans", Dislike))
	for trainings := range uint64(2) {
		wantNeverOffered(t, db, user, disliked...)
		if got, want := recommended(t, db, user, 5), recommended(t, db, user, 5, OfType("buys")); !reflect.DeepEqual(got, want) {
			t.Errorf("by default it gets %v, and for its commonest interest %v", got, want)
		}
		if holds(recommended(t, db, book, 500, OfType("buys"), InDirection(In)), user) {
			t.Error("it is expected to buy what it dislikes")
		}
		if !holds(recommended(t, db, person, 500, OfType("follows")), user) {
			t.Error("a dislike works both ways")
		}
		wantRecommenderTrainings(t, db, 1+trainings)
		must(t, db.Refresh(ctx))
	}
}

func TestTheRecommenderLearnsWhatWillBeDisliked(t *testing.T) {
	t.Parallel()
	// A user likes each item of its group with the same chance. It also dislikes many of those with odd numbers.
	db, random := open(t, "", Options{}), rand.New(rand.NewPCG(1, 0))
	var events []TypedEdge
	for u := range 150 {
		for i := range 40 {
			e := event(fmt.Sprint("user", u), "likes", fmt.Sprintf("item%d-%d", u%3, i), 0)
			if roll := random.Float64(); roll > 0.6 && i%2 == 1 {
				e.Type = "dislike"
			} else if roll > 0.25 {
				continue
			}
			events = append(events, e)
		}
	}
	record(t, db, events...)
	must(t, db.Train(t.Context(), quick))
	risky := 0
	for u := range 50 {
		for _, r := range recommended(t, db, fmt.Sprint("user", u), 4, Explain(100)) {
			risky += int(r.ID[len(r.ID)-1]-'0') % 2
		}
	}
	if risky > 20 {
		t.Errorf("%d of 200 results are items that many dislike", risky)
	}
}
