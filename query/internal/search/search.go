// Package search finds the nodes whose vectors are nearest to a given one.
//
// It has three ways. Package walk reads the few supernodes near the target, and needs no preparation. Package ivf is
// much quicker, and is built once searches go on. A scan compares every node, and is exact.
package search

import (
	"context"

	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search/ivf"
	"github.com/gelsumm/gelsumm/query/internal/search/topk"
	"github.com/gelsumm/gelsumm/query/internal/search/walk"
)

type (
	// Criteria say what a search is to find.
	Criteria = topk.Criteria
	// A Target is what a search looks near.
	Target = topk.Target
	// A Hit is one result.
	Hit = topk.Hit
)

// Nearest fills hits for each target: from the model's index if there is one, or else by a walk on the summary,
// and by a scan where neither will do. It reports whether the scan answered for all.
func Nearest(ctx context.Context, r *model.Reader, cache Cache, q *Criteria, targets []Target, hits [][]Hit) (exact bool, err error) {
	var left []int
	for i, t := range targets {
		if t.Vector != nil {
			left = append(left, i)
		}
	}
	asked := len(left)
	if !q.Exact && q.K <= maxVisited(r) {
		cache.indexes.with(ctx, cache.graph, r, len(left), func(ix *ivf.Index) {
			switch {
			case ix != nil && q.Keep == nil && len(left) > lookUpGrain:
				left, err = nil, lookUpAll(ctx, r, ix, q, targets, left, hits)
			case ix != nil:
				left = lookUpEach(ctx, r, ix, q, targets, left, hits)
			case r.ReadsOnlyRows():
				left = walkEach(ctx, r, cache, q, targets, left, hits)
			}
		})
	}
	if len(left) == 0 || r.View.Stopped(ctx) {
		return false, err
	}
	if r.Model.Settings.Untrained() {
		scanFeatures(ctx, r, q, targets, left, hits)
		return len(left) == asked, nil
	}
	return len(left) == asked, scan(ctx, r, q, targets, left, hits)
}

// walkEach fills hits for the chosen targets in turn, and returns those that it leaves to a scan.
func walkEach(ctx context.Context, r *model.Reader, cache Cache, q *Criteria, targets []Target, chosen []int, hits [][]Hit) (left []int) {
	profiles := cache.profiles.Reader(r.View, r.Model.SummaryRecord(r.View), cache.bytes)
	for i, at := range chosen {
		var finished bool
		hits[at], finished = walk.Search(ctx, r, profiles, q, targets[at], maxVisited(r))
		if !finished || r.View.Stopped(ctx) {
			return chosen[i:] // a filter that defeats one walk would defeat the rest
		}
	}
	return nil
}

// maxVisited returns how many nodes a search may read one at a time before a scan would have been quicker.
func maxVisited(r *model.Reader) int { return max(r.View.Head().Nodes/scanShare, walk.BasePatience) }
