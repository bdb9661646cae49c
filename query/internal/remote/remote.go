// Package remote is the protocol between a connected handle and the program that has the database open.
//
// The handle reads keys through the socket, as package store describes, and sends that program its
// writes and trainings to carry out, one request to a connection.
package remote

import (
	"context"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/wire"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

// The verbs of requests. Releases must agree on them.
const (
	Update     = "update"
	Import     = "import"
	Train      = "train"
	Refresh    = "refresh"
	Cancel     = "cancel"
	Prepare    = "prepare"
	Purge      = "purge"
	Repair     = "repair"
	DropModel  = "drop model"
	DropGraph  = "drop graph"
	SetFactor  = "factor"
	SetMeaning = "meaning"
	SetKeep    = "keep"
	Expire     = "expire"
	Fit        = "fit"

	storeVerb = "store"
	pingVerb  = "ping"
)

// A Request opens a connection. With storeVerb, package store's conversation follows.
type Request struct {
	Verb     string
	Graph    string         `msgpack:",omitempty"`
	Settings embed.Settings `msgpack:",omitempty"` // for a training, or to name a model
	Edits    edit.List      `msgpack:",omitempty"`
	Sum      bool           `msgpack:",omitempty"`

	Type    string        `msgpack:",omitempty"`
	Factor  float64       `msgpack:",omitempty"`
	Meaning store.Meaning `msgpack:",omitempty"`
	Keep    time.Duration `msgpack:",omitempty"`
}

// writes reports whether the request changes the graph, so that its sender must learn what came of it.
func (r Request) writes() bool {
	return slices.Contains([]string{Update, Import, DropModel, DropGraph, SetFactor, SetMeaning, SetKeep}, r.Verb)
}

// Answer answers one connection, from the store or through carryOut, which returns the number for the reply.
func Answer(ctx context.Context, c *wire.Conn, s *store.Store, carryOut func(context.Context, Request) (int, error)) error {
	var r Request
	if err := c.Receive(&r); err != nil {
		return c.Reply(nil, err)
	}
	switch r.Verb {
	case storeVerb:
		return s.Serve(ctx, c)
	case pingVerb:
		return c.Reply(0, nil)
	}
	return c.CarryOut(ctx, func(ctx context.Context) (any, error) { return carryOut(ctx, r) })
}
