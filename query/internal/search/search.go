// Package search finds the nodes whose vectors are nearest to a given one.
package search

import (
	"context"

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
	if !q.Exact && q.K <= mostVisited(r) {
		var search func(Target) ([]Hit, bool)
		switch a := cache.atlases.atlasFor(ctx, cache.graph, r, len(left)); {
		case a != nil && q.Keep == nil && len(left) > lookUpGrain:
			return lookUpAll(ctx, r, a, q, targets, left, hits)
		case a != nil:
			search = func(t Target) ([]Hit, bool) { return lookUp(ctx, r, a, q, t) }
		case r.ReadsOneStep():
			search = func(t Target) ([]Hit, bool) { return walk(ctx, r, cache, q, t) }
		}
		for search != nil && len(left) > 0 && !r.View.Stopped(ctx) {
			var finished bool
			if hits[left[0]], finished = search(targets[left[0]]); !finished {
				break // a filter that defeats one search would defeat the rest
			}
			left = left[1:]
		}
	}
	if len(left) == 0 || r.View.Stopped(ctx) {
		return nil
	}
	return scan(ctx, r, q, targets, left, hits)
}

// mostVisited returns how many nodes a search may read one at a time before a scan would have been quicker.
func mostVisited(r *model.Reader) int { return max(r.View.Head().Nodes/scanShare, basePatience) }
