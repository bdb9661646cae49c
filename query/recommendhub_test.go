package query

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestALargeHubIsOfferedAndItsExclusionsHold(t *testing.T) {
	t.Parallel()
	const buyers = 17_000
	ctx, db := t.Context(), open(t, "", Options{Refresh: RefreshOnRequest})
	_, err := db.Import(ctx, func(l *Loader) (err error) {
		for u := range buyers {
			user := fmt.Sprint("user", u)
			err = errors.Join(err, l.AddTypedEdge(event(user, "buys", "hub", u%1000)))
			if u == buyers/5 {
				err = errors.Join(err, l.AddTypedEdge(event("hub", "hide", "rival", 0)), l.AddTypedEdge(event("hub", "dislike", "fake", 0)))
			}
		}
		for _, item := range []string{"rival", "fake", "lid", "pan", "hub"} {
			err = errors.Join(err, l.AddTypedEdge(event("regular", "buys", item, 2000)))
		}
		return errors.Join(err, l.AddTypedEdge(event("newcomer", "buys", "pan", 2)))
	}, nil)
	must(t, errors.Join(err, db.Train(ctx, quick)))

	if list := recommended(t, db, "newcomer", 4, Untrained(), OfType("buys")); !holds(list, "hub") {
		t.Errorf("the hub is not among %v", list)
	}
	list, err := db.RecommendForBasket(ctx, []BasketItem{{ID: "hub"}, {ID: "pan"}}, 10, Untrained(), OfType("buys"))
	must(t, err)
	if !holds(list, "lid") || holds(list, "rival") || holds(list, "fake") {
		t.Errorf("a basket with the hub gets %v", list)
	}
	for _, r := range recommended(t, db, "hub", 50, Untrained(), OfType("buys"), InDirection(In)) {
		if strings.HasPrefix(r.ID, "user") || r.ID == "regular" || r.ID == "rival" {
			t.Errorf("the hub gets %v", r)
		}
	}
}
