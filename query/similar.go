package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search"
)

// A Hit is one result of a search.
type Hit struct {
	ID    string  `json:"node"`
	Score float64 `json:"score"`
}

// Similar returns the k other nodes whose vectors have the greatest cosine with this node's, best
// first, and ties by id. It looks only where the nearest are likely to be, and so may miss a few unless it is
// Exact; the scores are always exact. It returns fewer than k only if fewer are found to pass the
// filters and MinScore. Once searches go on, they get much quicker from an index that is built in the background,
// within CacheBytes, and that follows every write.
func (db *DB) Similar(ctx context.Context, id string, k int, options ...ReadOption) ([]Hit, error) {
	hits, err := db.SimilarToEach(ctx, []string{id}, k, options...)
	return hits[0], err
}

// SimilarToEach returns what Similar does for each id, all from one snapshot and one generation. Exact
// searches share one pass over the graph. If some nodes have no vector, their places are nil and the
// error joins what Similar would return for each.
func (db *DB) SimilarToEach(ctx context.Context, ids []string, k int, options ...ReadOption) (_ [][]Hit, err error) {
	defer db.meters.searches.Record(meter.Now(), &err)
	return searchEach(ctx, db, ids, k, options, func(r *model.Reader, q *criteria, hits [][]Hit, failures []error) error {
		targets := make([]search.Target, len(ids))
		for i := 0; i < len(ids) && !r.View.Stopped(ctx); i++ {
			targets[i].Node = r.View.Number(ids[i])
			targets[i].Vector, failures[i] = r.VectorOf(targets[i].Node, ids[i])
		}
		return db.nearest(ctx, r, q, targets, hits)
	})
}

// SimilarToVector is as Similar, for any vector of the model's length that is finite and not all zeros.
func (db *DB) SimilarToVector(ctx context.Context, vector []float32, k int, options ...ReadOption) (_ []Hit, err error) {
	defer db.meters.searches.Record(meter.Now(), &err)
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
	err = db.read(ctx, options, nil, func(r *model.Reader) error {
		if dim := r.Model.Settings.Dim; len(vector) != dim {
			return fmt.Errorf("%w: the vector has %d numbers, and the model's have %d", ErrInvalid, len(vector), dim)
		}
		defer reportProperties(r.View, &q.readOptions, hits)
		if err := db.nearest(ctx, r, q, []search.Target{{Vector: scaled, Node: csr.None}}, hits); err != nil {
			return err
		}
		return checkFilters(ctx, r.View, &q.readOptions, hits)
	})
	if err != nil {
		return nil, err
	}
	return hits[0], nil
}

// searchEach runs a read that gives each id either results or an error of its own.
func searchEach[T result](ctx context.Context, db *DB, ids []string, k int, options []ReadOption,
	answer func(r *model.Reader, q *criteria, results [][]T, failures []error) error,
) ([][]T, error) {
	results := make([][]T, len(ids))
	q, err := newCriteria(k, options)
	if err != nil {
		return results, err
	}
	var failed error
	err = db.read(ctx, options, ids, func(r *model.Reader) error {
		clear(results)
		failures := make([]error, len(ids))
		if err := answer(r, q, results, failures); err != nil {
			return err
		}
		if err := checkFilters(ctx, r.View, &q.readOptions, results); err != nil {
			return err
		}
		reportProperties(r.View, &q.readOptions, results)
		failed = errors.Join(failures...)
		return failed
	})
	if !errors.Is(err, failed) {
		clear(results)
	}
	return results, err
}

// nearest fills hits for each target.
func (db *DB) nearest(ctx context.Context, r *model.Reader, q *criteria, targets []search.Target, hits [][]Hit) error {
	found := make([][]search.Hit, len(targets))
	err := search.Nearest(ctx, r, db.searches.Of(db.name), q.on(r.View), targets, found)
	for i, some := range found {
		hits[i] = slices.Grow([]Hit(nil), len(some))
		for _, hit := range some {
			hits[i] = append(hits[i], Hit(hit))
		}
	}
	return err
}
