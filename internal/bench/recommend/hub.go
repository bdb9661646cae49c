package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// hub times a call after a write to a bestseller, beside a warm call and one after a write to another item.
func hub(buyers int) {
	const items, regulars, calls = 5000, 20_000, 300
	random, now := rand.New(rand.NewPCG(*seed, 0)), time.Now().Add(-time.Hour)
	purchase := func(user int, item string, age int) query.TypedEdge {
		return query.TypedEdge{Source: "user:" + strconv.Itoa(user), Target: "item:" + item, Weight: 1, Time: now.Add(-time.Duration(age) * time.Second)}
	}
	var edges []query.TypedEdge
	for user := range buyers {
		edges = append(edges, purchase(user, "hub", random.IntN(1e7)))
	}
	for user := range regulars {
		for range 10 {
			edges = append(edges, purchase(buyers+user, strconv.Itoa((user+random.IntN(200))%items), random.IntN(1e7)))
		}
		if user%2 == 1 {
			edges = append(edges, purchase(buyers+user, "hub", random.IntN(1e7)))
		}
	}
	db, options := load("", edges), filters(edges)
	defer db.Close()
	check(db.PrepareRecommender(ctx))
	for _, c := range [][2]string{{"cold", ""}, {"warm", ""}, {"after a write to another item", "0"}, {"after a write to the hub", "hub"}} {
		written := c[1]
		if written == "hub" {
			defer startProfile()()
		}
		var times []time.Duration
		var bytes uint64
		for i := range calls {
			if written != "" {
				check(db.Update(ctx, func(tx *query.Tx) error { return tx.SetTypedEdge(purchase(buyers+regulars+i, written, 0)) }))
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			times = append(times, timed(func() { must(db.Recommend(ctx, "user:"+strconv.Itoa(buyers+1000+i), k, options...)) }))
			runtime.ReadMemStats(&after)
			bytes += after.TotalAlloc - before.TotalAlloc
		}
		slices.Sort(times)
		fmt.Printf("%s: median %.2f ms, %d kB per call\n", c[0], times[calls/2].Seconds()*1e3, bytes/calls/1000)
	}
}
