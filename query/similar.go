package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/store"
)

// A Hit is one result of a search.
type Hit struct {
	ID    string  `json:"node"`
	Score float64 `json:"score"`
}

// Similar returns the k other nodes whose vectors have the greatest cosine with this node's, best
// first, and ties by id. It looks only where the nearest are likely to be, and so may miss a few unless it is
// Exact; the scores are always exact. It returns fewer than k only if fewer are found to pass the
// filters and MinScore. It leaves out the nodes that an edge of the meaning Hide or Dislike keeps from this one.
// Once searches go on, they get much quicker from an index that is built in the background,
// within CacheBytes, and that follows every write.
func (db *DB) Similar(ctx context.Context, id string, k int, options ...ReadOption) ([]Hit, error) {
	hits, err := db.SimilarToEach(ctx, []string{id}, k, options...)
	return hits[0], err
}

// SimilarToEach returns what Similar does for each id, all from one snapshot and one generation. Exact
// searches share one pass over the graph. If some nodes have no vector, their places are nil and the
// error joins what Similar would return for each.
func (db *DB) SimilarToEach(ctx context.Context, ids []string, k int, options ...ReadOption) (hits [][]Hit, err error) {
	o, err := db.listOptions("Similar", forSimilar, k, options)
	if err == nil {
		hits, err = similarCall.on(ctx, db, o, ids)
	}
	return onePer(len(ids), hits), err
}

var similarCall = declareRead("Similar", (*localGraph).similar)

func (g *localGraph) similar(ctx context.Context, o *readOptions, ids []string) (hits [][]Hit, err error) {
	defer g.meters.searches.Record(meter.Now(), &err)
	hits = make([][]Hit, len(ids))
	var failed error
	err = g.read(ctx, o, ids, func(r *model.Reader, _ *derived.Read) error {
		targets, failures := make([]search.Target, len(ids)), make([]error, len(ids))
		for i := 0; i < len(ids) && !r.View.Stopped(ctx); i++ {
			targets[i].Node = r.View.Number(ids[i])
			targets[i].Vector, failures[i] = r.VectorOf(targets[i].Node, ids[i])
		}
		if err := g.nearest(ctx, r, o, targets, hits); err != nil {
			return err
		}
		failed = errors.Join(failures...)
		return failed
	})
	if !errors.Is(err, failed) {
		clear(hits)
	}
	return hits, err
}

// SimilarToVector is as Similar, for any vector of the model's length that is finite and not all zeros.
func (db *DB) SimilarToVector(ctx context.Context, vector []float32, k int, options ...ReadOption) ([]Hit, error) {
	o, err := db.listOptions("SimilarToVector", forSimilar, k, options)
	if err != nil {
		return nil, err
	}
	return similarToVectorCall.on(ctx, db, o, vector)
}

var similarToVectorCall = declareRead("SimilarToVector", (*localGraph).similarToVector)

func (g *localGraph) similarToVector(ctx context.Context, o *readOptions, vector []float32) (_ []Hit, err error) {
	defer g.meters.searches.Record(meter.Now(), &err)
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
	err = g.read(ctx, o, nil, func(r *model.Reader, _ *derived.Read) error {
		if dim := r.Model.Settings.Dim; len(vector) != dim {
			return fmt.Errorf("%w: the vector has %d numbers, and the model's have %d", ErrInvalid, len(vector), dim)
		}
		return g.nearest(ctx, r, o, []search.Target{{Vector: scaled, Node: csr.None}}, hits)
	})
	if err != nil {
		return nil, err
	}
	return hits[0], nil
}

// nearest fills hits for each target.
func (g *localGraph) nearest(ctx context.Context, r *model.Reader, o *readOptions, targets []search.Target, hits [][]Hit) error {
	criteria := search.Criteria{K: o.Offset + o.K, Floor: o.floor(), Keep: o.on(r.View), Exact: o.Exact}
	found := make([][]search.Hit, len(targets))
	if err := search.Nearest(ctx, r, g.searches.Of(g.name), &criteria, targets, found); err != nil {
		return err
	}
	for i := range found {
		if err := g.searchAgainIfExcluded(ctx, r, criteria, targets[i:i+1], found[i:i+1]); err != nil {
			return err
		}
		page := found[i][min(o.Offset, len(found[i])):]
		hits[i] = slices.Grow([]Hit(nil), len(page))
		for _, hit := range page {
			hits[i] = append(hits[i], Hit(hit))
		}
	}
	reportProperties(r.View, o, hits)
	return g.checkFilters(ctx, r.View, &o.filters, anyResult(found))
}

// searchAgainIfExcluded repeats the search for one target if it has found a node that is not to be offered to it.
// Few do, so the others keep the speed of a batch with no filter.
func (g *localGraph) searchAgainIfExcluded(ctx context.Context, r *model.Reader, criteria search.Criteria, target []search.Target, found [][]search.Hit) error {
	if target[0].Node == csr.None {
		return nil
	}
	excluded := r.View.Excluded(target[0].Node)
	isExcluded := func(number uint32) bool {
		_, is := slices.BinarySearch(excluded, number)
		return is
	}
	if len(excluded) == 0 || !slices.ContainsFunc(found[0], func(hit search.Hit) bool { return isExcluded(r.View.Number(hit.ID)) }) {
		return nil
	}
	narrowed := criteria
	narrowed.Keep = func(number uint32, node store.Node) bool { return !isExcluded(number) && criteria.Keeps(number, node) }
	return search.Nearest(ctx, r, g.searches.Of(g.name), &narrowed, target, found)
}

func anyResult[T any](lists [][]T) bool {
	return slices.ContainsFunc(lists, func(list []T) bool { return len(list) > 0 })
}
