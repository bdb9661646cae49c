package query

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// A catalogue is a shop whose items have properties. Low numbers sell best, and the last fifth has never sold.
type catalogue struct {
	*DB
	items      []string
	properties map[string]Properties
	bought     map[string][]string // by user
}

func newCatalogue(t testing.TB, dir string, users, items int) *catalogue {
	c := &catalogue{DB: open(t, dir, Options{Refresh: RefreshOnRequest, NoSync: true}), properties: map[string]Properties{}, bought: map[string][]string{}}
	random := rand.New(rand.NewPCG(3, 4))
	must(t, errorOf(c.Import(t.Context(), func(l *Loader) (err error) {
		for i := range items {
			id := fmt.Sprint("item", i)
			p := Properties{"price": int64(random.IntN(100)), "tags": []any{name(uint32(i % 97)), fmt.Sprint("t", random.IntN(items))}}
			if i%9 > 0 {
				p["brand"] = int64(random.IntN(items / 12))
			}
			c.items, c.properties[id] = append(c.items, id), p
			err = errors.Join(err, l.SetKind(id, "item"))
			for name, value := range p {
				err = errors.Join(err, l.SetProperty(id, name, value))
			}
		}
		for u := range users {
			user := fmt.Sprint("user", u)
			err = errors.Join(err, l.SetKind(user, "user"))
			for range 12 {
				item := c.items[4*int(math.Pow(random.Float64(), 2)*float64(items/5))+u%4]
				c.bought[user] = append(c.bought[user], item)
				err = errors.Join(err, l.AddTypedEdge(event(user, "buys", item, random.IntN(1000))))
			}
		}
		return errors.Join(err, l.AddTypedEdge(event("user0", "hide", "item4", 0)), l.AddTypedEdge(event("user0", "dislike", "item8", 0)))
	}, nil)))
	must(t, c.Train(t.Context(), quick))
	must(t, c.PrepareRecommender(t.Context()))
	return c
}

func idsOfResults[T result](results []T) (ids []string) {
	for _, r := range results {
		ids = append(ids, r.node())
	}
	return ids
}

