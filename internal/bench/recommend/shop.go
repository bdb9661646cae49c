package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// alsoBought compares the lists for one item with those of cosine co-occurrence. The item is a user's last.
func alsoBought(train, test []query.TypedEdge) {
	db, seen := load("", train), adjacency{}
	defer db.Close()
	last, wanted := map[string]query.TypedEdge{}, map[string]map[string]bool{}
	for _, e := range train {
		seen[e.Source], seen[e.Target] = append(seen[e.Source], e.Target), append(seen[e.Target], e.Source)
		if !e.Time.Before(last[e.Source].Time) {
			last[e.Source], wanted[e.Source] = e, map[string]bool{}
		}
	}
	var items []string
	for _, e := range train {
		items = append(items, e.Target)
	}
	items = slices.Compact(slices.Sorted(slices.Values(items)))
	slices.SortStableFunc(items, func(a, b string) int { return len(seen[b]) - len(seen[a]) })
	for _, e := range test {
		if wanted[e.Source] != nil {
			wanted[e.Source][e.Target] = true
		}
	}
	report := func(name string, list func(item string) []string) {
		listed := map[string]int{}
		for _, item := range items[:min(len(items), 500)] {
			ids := list(item)
			for _, id := range ids[:min(len(ids), 10)] {
				listed[id]++
			}
		}
		var score average
		for _, user := range someSources(train) {
			if len(wanted[user]) > 0 {
				score.add(list(last[user].Target), wanted[user])
			}
		}
		fmt.Printf("%s: %v; the commonest item is in %d of 500 lists of ten\n", name, score, slices.Max(slices.Collect(maps.Values(listed))))
	}
	report("cosine", func(item string) []string {
		counts, _ := seen.walk([]string{item})
		return seen.best(counts, 0.5)
	})
	for _, novelty := range []float64{0, 0.5, 1} {
		report(fmt.Sprint("novelty ", novelty), func(item string) []string {
			return idsOf(must(db.RecommendForBasket(ctx, []query.BasketItem{{ID: item}}, k, append(filters(train), query.Novelty(novelty))...)))
		})
	}
}

// burst has 300 users take a new item within a minute, and reports where it shows without a refresh.
func burst(train []query.TypedEdge) {
	const item, takers = "item:new", 300
	db, users := load("", train), someSources(train)
	defer db.Close()
	check(db.PrepareRecommender(ctx))
	start := slices.MaxFunc(train, func(a, b query.TypedEdge) int { return a.Time.Compare(b.Time) }).Time
	for i, user := range users[:takers] {
		check(db.Update(ctx, func(tx *query.Tx) error {
			check(tx.SetKind(item, "item"))
			return tx.SetTypedEdge(query.TypedEdge{Source: user, Target: item, Weight: 1, Time: start.Add(time.Duration(i) * time.Minute / takers)})
		}))
	}
	reached, options := 0, filters(train)
	for _, user := range users[takers:] {
		if slices.Contains(idsOf(must(db.Recommend(ctx, user, k, options...))), item) {
			reached++
		}
	}
	fmt.Printf("trending: %v\na stranger: %v\nin %d of %d other users' lists\n", must(db.Trending(ctx, 3, options...)),
		idsOf(must(db.Recommend(ctx, "stranger", 3, append(options, query.OrPopular(nil))...))), reached, len(users)-takers)
}
