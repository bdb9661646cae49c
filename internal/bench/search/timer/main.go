// Timer times searches on a database, which it changes, and prints the figures as JSON: timer DB IDS.
// IDS is a JSON list of nodes. The first quarter are measured, and the rest warm the caches and take new edges.
//
// It uses only what the first release had, so that the benchmark above it can build it against that too.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

const k = 10

var ctx = context.Background()

func main() {
	var all []string
	check(json.Unmarshal(must(os.ReadFile(os.Args[2])), &all))
	ids, others := all[:len(all)/4], all[len(all)/4:]
	db := must(query.Open(os.Args[1], &query.Options{NoSync: true, Refresh: query.RefreshOnRequest}))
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
	figures["recall"] = recall(found, must(db.SimilarToEach(ctx, ids, k, query.Exact())))

	runtime.GOMAXPROCS(1)
	for i, id := range ids {
		check(db.Update(ctx, func(tx *query.Tx) error { return tx.SetEdge(id, others[i], 1) }))
		figures["written"] += search(ids[i:i+1]) / float64(len(ids))
	}
	search(ids)
	runtime.GOMAXPROCS(threads)
	figures["written recall"] = recall(found, must(db.SimilarToEach(ctx, ids, k, query.Exact())))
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

// recall returns the share of the exact hits that were found, counting a tie with the last as found.
func recall(found, exact [][]query.Hit) float64 {
	good, all := 0, 0
	for i, want := range exact {
		all += len(want)
		for _, hit := range found[i] {
			if hit.Score >= want[len(want)-1].Score-1e-6 {
				good++
			}
		}
	}
	return float64(good) / float64(all)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
