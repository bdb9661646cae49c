// Search measures the search for similar nodes, and recommendations. docs/benchmarks.md has the results.
//
//	go run ./internal/bench/search [-labels FILE] recall EDGES   recall@10 against the exact search
//	go run ./internal/bench/search copies EDGES                  how often a near copy of a node finds it
//	go run ./internal/bench/search [-any] links EDGES            hidden edges found, compared with Adamic-Adar
//	go run ./internal/bench/search [-edges FILE] speed DIR       time and memory compared with hnswlib
//	go run ./internal/bench/search features FEATURES             recall@10 under the model features
//	go run ./internal/bench/search -edges FILE graph DIR         Path and Related compared with a copy into gonum
package main

import (
	"context"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"runtime/pprof"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

const k = 10

var (
	seed       = flag.Uint64("seed", 1, "seeds the choice of queries and hidden edges")
	queries    = flag.Int("queries", 1000, "the most nodes to search from")
	anyEdges   = flag.Bool("any", false, "links: hide any edges, even if components then fall apart")
	labels     = flag.String("labels", "", "recall: a `file` of labels to filter by")
	nodes      = flag.Int("nodes", 1_000_000, "speed: the nodes of the graph to generate, if the folder holds none yet")
	edgeFile   = flag.String("edges", "", "speed, graph: a `file` of edges to import, if the folder holds no graph yet")
	simpleCopy = flag.Bool("simple", false, "graph: also time a copy into gonum's own graph type")
	kinds      = flag.String("kinds", "", "the `kinds` of the edges' two ends, such as user,item")
	cache      = flag.Int("cache", 0, "recall: the database's CacheBytes; with too few for an IVF index, every search walks")
	peer       = flag.String("python", "", "speed: a Python `program` with hnswlib, to measure that too")
	profile    = flag.String("cpuprofile", "", "write a CPU profile to this `file`")

	ctx = context.Background()
)

func main() {
	flag.Parse()
	if flag.Arg(0) == "timer" {
		timer(flag.Arg(1), flag.Args()[2:])
		return
	}
	study := map[string]func(string){"recall": recall, "copies": copies, "links": links, "speed": speed, "features": features, "graph": graphQueries}[flag.Arg(0)]
	if study == nil || flag.NArg() != 2 {
		log.Fatal("usage: search [flags] recall EDGES | copies EDGES | links EDGES | speed DIR | features FEATURES | graph DIR")
	}
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	study(flag.Arg(1))
}

// load returns a database in memory with the edges of a file, and the labels if any are given.
func load(path string) *query.DB {
	db := must(query.Open("", &query.Options{InMemory: true, Refresh: query.RefreshOnRequest, CacheBytes: *cache}))
	must(db.Import(ctx, func(l *query.Loader) error {
		readEdges(path, l)
		if *labels != "" {
			must(graphio.ReadLabels(ctx, must(os.Open(*labels)), l, graphio.Options{}))
		}
		return nil
	}, nil))
	return db
}

func readEdges(path string, l *query.Loader) {
	options := graphio.Options{Kinds: strings.FieldsFunc(*kinds, func(r rune) bool { return r == ',' })}
	must(graphio.ReadEdges(ctx, must(os.Open(path)), l, options))
}

func shuffled[T any](all []T) []T {
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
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
