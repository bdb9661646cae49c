package query

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// twoSidedShop has 20 users, who each have more edges than any of its 100 books. Each book has one of 3 brands.
// "book:unsold" has no edge.
func twoSidedShop(t *testing.T, directed bool) *DB {
	t.Helper()
	db, random := open(t, "", Options{Refresh: RefreshOnRequest}), rand.New(rand.NewPCG(1, 2))
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for i := range 100 {
			book := fmt.Sprint("book:", i)
			err = errors.Join(err, join(tx, book, "made by", fmt.Sprint("brand:", i%3), directed), tx.SetProperty(book, "brand", i%3))
		}
		for u := range 20 {
			for _, i := range random.Perm(100)[:20] {
				err = errors.Join(err, join(tx, fmt.Sprint("user:", u), "buys", fmt.Sprint("book:", i), directed))
			}
		}
		return errors.Join(err, tx.SetKind("book:unsold", "book"))
	}))
	must(t, db.Train(t.Context(), quick))
	must(t, db.PrepareRecommender(t.Context()))
	return db
}

// join adds an edge, and gives its ends the kinds that their ids start with.
func join(tx *Tx, source, edgeType, target string, directed bool) error {
	kind := func(id string) string { return id[:strings.Index(id, ":")] }
	return errors.Join(tx.SetKind(source, kind(source)), tx.SetKind(target, kind(target)),
		tx.SetTypedEdge(TypedEdge{Source: source, Target: target, Type: edgeType, Directed: directed, Weight: 1}))
}

func TestAListHoldsTheKindsThatItsAskerLinksTo(t *testing.T) {
	t.Parallel()
	for _, directed := range []bool{false, true} {
		ctx, db := t.Context(), twoSidedShop(t, directed)
		must(t, db.Update(ctx, func(tx *Tx) error {
			return errors.Join(join(tx, "visitor:1", "buys", "book:1", directed),
				tx.SetTypedEdge(TypedEdge{Source: "user:kindless", Target: "book:2", Type: "buys", Directed: directed, Weight: 1}))
		}))
		inStock := WhereProperties(func(_ Node, p Properties) bool { return p["sold out"] != true })
		for _, ranking := range []ReadOption{Explain(0), Untrained()} {
			for _, rule := range []ReadOption{Offset(0), Vary("brand", 1), inStock} {
				options := []ReadOption{OfType("buys"), OrPopular(nil), ranking, rule}
				lists, err := db.RecommendForEach(ctx, []string{"user:1", "visitor:1", "user:kindless", "user:unknown"}, 200, options...)
				must(t, err)
				for _, item := range []string{"book:1", "book:unsold", "book:unknown"} {
					also, err := db.RecommendForBasket(ctx, []BasketItem{{ID: item}}, 200, append(options, Without("book:unsold"))...)
					must(t, err)
					wantAll(t, also, "book")
				}
				for _, list := range lists {
					wantAll(t, list, "book")
					if !holds(list, "book:unsold") {
						t.Errorf("%v ends before the book without edges", list)
					}
				}
			}
		}
		wantAll(t, recommended(t, db, "book:1", 200, OfType("made by")), "brand")
		wantAll(t, recommended(t, db, "user:1", 5, OfKind("user")), "user")
		wantAll(t, recommended(t, db, "user:1", 5, Among("brand:1")), "brand")
	}
}

func TestAKindThatIsNewerThanTheRecommenderIsOffered(t *testing.T) {
	t.Parallel()
	for _, directed := range []bool{false, true} {
		db := twoSidedShop(t, directed)
		must(t, db.Update(t.Context(), func(tx *Tx) error { return join(tx, "user:2", "buys", "film:1", directed) }))
		for _, user := range []string{"user:1", "user:unknown"} {
			if got := recommended(t, db, user, 200, OrPopular(nil)); !holds(got, "film:1") {
				t.Errorf("%s gets %v", user, got)
			}
		}
	}
}

func TestAPopularListOfBothUsersAndItemsIsRefused(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), twoSidedShop(t, false)
	lists := func(db *DB, options ...ReadOption) error {
		_, trending := db.Trending(ctx, 3, options...)
		options = append(options, OrPopular(nil))
		_, stranger := db.Recommend(ctx, "stranger", 3, options...)
		_, basket := db.RecommendForBasket(ctx, nil, 3, options...)
		if fmt.Sprint(trending) != fmt.Sprint(stranger) || fmt.Sprint(trending) != fmt.Sprint(basket) {
			t.Errorf("the errors differ: %v, %v and %v", trending, stranger, basket)
		}
		return trending
	}
	wantError(t, lists(db), ErrBadSetting)
	wantError(t, lists(db, Where(func(Node) bool { return true })), ErrBadSetting)
	for _, choice := range []ReadOption{OfKind("book"), OfKind("book", "user"), Among("book:1"), Where(func(n Node) bool { return n.Kind == "book" })} {
		must(t, lists(db, choice))
	}
	must(t, lists(twoSidedShop(t, true)))
}

