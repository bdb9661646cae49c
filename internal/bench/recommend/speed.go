package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// speed times each graph on one thread, and compares the later ones with the first.
func speed(paths []string) {
	runtime.GOMAXPROCS(1)
	var first time.Duration
	for i, path := range paths {
		edges, dir := readEdges(path), must(os.MkdirTemp("", "recommend"))
		ids, hubs, options := someSources(edges), hubsOf(edges), filters(edges)
		var db *query.DB
		built := timed(func() {
			db = load(filepath.Join(dir, "db"), edges)
			check(db.Train(ctx, query.Settings{}))
		})
		prepared := timed(func() { check(db.PrepareRecommender(ctx)) })
		fmt.Printf("%s\n  import and training %.1f s, recommender %.1f s: %.2f times\n", path, built.Seconds(), prepared.Seconds(), float64(prepared)/float64(built))

		cold := timeCalls(db, ids, options)
		timeCalls(db, hubs, options)
		stop := startProfile()
		warm := timeCalls(db, ids, options)
		stop()
		atHubs := timeCalls(db, hubs, options)
		fmt.Printf("  from empty caches: %v\n  again: %v\n  hubs: %v\n", cold, warm, atHubs)
		fmt.Printf("  sessions of five: %v\n", timeSessions(db, edges, ids, options))
		if i == 0 {
			first = warm.mean
		} else {
			fmt.Printf("  a call takes %.1f times the first graph's, and a hub's %.1f\n", float64(warm.mean)/float64(first), float64(atHubs.mean)/float64(first))
		}
		check(db.Close())
		check(os.RemoveAll(dir))
	}
}

func startProfile() (stop func()) {
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
	}
	return pprof.StopCPUProfile
}

// hubsOf returns the sources with the most edges.
func hubsOf(edges []query.TypedEdge) []string {
	const enough = 20
	degrees := map[string]int{}
	for _, e := range edges {
		degrees[e.Source]++
		if !hasKinds(edges) {
			degrees[e.Target]++
		}
	}
	ids := slices.SortedFunc(maps.Keys(degrees), func(a, b string) int { return degrees[b] - degrees[a] })
	return slices.Clone(ids[:min(len(ids), enough)])
}

type timing struct {
	mean, median, tail time.Duration
	bytes              uint64
}

func (t timing) String() string {
	return fmt.Sprintf("mean %.2f ms, median %.2f ms, 99th percentile %.1f times that, %.1f kB per call",
		t.mean.Seconds()*1e3, t.median.Seconds()*1e3, float64(t.tail)/float64(t.median), float64(t.bytes)/1e3)
}

func timeCalls(db *query.DB, ids []string, options []query.ReadOption) timing {
	return timeEach(ids, func(id string) { must(db.Recommend(ctx, id, k, options...)) })
}

// timeSessions times warm calls for sessions, which hold up to five of each node's targets.
func timeSessions(db *query.DB, edges []query.TypedEdge, ids []string, options []query.ReadOption) timing {
	const length = 5
	made := map[string][]query.BasketItem{}
	for _, e := range edges {
		if len(made[e.Source]) < length {
			made[e.Source] = append(made[e.Source], query.BasketItem{ID: e.Target})
		}
	}
	ask := func(id string) { next(db, made[id], options) }
	timeEach(ids, ask)
	return timeEach(ids, ask)
}

func timeEach(ids []string, call func(id string)) timing {
	var before, after runtime.MemStats
	times, total := make([]time.Duration, len(ids)), time.Duration(0)
	runtime.GC()
	runtime.ReadMemStats(&before)
	for i, id := range ids {
		times[i] = timed(func() { call(id) })
		total += times[i]
	}
	runtime.ReadMemStats(&after)
	slices.Sort(times)
	n := len(ids)
	return timing{total / time.Duration(n), times[n/2], times[n*99/100], (after.TotalAlloc - before.TotalAlloc) / uint64(n)}
}

// steady counts the calls that miss a short deadline, and the lists that change when they should not.
func steady(edges []query.TypedEdge) {
	const deadline = 100 * time.Millisecond
	dir, ids, options := must(os.MkdirTemp("", "recommend")), someSources(edges), filters(edges)
	defer os.RemoveAll(dir)
	db, calls, late := load(dir, edges), 0, 0
	ask := func(id string) []string {
		bounded, cancel := context.WithTimeout(ctx, deadline)
		defer cancel()
		results, err := db.Recommend(bounded, id, k, options...)
		calls++
		if err != nil {
			late++
			results = must(db.Recommend(ctx, id, k, options...))
		}
		return idsOf(results)
	}
	lists := map[string][]string{}
	compare := func(when string) {
		changed := 0
		for _, id := range ids {
			list := ask(id)
			if !slices.Equal(list, lists[id]) {
				changed++
			}
			lists[id] = list
		}
		if when != "" {
			fmt.Printf("%s: %d of %d lists changed, and %d of %d calls failed\n", when, changed, len(ids), late, calls)
		}
		calls, late = 0, 0
	}
	reopen := func() {
		check(db.Close())
		db = must(query.Open(dir, nil))
	}
	check(db.PrepareRecommender(ctx))
	compare("")
	reopen()
	compare("after a reopening")
	added := shuffled(edges)[0]
	added.Target = edges[1].Target
	check(db.Update(ctx, func(tx *query.Tx) error { return tx.SetTypedEdge(added) }))
	reopen()
	compare("after one new edge and a reopening")

	refreshed := make(chan error, 1)
	go func() { refreshed <- db.Refresh(ctx) }()
	for len(refreshed) == 0 {
		ask(ids[calls%len(ids)])
	}
	check(<-refreshed)
	compare("through a refresh")
	check(db.Close())
}