func TestPagesAreFullAndMakeUpOneListUnderAnyRules(t *testing.T) {
	t.Parallel()
	ctx, c, random := t.Context(), newCatalogue(t, "", 200, 500), rand.New(rand.NewPCG(5, 6))
	sold := map[string]bool{}
	for _, items := range c.bought {
		for _, item := range items {
			sold[item] = true
		}
	}
	for trial := range 100 {
		some := func(n int) (ids []string) {
			for _, i := range random.Perm(len(c.items))[:n] {
				ids = append(ids, c.items[i])
			}
			return ids
		}
		options, passes, most := []ReadOption{OfKind("item"), OfType("buys")}, slices.Clone(c.items), map[string]int{}
		drop := func(ids ...string) {
			passes = slices.DeleteFunc(passes, func(id string) bool { return slices.Contains(ids, id) })
		}
		keep := func(wanted func(id string) bool) {
			passes = slices.DeleteFunc(passes, func(id string) bool { return !wanted(id) })
		}
		if limit := int64(random.IntN(200)); limit < 100 {
			options = append(options, WhereProperties(func(_ Node, p Properties) bool { return p["price"].(int64) <= limit }))
			keep(func(id string) bool { return c.properties[id]["price"].(int64) <= limit })
		}
		if ids := some(30); random.IntN(2) == 0 {
			options = append(options, Without(ids...))
			drop(ids...)
		}
		if weight := random.NormFloat64() / 10; random.IntN(2) == 0 {
			options = append(options, Boost(func(_ Node, p Properties) float64 { return weight * float64(p["price"].(int64)/20*20) }, some(3)...))
		}
		for _, property := range []string{"brand", "tags"} {
			if random.IntN(3) == 0 {
				most[property] = 1 + random.IntN(4)
				options = append(options, Vary(property, most[property]))
			}
		}
		among := some(150)
		given := random.IntN(4) == 0
		if given {
			options = append(options, Among(among...))
			keep(func(id string) bool { return slices.Contains(among, id) })
		}
		if trial%5 != 4 && random.IntN(2) == 0 {
			options = append(options, Novelty(random.Float64()))
		}
		var own []string
		var list func(k int, options ...ReadOption) ([]Recommendation, error)
		switch user := fmt.Sprint("user", random.IntN(2)); trial % 5 {
		case 0, 1:
			list = func(k int, options ...ReadOption) ([]Recommendation, error) {
				return c.Recommend(ctx, user, k, options...)
			}
			if trial%5 == 0 {
				own = c.bought[user]
			} else {
				options = append(options, Known())
			}
			if user == "user0" {
				drop("item4", "item8")
			}
		case 2:
			own = c.bought["user5"][:1]
			list = func(k int, options ...ReadOption) ([]Recommendation, error) {
				return c.RecommendForBasket(ctx, []BasketItem{{ID: own[0]}, {ID: "gone"}}, k, options...)
			}
			if own[0] == "item4" || own[0] == "item8" {
				t.Fatal("the basket's item has a hide")
			}
		case 3:
			list = func(k int, options ...ReadOption) ([]Recommendation, error) {
				return c.Recommend(ctx, "stranger", k, append(options, OrPopular(nil))...)
			}
		case 4:
			keep(func(id string) bool { return sold[id] || given })
			list = func(k int, options ...ReadOption) (results []Recommendation, err error) {
				hits, err := c.Trending(ctx, k, options...)
				for _, hit := range hits {
					results = append(results, Recommendation{Hit: hit})
				}
				return results, err
			}
		}
		if !given {
			drop(own...)
		}
		whole, err := list(1000, options...)
		must(t, err)
		var pages []Recommendation
		for k, got := 0, 0; got == k; {
			k = 1 + random.IntN(2*len(pages)+30)
			page, err := list(k, append(slices.Clip(options), Offset(len(pages)))...)
			must(t, err)
			pages, got = append(pages, page...), len(page)
		}
		if !slices.EqualFunc(pages, whole, func(a, b Recommendation) bool { return a.Hit == b.Hit }) {
			t.Fatalf("trial %d: the pages are %v, and the list is %v", trial, pages, whole)
		}
		taken := map[[2]any]int{}
		each := func(id string, visit func(key [2]any, most int)) {
			for property, n := range most {
				values, isList := c.properties[id][property].([]any)
				if !isList && c.properties[id][property] != nil {
					values = []any{c.properties[id][property]}
				}
				for _, value := range values {
					visit([2]any{property, value}, n)
				}
			}
		}
		for i, r := range whole {
			if !slices.Contains(passes, r.ID) || i > 0 && r.Score > whole[i-1].Score {
				t.Fatalf("trial %d: %v is repeated, out of order or not allowed", trial, r)
			}
			drop(r.ID)
			each(r.ID, func(key [2]any, most int) {
				taken[key]++
				if taken[key] > most {
					t.Fatalf("trial %d: more than %d have %v", trial, most, key)
				}
			})
		}
		for _, id := range passes {
			full := false
			each(id, func(key [2]any, most int) { full = full || taken[key] == most })
			if !full {
				t.Fatalf("trial %d: the list ends after %d, without %s", trial, len(whole), id)
			}
		}
	}
}

func TestGivenCandidatesAllComeBack(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), newCatalogue(t, "", 100, 200)
	own := slices.MaxFunc(c.bought["user0"], strings.Compare)
	given := []string{"zz", "item199", "item4", own, "item1", "aa", "item8", "item1"}
	var unknown []string
	got := recommended(t, c.DB, "user0", 10, Among(given...), ReportUnknown(&unknown))
	ids := idsOfResults(got)
	if len(ids) != 5 || !slices.Equal(ids[3:], []string{"zz", "aa"}) || !slices.Equal(unknown, ids[3:]) || !holds(got, own) || !holds(got, "item199") {
		t.Fatalf("got %v, and %q as unknown", got, unknown)
	}
	scores, err := c.LinkScores(ctx, [][2]string{{"user0", "item1"}, {"user0", "zz"}})
	wantError(t, err, ErrUnknownNode)
	if !slices.Equal(scores, []float64{got[slices.Index(ids, "item1")].Score, -1000}) {
		t.Errorf("the scores are %v, and the list is %v", scores, got)
	}
	if ids := idsOfResults(recommended(t, c.DB, "stranger", 10, Among("zz", "item199", "item0"))); !slices.Equal(ids, []string{"item0", "item199", "zz"}) {
		t.Errorf("a stranger gets %q", ids)
	}
	if got := recommended(t, c.DB, "user0", 10, Among()); len(got) != 0 {
		t.Errorf("no candidates give %v", got)
	}
}

