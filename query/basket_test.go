package query

import (
	"slices"
	"strconv"
	"testing"
	"time"
)

func TestTheLaterItemsOfASessionCountMoreInAGraphWithoutTimes(t *testing.T) {
	t.Parallel()
	db := trainedBlend(t, "", wordsOf) // node u is in community u%4
	for _, last := range []int{1, 2} {
		session := []BasketItem{{ID: strconv.Itoa(3 - last)}, {ID: strconv.Itoa(last)}}
		got, err := db.RecommendForBasket(t.Context(), session, 1, Ordered(), Untrained())
		must(t, err)
		if node, _ := strconv.Atoi(got[0].ID); node%4 != last {
			t.Errorf("%v gets %v", session, got)
		}
	}
}

func TestTheLaterItemsOfASessionCountMore(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), bookshop(t)
	session := []BasketItem{{ID: "book1-1"}, {ID: "book2-1"}}
	for _, prefix := range []string{"book2", "book1"} {
		got, err := db.RecommendForBasket(ctx, session, 1, Ordered(), Untrained())
		must(t, err)
		wantAll(t, got, prefix)

		timed := []BasketItem{{ID: session[1].ID, Time: time.Unix(2, 0)}, {ID: session[0].ID, Time: time.Unix(1, 0)}}
		byTimes, err := db.RecommendForBasket(ctx, timed, 1, Untrained())
		must(t, err)
		if byTimes[0].Hit != got[0].Hit {
			t.Errorf("by times the result is %v, and by order %v", byTimes, got)
		}
		slices.Reverse(session)
	}
	wantError(t, errorOf(db.Recommend(ctx, "book1-1", 1, Ordered())), ErrBadSetting)
	wantError(t, errorOf(db.RecommendForBasket(ctx, []BasketItem{{ID: "book1-1", Type: "unheard of"}}, 1, Untrained())), ErrNoMatch)
}
