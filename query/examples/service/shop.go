package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/replica"
)

// The types of edge, which lead from a user to an item.
const viewed, bought = "viewed", "bought"

// Users and items are nodes of one graph, so a prefix keeps their ids apart.
const userPrefix, itemPrefix = "user:", "item:"

// mostBodyBytes bounds a request, and with it a transaction: about 10,000 events.
const mostBodyBytes = 1 << 20

// A shop answers requests from its database. It is safe for concurrent use.
type shop struct {
	db       *query.DB
	replica  *replica.Replica // nil unless it is one of several copies
	deadline time.Duration    // for a list
}

// openShop returns a database that is ready to recommend.
func openShop(ctx context.Context, dir string) (*query.DB, error) {
	db, err := query.Open(dir, &query.Options{Serve: true, Logger: slog.Default()})
	if err != nil {
		return nil, err
	}
	if err := prepare(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func prepare(ctx context.Context, db *query.DB) error {
	return errors.Join(
		db.SetFactor(ctx, viewed, 0.2),           // a view says less than a purchase,
		db.SetKeep(ctx, viewed, 90*24*time.Hour), // and is forgotten after 90 days
		prepareLists(ctx, db),
	)
}

// prepareLists does what the first requests would have to wait for.
func prepareLists(ctx context.Context, db *query.DB) error {
	if err := db.PrepareRecommender(ctx); err != nil {
		return err
	}
	_, err := db.Trending(ctx, 1, query.OfType(bought), query.Window(trendingWindow))
	if errors.Is(err, query.ErrNoMatch) { // nothing has been sold
		return nil
	}
	return errors.Join(err, db.PrepareRecommender(ctx, query.OfType(bought)))
}

func (s *shop) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /events", within(patience, s.postEvents))
	mux.Handle("GET /events/next", within(patience, s.getNextOffset))
	mux.Handle("PUT /items/{id}", within(patience, s.putItem))
	mux.Handle("POST /users/{id}/sign-in", within(patience, s.signIn))
	mux.Handle("GET /users/{id}/for-you", within(s.deadline, s.forYou))
	mux.Handle("GET /items/{id}/also-bought", within(s.deadline, s.alsoBought))
	mux.Handle("GET /basket", within(s.deadline, s.forBasket))
	mux.Handle("GET /next", within(s.deadline, s.next))
	mux.Handle("GET /users/{id}/rank", within(s.deadline, s.rank))
	mux.Handle("GET /trending", within(s.deadline, s.trending))
	mux.HandleFunc("GET /everyone", s.everyone)
	mux.Handle("GET /ready", within(patience, s.ready))
	mux.Handle("GET /metrics", within(patience, s.metrics))
	return http.MaxBytesHandler(mux, mostBodyBytes)
}

func (s *shop) metrics(context.Context, *http.Request) (any, error) { return s.db.Metrics() }

// within gives answer a deadline, and sends what it returns as JSON.
func within(deadline time.Duration, answer func(context.Context, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), deadline)
		defer cancel()
		body, err := answer(ctx, r)
		status := statusOf(err)
		if status == http.StatusInternalServerError {
			slog.Error("a request failed", "route", r.Pattern, "error", err)
			err = errors.New("the database failed")
		}
		if err != nil {
			body = map[string]string{"error": err.Error()}
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
	}
}

func statusOf(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.As(err, new(*http.MaxBytesError)), errors.Is(err, query.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, query.ErrInvalid), errors.Is(err, query.ErrBadSetting):
		return http.StatusBadRequest
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled), errors.Is(err, query.ErrClosed), elsewhere(err):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
