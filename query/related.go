package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/traverse"
	"github.com/gelsumm/gelsumm/store"
)

// A RelatedNode is a node with its personalized PageRank.
type RelatedNode struct {
	Hit
	// Path comes with WithPaths. It is the likeliest walk that the query found from a starting node to this one, with both.
	Path []string `json:"path,omitempty"`
}

// WithPaths gives each RelatedNode its Path.
func WithPaths() ReadOption { return func(o *readOptions) { o.WithPaths = true } }

// Related returns the k other nodes with the highest PageRank from this one, best first and ties by id. A score is the
// share of its time that a random walk spends at the node. The walk follows edges as Expand does, in proportion to
// their weights. It restarts with probability 0.15 at each step, and wherever it cannot go on.
//
// The scores are estimates from the part of the graph that decides the ranking, so a node near the last place may be
// missed. With Exact they are right to 1e-10, and all that the walk can reach may be read.
func (db *DB) Related(ctx context.Context, id string, k int, options ...ReadOption) ([]RelatedNode, error) {
	return db.RelatedToBasket(ctx, []BasketItem{{ID: id}}, k, options...)
}

// RelatedToBasket is Related for a walk that restarts at any node of the basket, in proportion to their weights. If only
// some of the nodes are unknown, it returns the results for the others together with their ErrUnknownNode.
func (db *DB) RelatedToBasket(ctx context.Context, basket []BasketItem, k int, options ...ReadOption) ([]RelatedNode, error) {
	o, err := db.traversalOptions("Related", k, options, "MinScore", "Offset", "Exact", "WithPaths")
	if err != nil {
		return nil, err
	}
	return relatedCall.on(ctx, db, o, basket)
}

var relatedCall = declareRead("Related", (*localGraph).related)

func (g *localGraph) related(ctx context.Context, o *readOptions, basket []BasketItem) (found []RelatedNode, err error) {
	if len(basket) == 0 {
		return nil, fmt.Errorf("%w: the basket is empty", ErrInvalid)
	}
	var unknown []error
	err = g.traverse(ctx, o, func(v *store.View, rules traverse.Rules) (err error) {
		var seeds []traverse.Seed
		for i := 0; i < len(basket) && !v.Stopped(ctx); i++ {
			weight := cmp.Or(basket[i].Weight, 1)
			if err := limits.Weight(weight); err != nil {
				return model.NodeError(err, basket[i].ID)
			}
			if basket[i].Type != "" || !basket[i].Time.IsZero() {
				return fmt.Errorf("%w: Related reads only the ids and weights of a basket, and %.200q has a type or a time", ErrInvalid, basket[i].ID)
			}
			if number, err := numberOf(v, basket[i].ID); err != nil {
				unknown = append(unknown, err)
			} else {
				seeds = append(seeds, traverse.Seed{Node: number, Weight: weight})
			}
		}
		found, err = g.rank(ctx, v, o, func(n int) ([]traverse.Ranked, error) {
			return traverse.New(ctx, v, rules).Related(seeds, o.ranking(n, false))
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, errors.Join(unknown...)
}

func (o *readOptions) ranking(n int, listSeeds bool) traverse.Ranking {
	return traverse.Ranking{K: n, Floor: o.floor(), Exact: o.Exact, Paths: o.WithPaths, ListSeeds: listSeeds}
}

// rank returns the page of related nodes that the options ask for. best estimates the first n.
func (g *localGraph) rank(ctx context.Context, v *store.View, o *readOptions, best func(n int) ([]traverse.Ranked, error)) (_ []RelatedNode, err error) {
	var list []traverse.Ranked
	for n, more := o.K, true; more && err == nil && len(list) < o.Offset+o.K; n *= 2 {
		var ranked []traverse.Ranked
		ranked, err = best(n)
		list = extend(list, ranked, n, func(r traverse.Ranked) string { return r.ID })
		more = len(ranked) == n
	}
	var page []RelatedNode
	for _, r := range pageOf(list, o) {
		page = append(page, RelatedNode{Hit{r.ID, r.Score}, r.Path})
	}
	reportProperties(v, o, [][]RelatedNode{page})
	return page, g.explained(ctx, v, o, len(list) > 0, err)
}
