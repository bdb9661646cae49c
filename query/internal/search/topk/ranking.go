package topk

import (
	"cmp"
	"slices"
	"strings"
)

// A Ranking sorts once it holds K/surplusShare hits too many: seldom enough to be cheap, and often enough to keep its floor high.
const surplusShare = 4

// A Hit is a node with its score.
type Hit struct {
	ID    string
	Score float64
}

// A Ranking keeps the k best hits that it is offered.
type Ranking struct {
	K     int
	Floor float64 // no hit below this can be among them
	hits  []Hit
}

// Offer considers a hit.
func (r *Ranking) Offer(hit Hit) {
	if !(hit.Score >= r.Floor) {
		return
	}
	r.hits = append(r.hits, hit)
	if len(r.hits) >= r.K+r.K/surplusShare {
		r.Floor = r.Best()[r.K-1].Score
	}
}

// Merge takes in the hits of another ranking.
func (r *Ranking) Merge(other *Ranking) { r.hits = append(r.hits, other.hits...) }

// Best returns the hits kept, best first, and ties by id.
func (r *Ranking) Best() []Hit {
	slices.SortFunc(r.hits, Compare)
	r.hits = r.hits[:min(r.K, len(r.hits))]
	return r.hits
}

// Compare orders hits best first, and ties by id.
func Compare(a, b Hit) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return strings.Compare(a.ID, b.ID)
}
