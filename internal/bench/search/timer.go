package main

import (
	"encoding/json"
	"os"
	"runtime"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// timer times searches on a database, which it changes, and prints the figures as JSON. The first quarter of the nodes
// are measured, and the rest warm the caches and take new edges. speed runs it in a process of its own, to measure its heap alone.
func timer(folder string, all []string) {
	ids, others := all[:len(all)/4], all[len(all)/4:]
	db := must(query.Open(folder, &query.Options{NoSync: true, Refresh: query.RefreshOnRequest}))
	figures, found := map[string]float64{}, make([][]query.Hit, len(ids))
	search := func(ids []string) float64 {
		return milliseconds(func() {
			for i, id := range ids {
				found[i] = must(db.Similar(ctx, id, k))
			}
		}) / float64(len(ids))
	}
	figures["first"], figures["cold"] = search(others[:1]), search(others[1:len(ids)])
	must(db.SimilarToEach(ctx, others[len(ids):], k))
	figures["batch"] = milliseconds(func() { must(db.SimilarToEach(ctx, ids, k)) }) / float64(len(ids))

	threads := runtime.GOMAXPROCS(1)
	figures["heap"] = liveMegabytes()
	figures["warm"] = search(ids)
	runtime.GOMAXPROCS(threads)
	figures["recall"] = recallOf(found, must(db.SimilarToEach(ctx, ids, k, query.Exact())))

	runtime.GOMAXPROCS(1)
	for i, id := range ids {
		check(db.Update(ctx, func(tx *query.Tx) error { return tx.SetEdge(id, others[i], 1) }))
		figures["written"] += search(ids[i:i+1]) / float64(len(ids))
	}
	search(ids)
	runtime.GOMAXPROCS(threads)
	figures["written recall"] = recallOf(found, must(db.SimilarToEach(ctx, ids, k, query.Exact())))
	check(db.Close())
	check(json.NewEncoder(os.Stdout).Encode(figures))
}

func milliseconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds() * 1e3
}

func liveMegabytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