func TestABoostAddsToTheScoreOfAnyNodeThatItNames(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), newCatalogue(t, "", 200, 500)
	lift := func(by float64) ReadOption {
		return Boost(func(n Node, _ Properties) float64 {
			return map[string]float64{"item499": by}[n.ID]
		}, "item499")
	}
	scores, err := c.LinkScores(ctx, [][2]string{{"user1", "item499"}})
	must(t, err)
	var properties map[string]Properties
	got := recommended(t, c.DB, "user1", 1, lift(30), lift(20), WithProperties(&properties), WhereProperties(func(_ Node, p Properties) bool {
		defer clear(p) // which must not reach the cache
		return len(p) > 0
	}))
	if got[0].ID != "item499" || math.Abs(got[0].Score-scores[0]-50) > 1e-4 || len(properties["item499"]) == 0 {
		t.Errorf("got %v with %v, and %v without the boost", got, properties, scores)
	}
	if got := recommended(t, c.DB, "stranger", 1, lift(50), OrPopular(nil)); got[0].ID != "item499" {
		t.Errorf("a stranger gets %v", got)
	}
	must(t, c.Update(ctx, func(tx *Tx) error { return tx.SetProperty("item499", "price", -1) }))
	if got := recommended(t, c.DB, "user1", 5, WhereProperties(func(_ Node, p Properties) bool { return p.Has("price", -1) })); len(got) != 1 {
		t.Errorf("after a change of price, got %v", got)
	}
	for _, bad := range []ReadOption{lift(math.NaN()), Vary("brand", 0), Vary("", 1), Novelty(1.5), Novelty(math.NaN()), Window(time.Hour)} {
		wantError(t, errorOf(c.Recommend(ctx, "user1", 5, bad)), ErrBadSetting)
	}
	for _, bad := range []ReadOption{Window(0), Novelty(1), Known(), Untrained(), OfType("hide")} {
		wantError(t, errorOf(c.Trending(ctx, 5, bad)), ErrBadSetting)
	}
}

func TestNoveltyMakesAlsoBoughtAboutTheItem(t *testing.T) {
	t.Parallel()
	c := newCatalogue(t, "", 400, 200)
	distinct := func(options ...ReadOption) int {
		listed := map[string]bool{}
		for _, item := range c.items[:60] {
			got, err := c.RecommendForBasket(t.Context(), []BasketItem{{ID: item}}, 5, options...)
			must(t, err)
			for _, r := range got {
				listed[r.ID] = true
			}
		}
		return len(listed)
	}
	if none, usual, most := distinct(Novelty(0)), distinct(), distinct(Novelty(1)); none >= usual || usual >= most {
		t.Errorf("the lists hold %d, %d and %d items as the novelty grows", none, usual, most)
	}
}

func TestABurstShowsAtOnceAndAfterAReopening(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	c := newCatalogue(t, dir, 400, 200)
	var burst []TypedEdge // by new users, so that no path leads to the item
	for u := range 100 {
		burst = append(burst, event(fmt.Sprint("user-new", u), "buys", "item-hit", 1002))
	}
	record(t, c.DB, burst...)
	check := func(db *DB) {
		t.Helper()
		hits, err := db.Trending(ctx, 3)
		must(t, err)
		lately, err := db.Trending(ctx, 3, Window(time.Hour), OfKind("item"))
		must(t, err)
		reached := 0
		for u := 100; u < 200; u++ {
			if holds(recommended(t, db, fmt.Sprint("user", u), 20), "item-hit") {
				reached++
			}
		}
		stranger := recommended(t, db, "stranger", 1, OrPopular(nil))
		if hits[0].ID != "item-hit" || !slices.Equal(lately, []Hit{{"item-hit", 100}}) || stranger[0].ID != "item-hit" || reached < 25 {
			t.Errorf("%v trend, and %v in the last hour; a stranger gets %v; %d of 100 others get it", hits, lately, stranger, reached)
		}
	}
	check(c.DB)
	must(t, c.Close())
	db := open(t, dir, Options{Refresh: RefreshOnRequest})
	check(db)
	must(t, db.Update(ctx, func(tx *Tx) error { return errors.Join(tx.RemoveNode("item-hit"), tx.AddNode("reuses its number")) }))
	if hits, err := db.Trending(ctx, 3, Window(time.Hour)); err != nil || len(hits) > 0 {
		t.Errorf("after its removal, got %v and %v", hits, err)
	}
}

