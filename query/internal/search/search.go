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

// Nearest fills hits for each target: by a walk on the summary where that will do, and else by a scan.
func Nearest(ctx context.Context, r *model.Reader, cache Cache, q *Criteria, targets []Target, hits [][]Hit) error {
	var left []int
	walkable := !q.Exact && r.ReadsOneStep() && q.K <= max(r.View.Head().Nodes/scanShare, basePatience)
	for i, t := range targets {
		if t.Vector == nil {
			continue
		}
		if walkable {
			// A filter that defeats one walk would defeat the rest.
			hits[i], walkable = walk(ctx, r, cache, q, t)
		}
		if !walkable {
			left = append(left, i)
		}
	}
	if len(left) == 0 || r.View.Stopped(ctx) {
		return nil
	}
	return scan(ctx, r, q, targets, left, hits)
}
