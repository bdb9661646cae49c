package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/query"
)

// An average accumulates the recall, the NDCG and the reciprocal rank of the first hit, over lists.
type average struct{ recall, ndcg, reciprocal, lists float64 }

func (t *average) add(ranked []string, wanted map[string]bool) {
	var hits, gain, ideal float64
	for place := range k {
		worth := 1 / math.Log2(float64(2+place))
		if place < len(ranked) && wanted[ranked[place]] {
			if hits == 0 {
				t.reciprocal += 1 / float64(1+place)
			}
			hits, gain = hits+1, gain+worth
		}
		if place < len(wanted) {
			ideal += worth
		}
	}
	t.recall, t.ndcg, t.lists = t.recall+hits/float64(len(wanted)), t.ndcg+gain/ideal, t.lists+1
}

func (t average) String() string { return fmt.Sprintf("%.4f / %.4f", t.recall/t.lists, t.ndcg/t.lists) }

// score asks for each source and type in the test edges, if that node is the source of a training edge too.
// It shows each list to see, which may be nil.
func score(db *query.DB, train, test []query.TypedEdge, see func(source string, list []string)) (t average) {
	sources, wanted := map[string]bool{}, map[[2]string]map[string]bool{}
	for _, e := range train {
		sources[e.Source] = true
	}
	asked := readSessions()
	for id := range asked {
		sources[id] = true
	}
	for _, e := range test {
		if key := [2]string{e.Source, e.Type}; sources[e.Source] && wanted[key] == nil {
			wanted[key] = map[string]bool{e.Target: true}
		} else if sources[e.Source] {
			wanted[key][e.Target] = true
		}
	}
	for key, targets := range wanted {
		options := append(filters(train), query.OfType(key[1]))
		if *known {
			options = append(options, query.Known())
		}
		if *labels != "" {
			options = append(options, query.WithLabel(newLabel))
		}
		var list []string
		if asked == nil {
			list = idsOf(must(db.Recommend(ctx, key[0], k, options...)))
		} else {
			list = next(db, asked[key[0]], options)
		}
		t.add(list, targets)
		if see != nil {
			see(key[0], list)
		}
	}
	return t
}

// holdOut cuts validation edges from training edges: the last fifth of each source's, or without times a random fifth.
func holdOut(edges []query.TypedEdge) (train, validation []query.TypedEdge) {
	slices.SortStableFunc(shuffled(edges), func(a, b query.TypedEdge) int { return a.Time.Compare(b.Time) })
	counts, taken := map[string]int{}, map[string]int{}
	for _, e := range edges {
		counts[e.Source]++
	}
	for _, e := range edges {
		taken[e.Source]++
		if taken[e.Source] > counts[e.Source]-counts[e.Source]/5 {
			validation = append(validation, e)
		} else {
			train = append(train, e)
		}
	}
	return train, validation
}

func accuracy(train, test []query.TypedEdge) {
	db := load("", train)
	defer db.Close()
	t := score(db, train, test, nil)
	fmt.Printf("%.0f lists: %v, MRR %.4f\n", t.lists, t, t.reciprocal/t.lists)
}

// stream trains on the first four fifths of the events, in the order of their times, and then writes the rest.
func stream(train, test []query.TypedEdge) {
	const batch = 100
	slices.SortStableFunc(train, func(a, b query.TypedEdge) int { return a.Time.Compare(b.Time) })
	early := len(train) * 4 / 5
	db, rebuilt := load("", train[:early]), load("", train)
	defer db.Close()
	defer rebuilt.Close()
	check(db.PrepareRecommender(ctx))
	for events := range slices.Chunk(train[early:], batch) {
		check(db.Update(ctx, func(tx *query.Tx) (err error) {
			write := tx.SetTypedEdge
			if *sum {
				write = tx.AddWeight
			}
			for _, e := range events {
				err = errors.Join(err, write(e))
				if hasKinds(train) {
					err = errors.Join(err, tx.SetKind(e.Source, "user"), tx.SetKind(e.Target, "item"))
				}
			}
			return err
		}))
	}
	live, fresh := score(db, train, test, nil), score(rebuilt, train, test, nil)
	fmt.Printf("streamed %v, rebuilt %v: %.3f of the recall, %.3f of the MRR %.4f\n",
		live, fresh, live.recall/fresh.recall, live.reciprocal/fresh.reciprocal, fresh.reciprocal/fresh.lists)
}

// baskets takes some users out of the graph. A few of each one's items are the basket, and the others are to be found.
func baskets(edges []query.TypedEdge) {
	unseen, seen := map[string][]string{}, adjacency{}
	users := someSources(edges)
	for _, user := range users {
		unseen[user] = nil
	}
	var kept []query.TypedEdge
	for _, e := range shuffled(edges) {
		if items, out := unseen[e.Source]; out {
			unseen[e.Source] = append(items, e.Target)
		} else {
			kept, seen[e.Source], seen[e.Target] = append(kept, e), append(seen[e.Source], e.Target), append(seen[e.Target], e.Source)
		}
	}
	db := load("", kept)
	defer db.Close()
	betas := []float64{0, 0.2, 0.4, 0.6}
	for _, size := range []int{1, 3} {
		var ours, counted average
		walked := make([]average, len(betas))
		for _, user := range users {
			items := slices.DeleteFunc(slices.Clone(unseen[user]), func(item string) bool { return seen[item] == nil })
			if len(items) <= size {
				continue
			}
			var basket []query.BasketItem
			wanted := map[string]bool{}
			for i, item := range items {
				if i < size {
					basket = append(basket, query.BasketItem{ID: item})
				} else {
					wanted[item] = true
				}
			}
			ours.add(idsOf(must(db.RecommendForBasket(ctx, basket, k, filters(edges)...))), wanted)
			counts, chances := seen.walk(items[:size])
			counted.add(seen.best(counts, 0), wanted)
			for i, beta := range betas {
				walked[i].add(seen.best(chances, beta), wanted)
			}
		}
		fmt.Printf("baskets of %d: gelsumm %v, co-occurrence %v, RP3beta at β = %v: %v\n", size, ours, counted, betas, walked)
	}
}

type adjacency map[string][]string

// walk returns for each other item the number of paths of two steps from the basket, and a random walk's chance of taking one.
func (g adjacency) walk(basket []string) (counts, chances map[string]float64) {
	counts, chances = map[string]float64{}, map[string]float64{}
	for _, item := range basket {
		for _, user := range g[item] {
			chance := 1 / float64(len(g[item])*len(g[user]))
			for _, other := range g[user] {
				if !slices.Contains(basket, other) {
					counts[other]++
					chances[other] += chance
				}
			}
		}
	}
	return counts, chances
}

// best ranks items by a score over their degree to the power beta, and ties by degree.
func (g adjacency) best(scores map[string]float64, beta float64) (ids []string) {
	type entry struct {
		id     string
		score  float64
		degree int
	}
	var entries []entry
	for id, score := range scores {
		entries = append(entries, entry{id, score / math.Pow(float64(len(g[id])), beta), len(g[id])})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(b.degree-a.degree, cmp.Compare(a.id, b.id))
	})
	for _, e := range entries[:min(len(entries), k)] {
		ids = append(ids, e.id)
	}
	return ids
}
