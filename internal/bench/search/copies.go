package main

import (
	"fmt"
	"math"

	"github.com/gelsumm/gelsumm/query"
)

// copies gives new nodes four fifths of the edges of random nodes that have ten or more, and prints how often
// the nearest node to one is its original: with no training since, and after one.
func copies(path string) {
	const fewestEdges, kept = 10, 0.8
	db := load(path)
	defer db.Close()
	check(db.Train(ctx, query.Settings{}))
	var originals, ids []string
	var edges []query.Edge
	check(db.View(ctx, func(s *query.Snapshot) error {
		var all []string
		for node := range s.Nodes() {
			all = append(all, node.ID)
		}
		for _, original := range shuffled(all) {
			var own []query.Edge
			id := "copy of " + original
			for neighbor, weight := range s.Neighbors(original) {
				own = append(own, query.Edge{A: id, B: neighbor, Weight: weight})
			}
			if len(own) < fewestEdges {
				continue
			}
			edges = append(edges, shuffled(own)[:int(math.Round(kept*float64(len(own))))]...)
			originals, ids = append(originals, original), append(ids, id)
			if len(ids) == *queries {
				break
			}
		}
		return nil
	}))
	apply(db, edges, nil)
	found := func() (share float64) {
		for i, hits := range must(db.SimilarToEach(ctx, ids, 1)) {
			if hits[0].ID == originals[i] {
				share += 100 / float64(len(ids))
			}
		}
		return share
	}
	before := found()
	check(db.Refresh(ctx))
	fmt.Printf("%d copies find their original first: %.1f%% at once, %.1f%% after a refresh\n", len(ids), before, found())
}
