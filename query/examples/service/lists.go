package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// These bound the work that one request can ask for.
const mostItems, mostOffset = 100, 1000

const trendingWindow = 24 * time.Hour

// A page is part of a list of items, best first.
type page struct {
	Items   []suggestion `json:"items"`
	Popular bool         `json:"popular,omitempty"` // nothing was known about the asker
	Unknown []string     `json:"unknown,omitempty"` // the request's items that the shop has never heard of
}

type suggestion struct {
	Item  string `json:"item"`
	Title string `json:"title,omitempty"`
}

// A source is one of the database's ways to recommend.
type source func(k int, options ...query.ReadOption) ([]query.Recommendation, error)

func (s *shop) forYou(ctx context.Context, r *http.Request) (any, error) {
	return personal(r, s.user(ctx, r.PathValue("id")), merchandising...)
}

func (s *shop) alsoBought(ctx context.Context, r *http.Request) (any, error) {
	return personal(r, s.basket(ctx, r.PathValue("id")))
}

func (s *shop) forBasket(ctx context.Context, r *http.Request) (any, error) {
	return personal(r, s.basket(ctx, r.URL.Query()["item"]...))
}

// next lists what a visitor is likeliest to buy after these items, which are oldest first.
func (s *shop) next(ctx context.Context, r *http.Request) (any, error) {
	return personal(r, s.basket(ctx, r.URL.Query()["item"]...), query.Ordered())
}

// rank puts the results of the shop's own text search in order for a user.
func (s *shop) rank(ctx context.Context, r *http.Request) (any, error) {
	var found []string
	for _, item := range r.URL.Query()["item"] {
		found = append(found, itemPrefix+item)
	}
	return personal(r, s.user(ctx, r.PathValue("id")), query.Among(found...))
}

func (s *shop) trending(ctx context.Context, r *http.Request) (any, error) {
	return list(r, func(k int, options ...query.ReadOption) (results []query.Recommendation, err error) {
		hits, err := s.db.Trending(ctx, k, append(options, query.Window(trendingWindow))...)
		for _, hit := range hits {
			results = append(results, query.Recommendation{Hit: hit})
		}
		return results, err
	})
}

func (s *shop) user(ctx context.Context, id string) source {
	return func(k int, options ...query.ReadOption) ([]query.Recommendation, error) {
		return s.db.Recommend(ctx, userPrefix+id, k, options...)
	}
}

func (s *shop) basket(ctx context.Context, items ...string) source {
	var basket []query.BasketItem
	for _, item := range items {
		basket = append(basket, query.BasketItem{ID: itemPrefix + item})
	}
	return func(k int, options ...query.ReadOption) ([]query.Recommendation, error) {
		return s.db.RecommendForBasket(ctx, basket, k, options...)
	}
}

// forSale are the options that all lists share.
var forSale = []query.ReadOption{
	query.OfType(bought), // with views as evidence
	query.OfKind("item"),
	query.WhereProperties(func(_ query.Node, item query.Properties) bool { return item["in_stock"] != false }),
}

// merchandising favours new releases, and keeps one brand from filling a list.
var merchandising = []query.ReadOption{
	query.Boost(func(_ query.Node, item query.Properties) float64 {
		if released, ok := item["released"].(time.Time); ok && time.Since(released) < 30*24*time.Hour {
			return 0.5
		}
		return 0
	}),
	query.Vary("brand", 3),
}

// personal is list for an asker who may be a stranger.
func personal(r *http.Request, recommend source, own ...query.ReadOption) (page, error) {
	popular := false
	p, err := list(r, recommend, append(slices.Clip(own), query.OrPopular(func(int) { popular = true }))...)
	p.Popular = popular
	return p, err
}

// list returns the page that a request asks for.
func list(r *http.Request, recommend source, own ...query.ReadOption) (page, error) {
	k, kErr := number(r, "k", "10", mostItems)
	offset, offsetErr := number(r, "offset", "0", mostOffset)
	if err := errors.Join(kErr, offsetErr); err != nil {
		return page{}, err
	}
	parameters := r.URL.Query()
	if len(parameters["item"])+len(parameters["without"]) > mostItems {
		return page{}, fmt.Errorf("%w: a request names at most %d items", query.ErrInvalid, mostItems)
	}
	var properties map[string]query.Properties
	var unknown []string
	options := append(slices.Concat(forSale, own), query.Offset(offset), query.WithProperties(&properties), query.ReportUnknown(&unknown))
	for _, item := range parameters["without"] {
		options = append(options, query.Without(itemPrefix+item))
	}
	if category := parameters.Get("category"); category != "" {
		options = append(options, query.WhereProperties(func(_ query.Node, item query.Properties) bool {
			return item.Has("categories", category)
		}))
	}
	results, err := recommend(k, options...)
	if err != nil && !errors.Is(err, query.ErrNoMatch) { // a shop that has sold nothing has nothing to list
		return page{}, err
	}
	p := page{Items: suggestions(results, properties)}
	for _, id := range unknown {
		p.Unknown = append(p.Unknown, strings.TrimPrefix(id, itemPrefix))
	}
	return p, nil
}

func suggestions(results []query.Recommendation, properties map[string]query.Properties) []suggestion {
	items := []suggestion{}
	for _, result := range results {
		title, _ := properties[result.ID]["title"].(string)
		items = append(items, suggestion{strings.TrimPrefix(result.ID, itemPrefix), title})
	}
	return items
}

func number(r *http.Request, name, fallback string, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(r.URL.Query().Get(name), fallback))
	if err != nil || n < 0 || n > most {
		return 0, fmt.Errorf("%w: %s must be a whole number of at most %d", query.ErrInvalid, name, most)
	}
	return n, nil
}