func TestNewcomersWithoutAKindDoNotDecideTheKindsOfAList(t *testing.T) {
	t.Parallel()
	for _, directed := range []bool{false, true} {
		ctx, db := t.Context(), twoSidedShop(t, directed)
		must(t, db.Update(ctx, func(tx *Tx) (err error) {
			for _, pair := range [][2]string{{"visitor-1", "book:1"}, {"visitor-2", "book-new"}, {"user:2", "book-newer"}} {
				err = errors.Join(err, tx.SetTypedEdge(TypedEdge{Source: pair[0], Target: pair[1], Type: "buys", Directed: directed, Weight: 1}))
			}
			return err
		}))
		for range 2 {
			for _, user := range []string{"user:1", "user:unknown"} {
				if got := recommended(t, db, user, 200, OrPopular(nil)); holds(got, "visitor-1") || !holds(got, "book-newer") {
					t.Errorf("%s gets %v", user, got)
				}
			}
			if got, err := db.Recommend(ctx, "stranger", 50, OrPopular(nil)); directed {
				wantAll(t, got, "book")
			} else {
				wantError(t, err, ErrBadSetting)
			}
			must(t, db.Refresh(ctx))
		}
	}
}

func TestKindsMayChangeAfterTheTraining(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), twoSidedShop(t, true)
	for _, kinds := range [][2]string{{"person", "product"}, {"", ""}, {"user", "book"}} {
		must(t, db.Update(ctx, func(tx *Tx) (err error) {
			for i := range 100 {
				err = errors.Join(err, tx.SetKind(fmt.Sprint("user:", i%20), kinds[0]), tx.SetKind(fmt.Sprint("book:", i), kinds[1]))
			}
			return err
		}))
		for _, user := range []string{"user:1", "stranger"} {
			if got := recommended(t, db, user, 50, OrPopular(nil)); len(got) < 50 {
				t.Errorf("with the kinds %q, %s gets %v", kinds, user, got)
			}
		}
		if kinds[0] != "" {
			wantAll(t, recommended(t, db, "user:1", 200), "book")
		}
		must(t, db.Update(ctx, func(tx *Tx) error {
			return tx.AddWeight(TypedEdge{Source: "user:3", Target: "book:3", Type: "buys", Weight: 1})
		}))
		must(t, db.Refresh(ctx))
	}
}

func TestABurstOnAnItemWithoutAKindReachesOtherUsers(t *testing.T) {
	t.Parallel()
	for _, item := range []string{"item:hit", "hit"} {
		c := newCatalogue(t, "", 400, 200)
		must(t, c.Update(t.Context(), func(tx *Tx) (err error) {
			for u := range 100 {
				err = errors.Join(err, tx.SetTypedEdge(event(fmt.Sprint("visitor", u), "buys", item, 1002)))
			}
			return err
		}))
		reached := 0
		for u := range 100 {
			if holds(recommended(t, c.DB, fmt.Sprint("user", u), 20), item) {
				reached++
			}
		}
		if reached < 25 {
			t.Errorf("%d of 100 users get %s", reached, item)
		}
	}
}

func TestANodeWithoutEdgesIsAskedForATypeThatItsKindHas(t *testing.T) {
	t.Parallel()
	for _, directed := range []bool{false, true} {
		ctx, db := t.Context(), twoSidedShop(t, directed)
		must(t, db.Update(ctx, func(tx *Tx) (err error) {
			for i := range 500 { // more than the purchases
				err = errors.Join(err, join(tx, fmt.Sprint("shop:", i/10), "is in", fmt.Sprint("town:", i%10), directed))
			}
			return errors.Join(err, tx.SetKind("zoe", "user"))
		}))
		must(t, db.Refresh(ctx))
		for id, want := range map[string]string{"zoe": "book", "user:unknown": "book", "shop:unknown": "town"} {
			wantAll(t, recommended(t, db, id, 5, OrPopular(nil)), want)
		}
		also, err := db.RecommendForBasket(ctx, []BasketItem{{ID: "book:unsold"}}, 5, OrPopular(nil))
		must(t, err)
		wantAll(t, also, "book")
	}
}

func TestAVisitorTakesItsSideFromEdgesOfAnotherType(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), twoSidedShop(t, false)
	must(t, db.Update(ctx, func(tx *Tx) error { return join(tx, "user:1", "views", "book:1", false) }))
	must(t, db.Refresh(ctx))
	must(t, db.Update(ctx, func(tx *Tx) error { return join(tx, "visitor:1", "views", "book:1", false) }))
	wantAll(t, recommended(t, db, "visitor:1", 200, OfType("buys")), "book")
}

func TestKindsThatMixFreelyNeedNoFilter(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, "", Options{})
	must(t, db.Update(ctx, func(tx *Tx) (err error) {
		for node := range uint32(60) {
			err = errors.Join(err, tx.SetKind(name(node), []string{"person", "band", "club"}[node%3]))
			for step := range uint32(3) {
				err = errors.Join(err, tx.SetEdge(name(node), name((node+step+1)%60), 1))
			}
		}
		return err
	}))
	if found, err := db.Trending(ctx, 5); err != nil || len(found) != 5 {
		t.Errorf("got %v and %v", found, err)
	}
}
