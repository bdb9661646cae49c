// Package topk states what a search looks for, and keeps its best hits.
package topk

import "github.com/gelsumm/gelsumm/store"

// RoundingSlack covers the difference between two float32 computations of one cosine.
const RoundingSlack = 1e-4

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
