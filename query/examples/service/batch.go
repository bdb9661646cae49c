package main

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// A mailing is one user's line of the nightly batch.
type mailing struct {
	User  string       `json:"user"`
	Items []suggestion `json:"items"`
}

// everyone sends each user's list as a line of JSON, as soon as it is made.
func (s *shop) everyone(w http.ResponseWriter, r *http.Request) {
	const k = 3
	ctx, encoder := r.Context(), json.NewEncoder(w)
	var users []string
	err := s.db.View(ctx, func(snapshot *query.Snapshot) error {
		for node := range snapshot.Nodes() {
			if node.Kind == "user" {
				users = append(users, node.ID)
			}
		}
		return nil
	})
	var properties map[string]query.Properties
	options := append(slices.Concat(forSale, merchandising), query.OrPopular(nil), query.WithProperties(&properties))
	w.Header().Set("Content-Type", "application/jsonl")
	for list, failure := range s.db.Recommendations(ctx, slices.Values(users), k, options...) {
		err = errors.Join(err, failure)
		if err != nil {
			break
		}
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience)) // without it, the server's own holds
		err = encoder.Encode(mailing{strings.TrimPrefix(list.ID, userPrefix), suggestions(list.Results, properties)})
	}
	if err != nil && !errors.Is(err, query.ErrNoMatch) {
		slog.Error("the batch failed", "error", err)
		panic(http.ErrAbortHandler) // so that the client cannot take a part for the whole
	}
}
