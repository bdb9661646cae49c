// Package search finds the nodes whose vectors are nearest to a given one.
package search

import (
	"context"

	"github.com/gelsumm/gelsumm/query/internal/atlas"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// Criteria say which results a search wants.
type Criteria struct {
	K     int
	Floor float64                                   // the least score
	Keep  func(number uint32, node store.Node) bool // nil keeps all
	Exact bool
}

// Keeps reports whether a node may be a result.
func (q *Criteria) Keeps(number uint32, node store.Node) bool {
	return q.Keep == nil || q.Keep(number, node)
}

// A Target is what a search looks near.
type Target struct {
	Vector []float32 // nil if there is nothing to search for
	Node   uint32    // whose vector it is, or csr.None; it is left out of the results
}

// Nearest fills hits for each target: from the model's atlas if there is one, or else by a walk on the summary,
// and by a scan where neither will do.
func Nearest(ctx context.Context, r *model.Reader, cache Cache, q *Criteria, targets []Target, hits [][]Hit) error {
	var left []int
	for i, t := range targets {
		if t.Vector != nil {
			left = append(left, i)
		}
	}
	var err error
	if !q.Exact && q.K <= mostVisited(r) {
		cache.atlases.with(ctx, cache.graph, r, len(left), func(a *atlas.Atlas) {
			switch {
			case a != nil && q.Keep == nil && len(left) > lookUpGrain:
				left, err = nil, lookUpAll(ctx, r, a, q, targets, left, hits)
			case a != nil:
				left = lookUpEach(ctx, r, a, q, targets, left, hits)
			case r.ReadsOneStep():
				left = walkEach(ctx, r, cache, q, targets, left, hits)
			}
		})
	}
	if len(left) == 0 || r.View.Stopped(ctx) {
		return err
	}
	return scan(ctx, r, q, targets, left, hits)
}

// walkEach fills hits for the chosen targets in turn, and returns those that it leaves to a scan.
func walkEach(ctx context.Context, r *model.Reader, cache Cache, q *Criteria, targets []Target, chosen []int, hits [][]Hit) (left []int) {
	for i, at := range chosen {
		var finished bool
		if hits[at], finished = walk(ctx, r, cache, q, targets[at]); !finished || r.View.Stopped(ctx) {
			return chosen[i:] // a filter that defeats one walk would defeat the rest
		}
	}
	return nil
}

// mostVisited returns how many nodes a search may read one at a time before a scan would have been quicker.
func mostVisited(r *model.Reader) int { return max(r.View.Head().Nodes/scanShare, basePatience) }
