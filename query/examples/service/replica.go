package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/replica"
)

// runReplica is run for one of several copies. It listens only once it has caught up, so that until then a client is
// refused at once, and tries another copy. docs/replicas.md explains the rest.
func runReplica(ctx context.Context, address, dir, url string, deadline time.Duration) (err error) {
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.RetryOnFailedConnect(true))
	if err != nil {
		return err
	}
	defer conn.Close()
	r, err := replica.Open(ctx, dir, conn, &replica.Options{Database: query.Options{Serve: true, Wait: patience, Logger: slog.Default()}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	if err := r.Sync(ctx); err != nil {
		return err
	}
	if err := prepare(ctx, r.DB); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	s := &shop{db: r.DB, replica: r, deadline: deadline}
	return s.serve(ctx, listener)
}

// ready answers a load balancer's check.
func (s *shop) ready(context.Context, *http.Request) (any, error) {
	if s.replica != nil {
		if err := s.replica.Ready(); err != nil {
			return nil, errors.Join(errNotReady, err)
		}
	}
	return map[string]bool{"ready": true}, nil
}

var errNotReady = errors.New("not ready")

// elsewhere reports whether a request that failed should be sent to another copy.
func elsewhere(err error) bool {
	for _, cause := range []error{errNotReady, query.ErrInDoubt, replica.ErrUnavailable, replica.ErrBehind, replica.ErrWrongLog} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}
