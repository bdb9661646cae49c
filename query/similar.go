package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// maxHits is the most results that one search returns.
const maxHits = 1_000_000

// A Hit is one result of a search.
type Hit struct {
	ID    string  `json:"node"`
	Score float64 `json:"score"`
}

// Similar returns the k other nodes whose vectors have the greatest cosine with this node's, best
// first, and ties by id. It compares every node that has a vector.
func (db *DB) Similar(ctx context.Context, id string, k int, options ...ReadOption) (hits []Hit, err error) {
	if k < 1 || k > maxHits {
		return nil, fmt.Errorf("%w: k is %d; it must be from 1 to %d", ErrBadSetting, k, maxHits)
	}
	err = db.read(ctx, options, []string{id}, func(r *reader) error {
		vector, err := r.vector(id)
		if err != nil {
			return err
		}
		e, err := r.embedding(ctx, &db.options)
		if err != nil {
			return err
		}
		hits, err = e.nearest(ctx, vector, id, k)
		return err
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}

func (e *Embedding) nearest(ctx context.Context, target []float32, except string, k int) ([]Hit, error) {
	found := make([][]Hit, parallel.Threads(e.options.Threads))
	err := parallel.For(ctx, e.options.Threads, len(e.ids), 1024, func(worker, lo, hi int) {
		vector := make([]float32, e.dim)
		for node := lo; node < hi; node++ {
			clear(vector)
			if id := e.ids[node]; id != except && e.restore(uint32(node), vector) == embed.Restored {
				found[worker] = append(found[worker], Hit{id, cosine(target, vector)})
			}
		}
		if len(found[worker]) > 2*k {
			found[worker] = best(found[worker], k)
		}
	})
	return best(slices.Concat(found...), k), err
}

func best(hits []Hit, k int) []Hit {
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) })
	return hits[:min(k, len(hits))]
}

// cosine returns 0 if either vector is zero.
func cosine(a, b []float32) float64 {
	lengths := math.Sqrt(float64(simd.Dot(a, a)) * float64(simd.Dot(b, b)))
	if lengths == 0 {
		return 0
	}
	return min(max(float64(simd.Dot(a, b))/lengths, -1), 1)
}
