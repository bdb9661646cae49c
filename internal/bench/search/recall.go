package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/gelsumm/gelsumm/query"
)

// recall prints recall@10 under several filters, after training on nine tenths of the edges and again
// after the last tenth is added and as many are removed, with no training between.
func recall(path string) {
	db := load(path)
	defer db.Close()
	var edges []query.Edge
	check(db.View(ctx, func(s *query.Snapshot) error {
		edges = shuffled(slices.Collect(s.Edges()))
		return nil
	}))
	check(db.Train(ctx, query.Settings{}))
	printRecalls("trained", db)
	tenth := len(edges) / 10
	apply(db, nil, edges[:tenth])
	check(db.Train(ctx, query.Settings{}))
	must(db.SimilarToEach(ctx, sample(db), k)) // so that there is a cache to outdate
	apply(db, edges[:tenth], edges[tenth:2*tenth])
	printRecalls("updated", db)
}

func apply(db *query.DB, added, removed []query.Edge) {
	check(db.Update(ctx, func(tx *query.Tx) (err error) {
		for _, e := range added {
			err = errors.Join(err, tx.SetEdge(e.A, e.B, e.Weight))
		}
		for _, e := range removed {
			err = errors.Join(err, tx.RemoveEdge(e.A, e.B))
		}
		return err
	}))
}

// sample returns random nodes that have a vector.
func sample(db *query.DB) (ids []string) {
	check(db.View(ctx, func(s *query.Snapshot) error {
		for node := range s.Nodes() {
			ids = append(ids, node.ID)
		}
		return nil
	}))
	ids = shuffled(ids)[:min(*queries, len(ids))]
	return slices.DeleteFunc(ids, func(id string) bool {
		_, err := db.Vector(ctx, id)
		return err != nil
	})
}

func printRecalls(state string, db *query.DB) {
	ids := sample(db)
	must(db.SimilarToEach(ctx, ids, k)) // which waits for the IVF index
	// One search at a time, since a batch turns to a scan sooner.
	measure := func(options ...query.ReadOption) float64 {
		found := make([][]query.Hit, len(ids))
		for i, id := range ids {
			found[i] = must(db.Similar(ctx, id, k, options...))
		}
		return recallOf(found, must(db.SimilarToEach(ctx, ids, k, append(options, query.Exact())...)))
	}
	oneIn := func(n uint32) query.ReadOption {
		return query.Where(func(node query.Node) bool { return crc32.ChecksumIEEE([]byte(node.ID))%n == 0 })
	}
	fmt.Printf("%s: no filter %.3f, one in 10 %.3f, one in 100 %.3f", state, measure(), measure(oneIn(10)), measure(oneIn(100)))
	if *labels != "" {
		fmt.Printf(", label 1 %.3f", measure(query.WithLabel("1")))
	}
	fmt.Println()
}

// recallOf returns the share of the exact hits that were found, counting a tie with the last as found.
func recallOf(found, exact [][]query.Hit) float64 {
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
