package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// A Hit is one result of a search.
type Hit struct {
	ID    string  `json:"node"`
	Score float64 `json:"score"`
}

// Similar returns the k other nodes whose vectors have the greatest cosine with this node's, best
// first, and ties by id. It looks only where the summary leads it, and so may miss a few unless it is
// Exact; the scores are always exact. It returns fewer than k only if fewer are found to pass the
// filters and MinScore.
func (db *DB) Similar(ctx context.Context, id string, k int, options ...ReadOption) ([]Hit, error) {
	hits, err := db.SimilarToEach(ctx, []string{id}, k, options...)
	return hits[0], err
}

// SimilarToEach returns what Similar does for each id, all from one snapshot and one generation. Exact
// searches share one pass over the graph. If some nodes have no vector, their places are nil and the
// error joins what Similar would return for each.
func (db *DB) SimilarToEach(ctx context.Context, ids []string, k int, options ...ReadOption) ([][]Hit, error) {
	return searchEach(ctx, db, ids, k, options, func(r *reader, q *criteria, hits [][]Hit, failures []error) error {
		targets := make([]target, len(ids))
		for i := 0; i < len(ids) && !r.view.Stopped(ctx); i++ {
			targets[i].node = r.view.Number(ids[i])
			targets[i].vector, failures[i] = r.vector(ids[i])
		}
		return db.nearest(ctx, r, q, targets, hits)
	})
}

// SimilarToVector is as Similar, for any vector of the model's length that is finite and not all zeros.
func (db *DB) SimilarToVector(ctx context.Context, vector []float32, k int, options ...ReadOption) ([]Hit, error) {
	q, err := newCriteria(k, options)
	if err != nil {
		return nil, err
	}
	largest := 0.0
	for _, x := range vector {
		largest = max(largest, math.Abs(float64(x)))
	}
	if !(largest > 0) || math.IsInf(largest, 0) {
		return nil, fmt.Errorf("%w: a vector to search by must be finite and not all zeros", ErrInvalid)
	}
	scaled := make([]float32, len(vector)) // so that its square neither overflows nor vanishes
	for i, x := range vector {
		scaled[i] = float32(float64(x) / largest)
	}
	hits := make([][]Hit, 1)
	err = db.read(ctx, options, nil, func(r *reader) error {
		if dim := r.model.Settings.Dim; len(vector) != dim {
			return fmt.Errorf("%w: the vector has %d numbers, and the model's have %d", ErrInvalid, len(vector), dim)
		}
		return db.nearest(ctx, r, q, []target{{vector: scaled, node: csr.None}}, hits)
	})
	if err != nil {
		return nil, err
	}
	return hits[0], nil
}

// searchEach runs a read that gives each id either results or an error of its own.
func searchEach[T any](ctx context.Context, db *DB, ids []string, k int, options []ReadOption,
	search func(r *reader, q *criteria, results [][]T, failures []error) error,
) ([][]T, error) {
	results := make([][]T, len(ids))
	q, err := newCriteria(k, options)
	if err != nil {
		return results, err
	}
	var failed error
	err = db.read(ctx, options, ids, func(r *reader) error {
		clear(results)
		failures := make([]error, len(ids))
		if err := search(r, q, results, failures); err != nil {
			return err
		}
		failed = errors.Join(failures...)
		return failed
	})
	if !errors.Is(err, failed) {
		clear(results)
	}
	return results, err
}

// A target is what a search looks near.
type target struct {
	vector []float32 // nil if there is nothing to search for
	node   uint32    // whose vector it is, or csr.None; it is left out of the results
}

// nearest fills hits for each target: by a walk on the summary where that will do, and else by a scan.
func (db *DB) nearest(ctx context.Context, r *reader, q *criteria, targets []target, hits [][]Hit) error {
	var left []int
	walkable := !q.exact && r.readsOneStep() && q.k <= max(r.view.Head().Nodes/scanShare, patience)
	for i, t := range targets {
		if t.vector == nil {
			continue
		}
		if walkable {
			// A filter that defeats one walk would defeat the rest.
			hits[i], walkable = db.walk(ctx, r, q, t)
		}
		if !walkable {
			left = append(left, i)
		}
	}
	if len(left) == 0 || r.view.Stopped(ctx) {
		return nil
	}
	return db.scan(ctx, r, q, targets, left, hits)
}

// A ranking keeps the k best hits that it is offered.
type ranking struct {
	k     int
	floor float64 // no hit below this can be among them
	hits  []Hit
}

func (r *ranking) offer(hit Hit) {
	if !(hit.Score >= r.floor) {
		return
	}
	if r.hits = append(r.hits, hit); len(r.hits) >= r.k+r.k/4 {
		r.floor = r.best()[r.k-1].Score
	}
}

func (r *ranking) best() []Hit {
	slices.SortFunc(r.hits, compareHits)
	r.hits = r.hits[:min(r.k, len(r.hits))]
	return r.hits
}

func compareHits(a, b Hit) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return strings.Compare(a.ID, b.ID)
}

// cosine returns 0 if either vector is zero.
func cosine(a, b []float32) float64 {
	lengths := math.Sqrt(float64(simd.Dot(a, a)) * float64(simd.Dot(b, b)))
	if lengths == 0 {
		return 0
	}
	return min(max(float64(simd.Dot(a, b))/lengths, -1), 1)
}

// normalize scales a vector to length 1, unless it is zero.
func normalize(vector []float32) []float32 {
	if square := simd.Dot(vector, vector); square > 0 {
		simd.Scale(float32(1/math.Sqrt(float64(square))), vector)
	}
	return vector
}
