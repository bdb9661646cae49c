package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query"
)

// graphQueries compares Related with the exact PageRank, and its time and Path's with that of copying the graph into
// gonum. It keeps its database in dir for the next run.
func graphQueries(dir string) {
	folder := filepath.Join(dir, "db")
	db, err := query.Open(folder, &query.Options{ReadOnly: true})
	if errors.Is(err, query.ErrNoDatabase) {
		check(os.MkdirAll(dir, 0o755))
		db = must(query.Open(folder, &query.Options{NoSync: true}))
		must(db.Import(ctx, func(l *query.Loader) error { readEdges(*edgeFile, l); return nil }, nil))
		check(db.Close())
		db, err = query.Open(folder, &query.Options{ReadOnly: true})
	}
	check(err)
	defer db.Close()
	var g *query.GonumGraph
	copying := milliseconds(func() {
		check(db.View(ctx, func(s *query.Snapshot) (err error) { g, err = s.Gonum(); return err }))
	})
	fmt.Printf("Snapshot.Gonum takes %.0f ms\n", copying)
	if *simpleCopy {
		fmt.Printf("a copy of that into gonum's own graph type takes %.0f ms\n",
			milliseconds(func() { graph.CopyWeighted(simple.NewWeightedUndirectedGraph(0, 0), g) }))
	}
	ids, lists := listsOf(g)
	starts := make([]int, len(ids))
	for i := range starts {
		starts[i] = i
	}
	hub := slices.MaxFunc(starts, func(a, b int) int { return len(lists[a]) - len(lists[b]) })
	starts = shuffled(slices.DeleteFunc(starts, func(i int) bool { return len(lists[i]) == 0 }))
	targets, starts := starts[len(starts)-min(*queries, len(starts)):], starts[:min(*queries, len(starts))]
	timed := func(what string, starts []int, run func(i, start int)) {
		times, sum := make([]float64, len(starts)), 0.0
		for i, start := range starts {
			times[i] = milliseconds(func() { run(i, start) })
			sum += times[i]
		}
		slices.Sort(times)
		median, mean := times[len(times)/2], sum/float64(len(times))
		fmt.Printf("%-22s median %8.2f ms, mean %8.2f ms; Snapshot.Gonum takes %.1f and %.1f times as long\n", what, median, mean, copying/median, copying/mean)
	}
	path := func(i, start int) {
		if _, err := db.Path(ctx, ids[start], ids[targets[i]]); !errors.Is(err, query.ErrNoPath) {
			check(err)
		}
	}
	timed("Path", starts, path)
	timed("Path from the hub", slices.Repeat([]int{hub}, len(starts)), path)
	found := map[int][]query.RelatedNode{}
	related := func(_, start int) { found[start] = must(db.Related(ctx, ids[start], k)) }
	timed("Related", starts, related)
	timed("Related from the hub", []int{hub}, related)

	good, all := map[bool]int{}, map[bool]int{}
	for batch := range slices.Chunk(append(starts, hub), batchSize) {
		ranks := pageRanks(lists, batch)
		for j, start := range batch {
			ranks[start][j] = 0
			best := make([]float32, len(ranks))
			for node := range ranks {
				best[node] = -ranks[node][j]
			}
			slices.Sort(best)
			for _, r := range found[start] {
				if ranks[g.NodeNamed(r.ID).ID()][j] >= -best[k-1]*(1-1e-5) {
					good[start == hub]++
				}
			}
			reached, _ := slices.BinarySearch(best[:k], 0)
			all[start == hub] += reached
		}
	}
	fmt.Printf("Related has %.3f of the exact first ten, and from the hub %d of %d\n", float64(good[false])/float64(all[false]), good[true], all[true])
}

// listsOf returns the ids and the neighbours of an unweighted graph's nodes.
func listsOf(g *query.GonumGraph) (ids []string, lists [][]uint32) {
	nodes := graph.NodesOf(g.Nodes())
	ids, lists = make([]string, len(nodes)), make([][]uint32, len(nodes))
	for _, node := range nodes {
		ids[node.ID()] = g.Name(node.ID())
		for others := g.From(node.ID()); others.Next(); {
			lists[node.ID()] = append(lists[node.ID()], uint32(others.Node().ID()))
		}
	}
	return ids, lists
}

const batchSize = 32

// pageRanks returns, by node, its PageRank from each start. Gauss-Seidel sweeps leave about 0.72 of the error each.
func pageRanks(lists [][]uint32, starts []int) [][batchSize]float32 {
	const sweeps, restart = 40, 0.15
	ranks, shares := make([][batchSize]float32, len(lists)), make([]float32, batchSize*len(lists))
	weights := slices.Repeat([]float32{1 - restart}, len(lists))
	for range sweeps {
		for node, list := range lists {
			sum := ranks[node][:]
			clear(sum)
			simd.Gather(sum, shares, batchSize, list, weights[:len(list)])
			for j, start := range starts {
				if start == node {
					sum[j] += restart
				}
				shares[batchSize*node+j] = sum[j] / float32(max(len(list), 1))
			}
		}
	}
	return ranks
}
