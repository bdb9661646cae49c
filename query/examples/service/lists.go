package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query"
)

// These bound the work that one request can ask for.
const mostItems, mostOffset = 100, 1000

// A page is part of a list of items, best first.
type page struct {
	Items   []suggestion `json:"items"`
	Popular bool         `json:"popular,omitempty"` // nothing was known about the asker
}

type suggestion struct {
	Item  string `json:"item"`
	Title string `json:"title,omitempty"`
}

// A source is one of the database's ways to recommend.
type source func(k int, options ...query.ReadOption) ([]query.Recommendation, error)

func (s *shop) forYou(ctx context.Context, r *http.Request) (any, error) {
	return list(r, func(k int, options ...query.ReadOption) ([]query.Recommendation, error) {
		return s.db.Recommend(ctx, userPrefix+r.PathValue("id"), k, options...)
	})
}

func (s *shop) alsoBought(ctx context.Context, r *http.Request) (any, error) {
	return list(r, s.basket(ctx, r.PathValue("id")))
}

func (s *shop) forBasket(ctx context.Context, r *http.Request) (any, error) {
	items := r.URL.Query()["item"]
	if len(items) > mostItems {
		return nil, fmt.Errorf("%w: a basket holds at most %d items", query.ErrInvalid, mostItems)
	}
	return list(r, s.basket(ctx, items...))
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

// list returns the page that a request asks for.
func list(r *http.Request, recommend source) (page, error) {
	k, kErr := number(r, "k", "10", mostItems)
	offset, offsetErr := number(r, "offset", "0", mostOffset)
	if err := errors.Join(kErr, offsetErr); err != nil {
		return page{}, err
	}
	p := page{Items: []suggestion{}}
	var properties map[string]query.Properties
	results, err := recommend(k,
		query.OfType(bought), // with views as evidence
		query.OfKind("item"),
		query.Offset(offset),
		query.WhereProperties(func(_ query.Node, item query.Properties) bool { return item["in_stock"] != false }),
		query.WithProperties(&properties),
		query.OrPopular(func(int) { p.Popular = true }),
	)
	// A basket's unknown items are left out, and a shop that has sold nothing has nothing to list.
	if err != nil && !errors.Is(err, query.ErrUnknownNode) && !errors.Is(err, query.ErrNoMatch) {
		return page{}, err
	}
	for _, result := range results {
		title, _ := properties[result.ID]["title"].(string)
		p.Items = append(p.Items, suggestion{strings.TrimPrefix(result.ID, itemPrefix), title})
	}
	return p, nil
}

func number(r *http.Request, name, fallback string, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(r.URL.Query().Get(name), fallback))
	if err != nil || n < 0 || n > most {
		return 0, fmt.Errorf("%w: %s must be a whole number of at most %d", query.ErrInvalid, name, most)
	}
	return n, nil
}
