package query

import (
	"context"
	"errors"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/query/internal/search/topk"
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
		const mostNumbers = 1 << 25 // in the targets of one search
		failures, most := make([]error, len(ids)), mostNumbers/r.Model.Settings.Dim
		for first := 0; first < len(ids); first += most {
			targets := make([]search.Target, min(most, len(ids)-first))
			for i := 0; i < len(targets) && !r.View.Stopped(ctx); i++ {
				targets[i].Node = r.View.Number(ids[first+i])
				targets[i].Vector, failures[first+i] = r.VectorOf(targets[i].Node, ids[first+i])
			}
			if err := g.nearest(ctx, r, o, targets, hits[first:]); err != nil {
				return err
			}
		}
		if err := g.finishSearch(ctx, r.View, o, hits); err != nil {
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

// nearest fills hits for each target.
func (g *localGraph) nearest(ctx context.Context, r *model.Reader, o *readOptions, targets []search.Target, hits [][]Hit) error {
	criteria := search.Criteria{K: o.K, Floor: o.floor(), Keep: o.on(r.View), Exact: o.Exact}
	lists := make([][]search.Hit, len(targets))
	for searched := 0; searched < o.Offset+o.K && !r.View.Stopped(ctx); criteria.K *= 2 {
		if criteria.Exact { // its order is the same for every K
			criteria.K = o.Offset + o.K
		}
		found := make([][]search.Hit, len(targets))
		exact, err := search.Nearest(ctx, r, g.searches.Of(g.name), &criteria, targets, found)
		if err != nil {
			return err
		}
		for i := range found {
			if err := g.searchAgainIfExcluded(ctx, r, criteria, targets[i:i+1], found[i:i+1]); err != nil {
				return err
			}
			lists[i] = extend(lists[i], found[i], criteria.K, func(hit search.Hit) string { return hit.ID })
		}
		searched, criteria.Exact = criteria.K, exact
	}
	for i, list := range lists {
		page := pageOf(list, o)
		slices.SortFunc(page, topk.Compare) // it may span two stages
		hits[i] = slices.Grow([]Hit(nil), len(page))
		for _, hit := range page {
			hits[i] = append(hits[i], Hit(hit))
		}
	}
	return nil
}

// finishSearch reports the properties of the hits, and any filter that nothing has.
func (g *localGraph) finishSearch(ctx context.Context, v *store.View, o *readOptions, hits [][]Hit) error {
	reportProperties(v, o, hits)
	return g.checkFilters(ctx, v, &o.filters, anyResult(hits))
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
	_, err := search.Nearest(ctx, r, g.searches.Of(g.name), &narrowed, target, found)
	return err
}

func anyResult[T any](lists [][]T) bool {
	return slices.ContainsFunc(lists, func(list []T) bool { return len(list) > 0 })
}
