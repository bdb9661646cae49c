// Chromem compares a search of stored embeddings with chromem-go's, on seeded clustered vectors. It is a module of its
// own, so that gelsumm does not require the peer.
//
//	go run -C internal/bench/chromem .
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/philippgille/chromem-go"

	"github.com/gelsumm/gelsumm/query"
)

const k = 10

var (
	count    = flag.Int("vectors", 100_000, "stored vectors")
	dim      = flag.Int("dim", 384, "numbers in each")
	clusters = flag.Int("clusters", 1000, "clusters")
	spread   = flag.Float64("spread", 1, "the length of a vector's offset from its cluster's centre, relative to the centre's")
	queries  = flag.Int("queries", 200, "searches, for new vectors from the same clusters")
	settle   = flag.Duration("settle", 15*time.Second, "a pause in which Badger compacts the import, and then frees 200 MB of buffers")

	ctx = context.Background()
)

func main() {
	flag.Parse()
	questions := make([][]float32, *queries)
	for i := range questions {
		questions[i] = vector(*count + i)
	}
	ours, theirs := gelsumm(questions), peer(questions)
	good := 0
	for i, exact := range theirs.found {
		for _, id := range ours.found[i] {
			if slices.Contains(exact, id) {
				good++
			}
		}
	}
	fmt.Printf("chromem-go: %.3f ms per search, %.0f MB of live heap\n", theirs.milliseconds, theirs.megabytes)
	fmt.Printf("gelsumm:    %.3f ms per search, %.0f MB of live heap, recall@10 %.3f\n", ours.milliseconds, ours.megabytes, float64(good)/float64(k**queries))
	fmt.Printf("gelsumm is %.0f times as fast, in %.2f of the memory\n", theirs.milliseconds/ours.milliseconds, ours.megabytes/theirs.megabytes)
}

func vector(i int) []float32 {
	own := rand.New(rand.NewPCG(uint64(i), 1))
	centre, v := rand.New(rand.NewPCG(own.Uint64N(uint64(*clusters)), 2)), make([]float32, *dim)
	for j := range v {
		v[j] = float32(centre.NormFloat64() + *spread*own.NormFloat64())
	}
	return v
}

type figures struct {
	milliseconds, megabytes float64
	found                   [][]string
}

// measure times a search for each question. before is the live heap without the store.
func measure(questions [][]float32, before float64, search func([]float32) []string) (f figures) {
	began := time.Now()
	for _, question := range questions {
		f.found = append(f.found, search(question))
	}
	f.milliseconds, f.megabytes = time.Since(began).Seconds()*1e3/float64(len(questions)), liveMegabytes()-before
	runtime.KeepAlive(search)
	return f
}

func gelsumm(questions [][]float32) figures {
	dir, before := must(os.MkdirTemp("", "gelsumm")), liveMegabytes()
	defer os.RemoveAll(dir)
	db := must(query.Open(dir, &query.Options{NoSync: true}))
	must(db.Import(ctx, func(l *query.Loader) (err error) {
		for i := 0; i < *count && err == nil; i++ {
			err = l.SetDenseFeatures(strconv.Itoa(i), vector(i))
		}
		return err
	}, nil))
	check(db.Close())
	db = must(query.Open(dir, nil))
	defer db.Close()
	search := func(question []float32) (ids []string) {
		for _, hit := range must(db.SimilarToFeatures(ctx, question, k)) {
			ids = append(ids, hit.ID)
		}
		return ids
	}
	for i := range *queries { // other questions, so that no answer is in a cache
		began := time.Now()
		search(vector(*count + *queries + i))
		if i < 2 {
			fmt.Printf("gelsumm's search %d takes %.0f ms\n", i+1, time.Since(began).Seconds()*1e3)
		}
	}
	time.Sleep(*settle)
	return measure(questions, before, search)
}

func peer(questions [][]float32) figures {
	before := liveMegabytes()
	collection := must(chromem.NewDB().CreateCollection("vectors", nil, nil))
	for i := range *count {
		check(collection.AddDocument(ctx, chromem.Document{ID: strconv.Itoa(i), Embedding: vector(i)}))
	}
	return measure(questions, before, func(question []float32) (ids []string) {
		for _, result := range must(collection.QueryEmbedding(ctx, question, k, nil, nil)) {
			ids = append(ids, result.ID)
		}
		return ids
	})
}

func liveMegabytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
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
