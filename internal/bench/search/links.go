package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/gelsumm/gelsumm/query"
)

// links hides a tenth of the edges, by default none from a random spanning forest, and builds a
// database from the rest. It prints how many are in the top ten of one of their ends, and the ROC AUC against as
// many random pairs without an edge.
func links(path string) {
	var edges []query.Edge
	whole := load(path)
	check(whole.View(ctx, func(s *query.Snapshot) error {
		edges = shuffled(slices.Collect(s.Edges()))
		return nil
	}))
	check(whole.Close())
	kept, hidden := split(edges)
	db := must(query.Open("", &query.Options{InMemory: true}))
	defer db.Close()
	must(db.Import(ctx, func(l *query.Loader) error {
		for _, e := range kept {
			check(l.AddEdge(e.A, e.B, e.Weight))
		}
		for _, e := range hidden {
			check(errors.Join(l.AddNode(e.A), l.AddNode(e.B)))
		}
		return nil
	}, nil))
	seen, wanted := newAdjacency(kept), newAdjacency(hidden)
	ids := shuffled(slices.Sorted(maps.Keys(wanted)))
	ids = ids[:min(len(ids), *queries)]
	var ours, baseline, all float64
	found, err := db.RecommendForEach(ctx, ids, k)
	if !errors.Is(err, query.ErrNoSignal) { // a node that has lost all its edges finds none
		check(err)
	}
	for i, results := range found {
		all += float64(len(wanted[ids[i]]))
		baseline += seen.adamicAdarHits(ids[i], wanted[ids[i]])
		for _, result := range results {
			if slices.Contains(wanted[ids[i]], result.ID) {
				ours++
			}
		}
	}
	fmt.Printf("%d nodes asked; hidden edges in the top ten: recommend %.1f%%, Adamic-Adar %.1f%%, quotient %.2f; ROC AUC %.1f\n",
		len(ids), 100*ours/all, 100*baseline/all, ours/baseline, 100*areaUnderROC(db, newAdjacency(edges), hidden[:min(len(hidden), *queries)]))
}

func split(edges []query.Edge) (kept, hidden []query.Edge) {
	parents := map[string]string{}
	var root func(string) string
	root = func(id string) string {
		if parent, found := parents[id]; found {
			parents[id] = root(parent)
			return parents[id]
		}
		return id
	}
	var spare []query.Edge
	for _, e := range edges {
		if a, b := root(e.A), root(e.B); a != b && !*anyEdges {
			parents[a], kept = b, append(kept, e)
		} else {
			spare = append(spare, e)
		}
	}
	n := min(len(edges)/10, len(shuffled(spare)))
	return append(kept, spare[n:]...), spare[:n]
}

type adjacency map[string][]string

func newAdjacency(edges []query.Edge) adjacency {
	g := adjacency{}
	for _, e := range edges {
		g[e.A], g[e.B] = append(g[e.A], e.B), append(g[e.B], e.A)
	}
	return g
}

// adamicAdarHits returns how many wanted nodes are in a node's top ten, on average over the order of ties.
func (g adjacency) adamicAdarHits(id string, wanted []string) (hits float64) {
	scores := map[string]float64{}
	for _, middle := range g[id] {
		share := 1 / math.Log(float64(len(g[middle])))
		for _, end := range g[middle] {
			scores[end] += share
		}
	}
	for _, linked := range g[id] {
		delete(scores, linked)
	}
	delete(scores, id)
	for _, node := range wanted {
		above, level := 0.0, 0.0
		for _, score := range scores {
			if math.Abs(score-scores[node]) < 1e-9 {
				level++
			} else if score > scores[node] {
				above++
			}
		}
		if level > 0 {
			hits += min(max(k-above, 0)/level, 1)
		}
	}
	return hits
}

func areaUnderROC(db *query.DB, whole adjacency, hidden []query.Edge) float64 {
	var pairs [][2]string
	for _, e := range hidden {
		pairs = append(pairs, [2]string{e.A, e.B})
	}
	ids, random := slices.Sorted(maps.Keys(whole)), rand.New(rand.NewPCG(*seed, 1))
	for len(pairs) < 2*len(hidden) {
		if a, b := ids[random.IntN(len(ids))], ids[random.IntN(len(ids))]; a != b && !slices.Contains(whole[a], b) {
			pairs = append(pairs, [2]string{a, b})
		}
	}
	scores := must(db.LinkScores(ctx, pairs))
	isEdge := append(slices.Repeat([]bool{true}, len(hidden)), make([]bool, len(hidden))...)
	stat.SortWeightedLabeled(scores, isEdge, nil)
	found, mistaken, _ := stat.ROC(nil, scores, isEdge, nil)
	return integrate.Trapezoidal(mistaken, found)
}