func TestTrendingNeedsNoModelAndFollowsImportsAndDrops(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, "", Options{})
	wantError(t, errorOf(db.Trending(ctx, 1)), ErrNoGraph)
	want := func(hits ...Hit) {
		t.Helper()
		if got, err := db.Trending(ctx, 2); err != nil || !slices.Equal(got, hits) {
			t.Errorf("got %v and %v, want %v", got, err, hits)
		}
	}
	setEdges(t, db, Edge{"c", "b", 5}, Edge{"c", "a", 1})
	want(Hit{"c", 2}, Hit{"a", 1})
	wantError(t, errorOf(db.Trending(ctx, 1, Window(time.Hour))), ErrBadSetting)
	must(t, errorOf(db.Import(ctx, func(l *Loader) (err error) {
		for i := range uint32(300) {
			err = errors.Join(err, l.AddEdge("b", name(i), 1))
		}
		return err
	}, nil)))
	want(Hit{"b", 301}, Hit{"c", 2})
	must(t, db.DropGraph(ctx, DefaultGraph))
	setEdges(t, db, Edge{"y", "x", 1})
	want(Hit{"x", 1}, Hit{"y", 1})
	if models := statsOf(t, db).Models; len(models) > 0 {
		t.Errorf("%v were trained", models)
	}
}

func TestABatchYieldsEachListAndGoesOnAfterAnUnknownNode(t *testing.T) {
	t.Parallel()
	db, ids := bookshop(t), []string{"user0-0", "nobody", "user1-0", "user2-0"}
	var seen []string
	for list, err := range db.Recommendations(t.Context(), slices.Values(ids), 3) {
		want, wantErr := db.Recommend(t.Context(), list.ID, 3)
		if !slices.Equal(idsOfResults(list.Results), idsOfResults(want)) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Errorf("got %v and %v", list, err)
		}
		seen = append(seen, list.ID)
		if len(seen) == 3 {
			break
		}
	}
	var marked []int
	for _, err := range db.Recommendations(t.Context(), slices.Values(ids), 3, OrPopular(func(i int) { marked = append(marked, i) })) {
		must(t, err)
	}
	if !slices.Equal(seen, ids[:3]) || !slices.Equal(marked, []int{1}) {
		t.Errorf("the lists are for %q, and %v are marked", seen, marked)
	}
}

func TestAWriteDuringAListDropsNoNodeFromIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, during, rises string
		k                   int
		list                func(*DB, int, ...ReadOption) []string
	}{
		{"trending", "book0", "book49", 50, func(db *DB, k int, options ...ReadOption) []string {
			hits, err := db.Trending(t.Context(), k, options...)
			must(t, err)
			return idsOfResults(hits)
		}},
		{"cold start", "book49", "book-unsold", 51, func(db *DB, k int, options ...ReadOption) []string {
			return idsOfResults(recommended(t, db, "stranger", k, append(options, OrPopular(nil), Untrained())...))
		}},
	} {
		db := open(t, "", Options{Refresh: RefreshOnRequest})
		for i := range uint32(50) {
			record(t, db, event("user0", "buys", "book"+name(i), 0))
		}
		must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.SetKind("book-unsold", "book") }))
		must(t, db.Train(t.Context(), quick))
		got := c.list(db, c.k, OfKind("book"), Where(func(node Node) bool {
			if node.ID == c.during {
				record(t, db, event("user1", "buys", c.rises, 0), event("user2", "buys", c.rises, 0))
			}
			return true
		}))
		if len(got) != c.k || !slices.Contains(got, c.rises) {
			t.Errorf("%s: %s rose during the call, which gave %d results: %q", c.name, c.rises, len(got), got)
		}
	}
}

