package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/analysis/outlier"
	"github.com/gelsumm/gelsumm/query/internal/model"
)

// Outliers returns the k nodes that least fit their neighbours, or with a k of 0 all, the oddest first and ties
// by id. A score is near 0 for a node whose vector is like its neighbours', and grows as they differ. A node
// without an edge or a vector has none. The filters and MinScore choose the results. It loads the whole
// graph and every vector for the call.
func (db *DB) Outliers(ctx context.Context, k int, options ...ReadOption) ([]Hit, error) {
	if k < 0 {
		return nil, fmt.Errorf("%w: k is %d; it must be at least 1, or 0 for every node", ErrBadSetting, k)
	}
	o, err := db.readOptions("Outliers", forOutliers, options)
	if err != nil {
		return nil, err
	}
	return outliersCall.on(ctx, db, o, k)
}

var outliersCall = declareRead("Outliers", (*localGraph).outliers)

func (g *localGraph) outliers(ctx context.Context, o *readOptions, k int) (hits []Hit, err error) {
	err = g.readAll(ctx, o, func(r *model.Reader, loaded *model.Loaded) (err error) {
		const hitBytes = 24 + 1 // and whether it is wanted
		if err := r.CheckMemory("comparing", outlier.Bytes(loaded)+hitBytes*loaded.Nodes); err != nil {
			return err
		}
		scores, err := outlier.Scores(ctx, loaded, g.env.Threads)
		if err != nil {
			return err
		}
		wanted, count := o.wanted(ctx, r.View, loaded.IDs)
		if err := g.checkFilters(ctx, r.View, &o.filters, count > 0); err != nil {
			return err
		}
		hits = make([]Hit, 0, count)
		for node, score := range scores {
			if wanted[node] && score >= o.floor() { // which NaN is not
				hits = append(hits, Hit{loaded.IDs[node], score})
			}
		}
		slices.SortFunc(hits, func(a, b Hit) int {
			if a.Score != b.Score {
				return cmp.Compare(b.Score, a.Score)
			}
			return cmp.Compare(a.ID, b.ID)
		})
		hits = hits[min(o.Offset, len(hits)):]
		if k > 0 && k < len(hits) {
			hits = slices.Clone(hits[:k])
		}
		reportProperties(r.View, o, [][]Hit{hits})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}
