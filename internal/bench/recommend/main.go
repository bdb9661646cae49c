// Recommend measures the recommender. docs/benchmarks.md has the results.
//
//	go run ./internal/bench/recommend [-known] accuracy TRAIN TEST   recall, NDCG and MRR, at 20
//	go run ./internal/bench/recommend [-dislike-below STARS] dislikes TRAIN [TEST]   the same for likes, with and without the dislikes
//	go run ./internal/bench/recommend baskets TRAIN                  unseen users, beside RP3beta and co-occurrence
//	go run ./internal/bench/recommend also TRAIN TEST                lists for one item, beside cosine co-occurrence
//	go run ./internal/bench/recommend burst TRAIN                    where an item shows that 300 users take at once
//	go run ./internal/bench/recommend stream TRAIN TEST              a model that lacks the last fifth of the events, beside a fresh one
//	go run ./internal/bench/recommend steady TRAIN                   deadlines and changed lists, over a reopening, a write and a refresh
//	go run ./internal/bench/recommend speed TRAIN...                 times on one thread
//	go run ./internal/bench/recommend hub                            a call after a write to an item with 500,000 buyers
//
// A file has tabs between its columns, and may be gzipped. Its header names them: user or session, and item, or source and
// target for directed edges, and perhaps type, stars and time, in Unix seconds. Without a header it has plain edges.
// Without TEST, dislikes scores on validation edges that it cuts from TRAIN.
package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"flag"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

var (
	k int // the length of a list

	sessions = flag.String("sessions", "", "accuracy, stream: a `file` with a session on each line; the sources of TEST are line numbers")
	features = flag.String("features", "", "a `file` with the items' features, as lines of: item index:value ...")
	labels   = flag.String("only", "", "accuracy: rank only the items in the first column of this `file`")
	seed     = flag.Uint64("seed", 1, "seeds the choice of queries")
	queries  = flag.Int("queries", 2000, "the most nodes to ask for, except under accuracy and stream")
	known    = flag.Bool("known", false, "accuracy: also recommend the nodes that are linked already")
	sum      = flag.Bool("sum", false, "count repeated events, as the weight of their edge")
	timeless = flag.Bool("timeless", false, "ignore the column time")
	below    = flag.Float64("dislike-below", 0, "an edge with fewer `stars` than this is a dislike")
	profile  = flag.String("cpuprofile", "", "speed, hub: write a CPU profile of the calls to this `file`")

	ctx = context.Background()
)

func main() {
	flag.IntVar(&k, "k", 20, "the length of a list")
	flag.Parse()
	switch study, files := flag.Arg(0), flag.NArg()-1; {
	case study == "accuracy" && files == 2:
		accuracy(readEdges(flag.Arg(1)), readEdges(flag.Arg(2)))
	case study == "dislikes" && files == 1:
		dislikes(holdOut(readEdges(flag.Arg(1))))
	case study == "dislikes" && files == 2:
		dislikes(readEdges(flag.Arg(1)), readEdges(flag.Arg(2)))
	case study == "stream" && files == 2:
		stream(readEdges(flag.Arg(1)), readEdges(flag.Arg(2)))
	case study == "baskets" && files == 1:
		baskets(readEdges(flag.Arg(1)))
	case study == "also" && files == 2:
		alsoBought(readEdges(flag.Arg(1)), readEdges(flag.Arg(2)))
	case study == "burst" && files == 1:
		burst(readEdges(flag.Arg(1)))
	case study == "steady" && files == 1:
		steady(readEdges(flag.Arg(1)))
	case study == "speed" && files >= 1:
		speed(flag.Args()[1:])
	case study == "hub" && files == 0:
		hub(500_000)
	default:
		log.Fatal("usage: recommend [flags] accuracy TRAIN TEST | dislikes TRAIN [TEST] | stream TRAIN TEST | baskets TRAIN | " +
			"also TRAIN TEST | burst TRAIN | steady TRAIN | speed TRAIN... | hub")
	}
}

func readEdges(path string) (edges []query.TypedEdge) {
	file := must(os.Open(path))
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		r = must(gzip.NewReader(file))
	}
	var header []string
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		cells := strings.Split(lines.Text(), "\t")
		if edges == nil && (cells[0] == "user" || cells[0] == "session" || cells[0] == "source") {
			header = cells
			continue
		}
		e := query.TypedEdge{Source: cells[0], Target: cells[1], Weight: 1}
		for i, column := range header {
			switch {
			case column == "user" || column == "session":
				e.Source = "user:" + cells[i]
			case column == "item":
				e.Target = "item:" + cells[i]
			case column == "target":
				e.Target, e.Directed = cells[i], true
			case column == "type":
				e.Type = cells[i]
			case column == "stars" && must(strconv.ParseFloat(cells[i], 64)) < *below:
				e.Type = dislike
			case column == "time" && !*timeless && cells[i] != "":
				e.Time = time.Unix(must(strconv.ParseInt(cells[i], 10, 64)), 0)
			}
		}
		edges = append(edges, e)
	}
	check(lines.Err())
	return edges
}

func hasKinds(edges []query.TypedEdge) bool { return strings.HasPrefix(edges[0].Source, "user:") }

// filters returns the options that ask for items, if the edges lead to those.
func filters(edges []query.TypedEdge) []query.ReadOption {
	if hasKinds(edges) {
		return []query.ReadOption{query.OfKind("item")}
	}
	return nil
}

// load returns a database with these edges, in memory if dir is empty. Nothing is refreshed unasked.
func load(dir string, edges []query.TypedEdge) *query.DB {
	db := must(query.Open(dir, &query.Options{InMemory: dir == "", Refresh: query.RefreshOnRequest}))
	must(db.Import(ctx, func(l *query.Loader) error {
		for _, e := range edges {
			check(l.AddTypedEdge(e))
			if hasKinds(edges) {
				check(l.SetKind(e.Source, "user"))
				check(l.SetKind(e.Target, "item"))
			}
		}
		describeItems(l)
		return nil
	}, &query.ImportOptions{SumDuplicates: *sum}))
	return db
}

// someSources returns as many sources as the flag queries allows, in a random order.
func someSources(edges []query.TypedEdge) (ids []string) {
	for _, e := range edges {
		ids = append(ids, e.Source)
	}
	slices.Sort(ids)
	ids = shuffled(slices.Compact(ids))
	return slices.Clone(ids[:min(len(ids), *queries)])
}

func shuffled[T any](all []T) []T {
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func idsOf(results []query.Recommendation) (ids []string) {
	for _, r := range results {
		ids = append(ids, r.ID)
	}
	return ids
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
