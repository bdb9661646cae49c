// Service takes events and serves related items.
//
//	go run ./query/examples/service -db data
//	curl localhost:8080/events -d '{"user": "ada", "item": "dune"}'
//	curl localhost:8080/items/dune/related
//	curl localhost:8080/users/ada/recommended
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

func main() {
	dir := flag.String("db", "data", "the database's `folder`")
	address := flag.String("listen", "localhost:8080", "the `address` to serve on")
	flag.Parse()
	db, err := query.Open(*dir, nil)
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: *address, Handler: newHandler(db), ReadTimeout: 10 * time.Second}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(interrupted, func() { _ = server.Close() })
	log.Print(errors.Join(server.ListenAndServe(), db.Close()))
	stop()
}

// Users and items are nodes of one graph, so a prefix keeps their ids apart.
const userPrefix, itemPrefix = "user:", "item:"

func newHandler(db *query.DB) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /events", func(w http.ResponseWriter, r *http.Request) {
		var event struct{ User, Item string }
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(&event) != nil || event.User == "" || event.Item == "" {
			http.Error(w, `an event is {"user": "...", "item": "..."}`, http.StatusBadRequest)
			return
		}
		user, item := userPrefix+event.User, itemPrefix+event.Item
		reply(w, nil, db.Update(r.Context(), func(tx *query.Tx) error {
			return errors.Join(tx.SetKind(item, "item"), tx.SetEdge(user, item, tx.Weight(user, item)+1))
		}))
	})
	mux.HandleFunc("GET /items/{id}/related", func(w http.ResponseWriter, r *http.Request) {
		hits, err := db.Similar(r.Context(), itemPrefix+r.PathValue("id"), 10, query.OfKind("item"))
		reply(w, hits, err)
	})
	mux.HandleFunc("GET /users/{id}/recommended", func(w http.ResponseWriter, r *http.Request) {
		results, err := db.Recommend(r.Context(), userPrefix+r.PathValue("id"), 10, query.OfKind("item"))
		var hits []query.Hit
		for _, result := range results {
			hits = append(hits, result.Hit)
		}
		reply(w, hits, err)
	})
	return mux
}

// reply sends the items as a JSON list.
func reply(w http.ResponseWriter, hits []query.Hit, err error) {
	switch {
	case errors.Is(err, query.ErrUnknownNode):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, query.ErrInvalid):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil && !errors.Is(err, query.ErrNotEmbedded): // such an item has nothing related yet
		log.Print(err)
		http.Error(w, "the database failed", http.StatusInternalServerError)
	default:
		items := []string{}
		for _, hit := range hits {
			items = append(items, strings.TrimPrefix(hit.ID, itemPrefix))
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(items) // fails only if the client has gone
	}
}
