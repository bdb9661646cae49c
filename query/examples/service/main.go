// Service recommends a shop's items over HTTP, from a stream of views and purchases. docs/tutorial.md explains it.
//
//	POST /events                  stores JSON Lines of events, each exactly once
//	GET  /events/next             gives the offset to resume the stream from
//	PUT  /items/{id}              sets an item's title, stock, brand, categories and release date
//	POST /users/{id}/sign-in      merges a visitor into a user
//	GET  /users/{id}/for-you      lists what a user is likeliest to buy
//	GET  /items/{id}/also-bought  lists what an item's buyers also buy
//	GET  /basket?item=a&item=b    lists what goes with these items
//	GET  /next?item=a&item=b      lists what comes after these items
//	GET  /users/{id}/rank?item=a  puts these items in order for a user
//	GET  /trending                lists what has sold most in the last day
//	GET  /everyone                streams every user's list
//	GET  /ready                   says whether this copy should get requests
//	GET  /metrics                 gives the database's counters and timings
//
// The lists take k, their length; offset, the number of items to skip; category; and without, an item to leave out.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// patience bounds a slow client, a write, and the wait for running requests at shutdown.
const patience = 10 * time.Second

func main() {
	dir := flag.String("db", "data", "the database's `folder`")
	address := flag.String("listen", "localhost:8080", "the `address` to serve on")
	deadline := flag.Duration("deadline", 100*time.Millisecond, "the longest that a list may take")
	nats := flag.String("nats", "", "run as one of several copies, with the NATS servers at this `URL`")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	var err error
	if *nats != "" {
		err = runReplica(ctx, *address, *dir, *nats, *deadline)
	} else if listener, failed := net.Listen("tcp", *address); failed != nil {
		err = failed
	} else {
		err = run(ctx, listener, *dir, *deadline)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		slog.Error("the service failed", "error", err)
		os.Exit(1)
	}
}

// run serves until ctx ends. It then finishes the requests that are running, and closes the database.
func run(ctx context.Context, listener net.Listener, dir string, deadline time.Duration) error {
	defer listener.Close()
	db, err := openShop(ctx, dir)
	if err != nil {
		return err
	}
	s := &shop{db: db, deadline: deadline}
	return errors.Join(s.serve(ctx, listener), db.Close())
}

func (s *shop) serve(ctx context.Context, listener net.Listener) (err error) {
	server := &http.Server{Handler: s.routes(), ReadTimeout: patience, WriteTimeout: 3 * patience}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	slog.Info("serving", "address", listener.Addr())

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return errors.Join(err, server.Shutdown(grace))
}
