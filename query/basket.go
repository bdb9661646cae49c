package query

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/store"
)

// A BasketItem is a node in a basket. A basket may hold a node more than once.
type BasketItem struct {
	ID string `json:"node"`
	// Weight is 1 if it is 0. Only the ratios of the weights count.
	Weight float64 `json:"weight,omitempty"`
	// Type is the type of the event, such as "viewed". If it is empty, it is the type that is asked for.
	// The node of a Dislike or a Hide is never offered.
	Type string `json:"type,omitempty"`
	// Time orders the items, which makes the basket a session. Items with one time have no order among them.
	Time time.Time `json:"time,omitzero"`
}

// Ordered says that a basket is a session, oldest first, whatever times its items have. The results are what is
// likely to come next. Add Known where the next item may repeat an earlier one.
func Ordered() ReadOption { return func(o *readOptions) { o.Ordered = true } }

// RecommendForBasket returns what Recommend would for a new node with edges to those in the basket, and writes
// nothing. For one item, that is what the people who have it also have; for a session, see Ordered. An unknown node is
// skipped, and named by ReportUnknown. If all are unknown, the error is ErrUnknownNode, unless OrPopular is given.
func (db *DB) RecommendForBasket(ctx context.Context, basket []BasketItem, k int, options ...ReadOption) ([]Recommendation, error) {
	o, err := db.listOptions("RecommendForBasket", forRecommend|basketOptions, k, options)
	if err != nil {
		return nil, err
	}
	return basketCall.on(ctx, db, o, basket)
}

var basketCall = declareRead("RecommendForBasket", (*localGraph).recommendForBasket)

func (g *localGraph) recommendForBasket(ctx context.Context, o *readOptions, basket []BasketItem) ([]Recommendation, error) {
	ids, items := make([]string, len(basket)), make([]recommend.BasketItem, len(basket))
	var types []string
	for i, item := range basket {
		ids[i], items[i] = item.ID, recommend.BasketItem{ID: item.ID, Weight: cmp.Or(item.Weight, 1), Type: item.Type, Time: store.NoTime}
		if item.Type != "" {
			types = append(types, item.Type)
		}
		if !item.Time.IsZero() {
			items[i].Time = item.Time.UnixMilli()
		}
		if err := limits.Weight(items[i].Weight); err != nil {
			return nil, model.NodeError(err, item.ID)
		}
	}
	results, err := g.recommendEach(ctx, o, ids, 1, func(s *recommend.Session, _ int) recommend.Answer {
		if len(ids) == 0 && !s.Popular {
			return recommend.Answer{Err: fmt.Errorf("%w: the basket is empty", ErrInvalid)}
		}
		if err := checkTypes(s.View(), types...); err != nil {
			return recommend.Answer{Err: err}
		}
		return s.ForBasket(items)
	})
	return results[0], err
}