func TestAColdStartGetsNoneOfItsOwnKindUnlessThatKindLinksToItself(t *testing.T) {
	t.Parallel()
	ctx, db, random := t.Context(), open(t, "", Options{Refresh: RefreshOnRequest}), rand.New(rand.NewPCG(1, 2))
	var events []TypedEdge
	for u := range uint32(20) { // each user has more edges than any book
		for _, i := range random.Perm(100)[:20] {
			events = append(events, TypedEdge{Source: "user" + name(u), Target: fmt.Sprint("book", i), Type: "buys", Weight: 1})
		}
		events = append(events, TypedEdge{Source: "user" + name(u), Target: "user" + name((u+1)%20), Type: "knows", Weight: 1})
	}
	record(t, db, events...)
	must(t, db.Train(ctx, quick))
	must(t, db.PrepareRecommender(ctx))
	must(t, db.Update(ctx, func(tx *Tx) error { return errors.Join(tx.SetKind("user-new", "user"), tx.SetKind("book-new", "book")) }))
	wantAll(t, recommended(t, db, "user-new", 200, OrPopular(nil)), "book")
	wantAll(t, recommended(t, db, "book-new", 200, OrPopular(nil)), "user")
	wantAll(t, recommended(t, db, "user-new", 5, OrPopular(nil), OfType("knows")), "user")
	wantAll(t, recommended(t, db, "user-new", 5, OrPopular(nil), OfKind("user")), "user")
	also, err := db.RecommendForBasket(ctx, []BasketItem{{ID: "book-new"}}, 5, OrPopular(nil))
	must(t, err)
	wantAll(t, also, "book")
}

func TestEachUnknownIDIsReportedOnce(t *testing.T) {
	t.Parallel()
	var unknown []string
	session := []BasketItem{{ID: "x"}, {ID: "book0-1"}, {ID: "y"}, {ID: "x"}}
	must(t, errorOf(bookshop(t).RecommendForBasket(t.Context(), session, 3, Untrained(), Among("z", "x"), ReportUnknown(&unknown))))
	if !slices.Equal(unknown, []string{"x", "y", "z"}) {
		t.Errorf("%q are reported", unknown)
	}
}

// BenchmarkShopLists reports the time of each sort of list as a multiple of a plain recommendation's.
func BenchmarkShopLists(b *testing.B) {
	for _, users := range []int{2000, 30_000} {
		b.Run(fmt.Sprint(users, "users"), func(b *testing.B) {
			ctx, c := b.Context(), newCatalogue(b, b.TempDir(), users, users/2)
			item := OfKind("item")
			rules := []ReadOption{
				item, Vary("brand", 1), Without(c.items[:10]...),
				Boost(func(_ Node, p Properties) float64 { return float64(p["price"].(int64)) / 100 }),
				WhereProperties(func(_ Node, p Properties) bool { return p["price"].(int64) < 90 }),
			}
			calls := map[string]func(user string, i int) error{
				"plain": func(user string, _ int) error { return errorOf(c.Recommend(ctx, user, 20, item)) },
				"among": func(user string, i int) error {
					return errorOf(c.Recommend(ctx, user, 100, Among(c.items[i:i+100]...)))
				},
				"rules":    func(user string, _ int) error { return errorOf(c.Recommend(ctx, user, 20, rules...)) },
				"novelty":  func(user string, _ int) error { return errorOf(c.Recommend(ctx, user, 20, item, Novelty(0.5))) },
				"trending": func(string, int) error { return errorOf(c.Trending(ctx, 20, item)) },
				"window":   func(string, int) error { return errorOf(c.Trending(ctx, 20, item, Window(24*time.Hour))) },
			}
			least := map[string][]time.Duration{} // by user
			for b.Loop() {
				for name, call := range calls {
					least[name] = slices.Repeat([]time.Duration{time.Hour}, 100)
					for i := range 400 {
						start := time.Now()
						must(b, call(fmt.Sprint("user", i%100), i%100))
						least[name][i%100] = min(least[name][i%100], time.Since(start))
					}
				}
			}
			median := func(name string) float64 { return float64(slices.Sorted(slices.Values(least[name]))[50]) }
			for name := range calls {
				b.ReportMetric(median(name)/median("plain"), name+"/plain")
			}
			b.ReportMetric(median("plain")/1e3, "plain-µs")
		})
	}
}
