// Live measures how well a summary and its vectors follow a changing graph.
//
//	go run ./internal/bench/live [-seed 1] [-ordered] summary EDGES   KL error: streamed from empty, over batch
//	go run ./internal/bench/live [-seed 1] stability EDGES            median cosine across a refresh
//	go run ./internal/bench/live [-seed 1] -o DIR arrivals EDGES      vectors to score, after a fifth of the nodes arrive late
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

var (
	seed    = flag.Uint64("seed", 1, "seeds the order of the edges and the models")
	ordered = flag.Bool("ordered", false, "stream the edges in the file's order")
	batch   = flag.Int("batch", 100, "edges in a transaction")
	out     = flag.String("o", ".", "folder for the vectors")

	ctx = context.Background()
)

func main() {
	flag.Parse()
	study := map[string]func([]query.Edge){"summary": summary, "stability": stability, "arrivals": arrivals}[flag.Arg(0)]
	if study == nil || flag.NArg() != 2 {
		log.Fatal("usage: live [flags] summary|stability|arrivals EDGES")
	}
	edges := read(flag.Arg(1))
	if !*ordered {
		random().Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	}
	study(edges)
}

func summary(edges []query.Edge) {
	streamed := imported(nil)
	stream(streamed, edges)
	stats := must(streamed.Stats())
	rebuilt := imported(edges)
	check(rebuilt.Train(ctx, query.Settings{Ratio: stats.Ratio, Seed: *seed, Dim: 1}))
	live, best := klError(streamed), klError(rebuilt)
	fmt.Printf("supernodes %d (ratio %.3f) and %d; KL streamed %.0f, batch %.0f, quotient %.3f\n",
		stats.Supernodes, stats.Ratio, must(rebuilt.Stats()).Supernodes, live, best, live/best)
}

// klError returns 2 Σ f(D_p) - Σ f(W_pq) - 2 Σ f(d_i) + Σ f(A_ij), with f(x) = x ln x.
func klError(db *query.DB) (kl float64) {
	// entropy returns 2 Σ f(degree) - Σ f(entry) for the matrix with these edges.
	entropy := func(edges []query.Edge) (sum float64) {
		degrees := map[string]float64{}
		for _, e := range edges {
			degrees[e.A] += e.Weight
			degrees[e.B] += e.Weight
			if e.A == e.B {
				sum -= 2 * e.Weight * math.Log(2*e.Weight)
			} else {
				sum -= 2 * e.Weight * math.Log(e.Weight)
			}
		}
		for _, degree := range degrees {
			sum += 2 * degree * math.Log(degree)
		}
		return sum
	}
	check(db.View(ctx, func(s *query.Snapshot) error {
		kl = entropy(slices.Collect(must(s.Summary("")).Superedges)) - entropy(slices.Collect(s.Edges()))
		return nil
	}))
	return kl
}

func stability(edges []query.Edge) {
	first := len(edges) * 100 / 105
	db := imported(edges[:first])
	check(db.Train(ctx, query.Settings{Seed: *seed}))
	before := vectors(db)
	stream(db, edges[first:])
	check(db.Refresh(ctx))
	var cosines []float64
	for id, after := range vectors(db) {
		if old := before[id]; old != nil {
			cosines = append(cosines, dot(old, after)/math.Sqrt(dot(old, old)*dot(after, after)))
		}
	}
	slices.Sort(cosines)
	fmt.Printf("median cosine %.3f\n", cosines[len(cosines)/2])
}

func arrivals(edges []query.Edge) {
	arrival := map[string]int{}
	for _, e := range edges {
		arrival[e.A], arrival[e.B] = 0, 0
	}
	ids := slices.Sorted(maps.Keys(arrival))
	for i, place := range random().Perm(len(ids)) {
		arrival[ids[i]] = place
	}
	when := func(e query.Edge) int { return max(arrival[e.A], arrival[e.B]) }
	slices.SortStableFunc(edges, func(a, b query.Edge) int { return when(a) - when(b) })
	early := slices.IndexFunc(edges, func(e query.Edge) bool { return when(e) >= len(ids)*4/5 })

	db := imported(edges[:early])
	check(db.Train(ctx, query.Settings{Seed: *seed}))
	stream(db, edges[early:])
	write(db, "streamed.txt")
	check(db.Refresh(ctx))
	write(db, "refreshed.txt")
	db = imported(edges)
	check(db.Train(ctx, query.Settings{Seed: *seed}))
	write(db, "rebuilt.txt")
}

// edgeList keeps a file's edges in order.
type edgeList struct {
	query.Loader
	edges []query.Edge
}

func (l *edgeList) AddTypedEdge(e query.TypedEdge) error {
	if e.Source != e.Target && e.Weight > 0 {
		l.edges = append(l.edges, query.Edge{A: string([]byte(e.Source)), B: string([]byte(e.Target)), Weight: e.Weight})
	}
	return nil
}

func read(name string) []query.Edge {
	file := must(os.Open(name))
	defer file.Close()
	var list edgeList
	must(graphio.ReadEdges(ctx, file, &list, graphio.Options{Name: name}))
	return list.edges
}

func imported(edges []query.Edge) *query.DB {
	db := must(query.Open("", &query.Options{InMemory: true, Refresh: query.RefreshOnRequest}))
	must(db.Import(ctx, func(l *query.Loader) (err error) {
		for _, e := range edges {
			err = errors.Join(err, l.AddEdge(e.A, e.B, e.Weight))
		}
		return err
	}, nil))
	return db
}

func stream(db *query.DB, edges []query.Edge) {
	for some := range slices.Chunk(edges, *batch) {
		check(db.Update(ctx, func(tx *query.Tx) (err error) {
			for _, e := range some {
				err = errors.Join(err, tx.SetEdge(e.A, e.B, e.Weight))
			}
			return err
		}))
	}
}

func vectors(db *query.DB) map[string][]float32 {
	all := map[string][]float32{}
	for id, vector := range must(db.Export(ctx)).All() {
		if dot(vector, vector) > 0 {
			all[id] = slices.Clone(vector)
		}
	}
	return all
}

func write(db *query.DB, name string) {
	file := must(os.Create(filepath.Join(*out, name)))
	check(graphio.WriteVectors(ctx, file, must(graphio.VectorFormat(name, "")), must(db.Export(ctx))))
	check(file.Close())
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func random() *rand.Rand { return rand.New(rand.NewPCG(*seed, 0)) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
