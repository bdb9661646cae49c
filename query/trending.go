package query

import (
	"cmp"
	"context"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/store"
)

// Window makes Trending count the edges of this last stretch of time, and list only the nodes that have one.
// As for expiry, it ends at the graph's latest time.
func Window(d time.Duration) ReadOption { return func(o *readOptions) { o.Window = &d } }

// Trending returns the k nodes that have gained the most edges lately. A score is a count of edges. Without Window an
// edge counts less as it ages, down to 0.01; if its type has no times, it counts 1. Without OfType the type is the
// graph's commonest Interest. If that is undirected and joins two kinds, such as users and items, a filter must choose
// between them, or the error is ErrBadSetting.
//
// It needs no model, and sees each write at once. The first call for a type and a window reads the graph's edges.
// The list is for nobody in particular, so no dislike or hide applies; for one node's, see OrPopular.
func (db *DB) Trending(ctx context.Context, k int, options ...ReadOption) ([]Hit, error) {
	o, err := db.listOptions("Trending", forTrending, k, options)
	if err != nil {
		return nil, err
	}
	return trendingCall.on(ctx, db, o, none{})
}

var trendingCall = declareRead("Trending", (*localGraph).trending)

func (g *localGraph) trending(ctx context.Context, o *readOptions, _ none) (hits []Hit, err error) {
	var window int64
	if o.Window != nil {
		window = o.Window.Milliseconds()
	}
	err = g.view(func(v *store.View) error {
		question, err := g.question(v, o)
		if err = cmp.Or(ctx.Err(), g.mustExist(v), err); err != nil {
			return err
		}
		answer := recommend.Trending(ctx, v, question, window)
		if answer.Err != nil {
			return answer.Err
		}
		for _, r := range answer.Results {
			hits = append(hits, Hit(r.Hit))
		}
		o.notes.Unknown = answer.Unknown
		reportProperties(v, o, [][]Hit{hits})
		return g.checkFilters(ctx, v, &o.filters, len(hits) > 0)
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}
