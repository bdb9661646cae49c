package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/wire"
	"github.com/gelsumm/gelsumm/store"
)

// A Client reaches the socket in a folder. Its connections are aborted when Life ends.
type Client struct {
	Dir    string
	Life   context.Context
	Causes []error // as in wire.Conn
}

// DialStore returns how a connected store reaches the socket, or nil if nobody serves there.
func (cl Client) DialStore() (func() (*wire.Conn, error), error) {
	if err := cl.ping(context.Background()); errors.Is(err, wire.ErrLost) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", cl.Dir, err)
	}
	return func() (*wire.Conn, error) {
		c, err := cl.dial()
		if err != nil {
			return nil, err
		}
		if err := c.Ask(Request{Verb: storeVerb}); err != nil {
			return nil, errors.Join(err, c.Close())
		}
		return c, nil
	}, nil
}

func (cl Client) dial() (*wire.Conn, error) {
	if cl.Life.Err() != nil {
		return nil, store.ErrClosed
	}
	c, err := wire.Dial(cl.Dir, cl.Causes)
	if err == nil {
		c.AbortWith(cl.Life, store.ErrClosed)
	}
	return c, err
}

// ping returns nil once the other program answers. One that does not know the verb answers with a refusal.
func (cl Client) ping(ctx context.Context) error {
	c, err := cl.dial()
	if err != nil {
		return err
	}
	defer c.Close()
	c.AbortWith(ctx, nil)
	call := c.Call
	if ctx.Done() == nil {
		call = c.CallPromptly
	}
	if err := call(Request{Verb: pingVerb}, new(int)); !wire.Answered(err) {
		return err
	}
	return nil
}

// Send has the other program carry out a request, and returns the number in its reply. It pings first,
// since a write left in the queue of a paused program would be in doubt.
func (cl Client) Send(ctx context.Context, r Request) (count int, err error) {
	if err := cl.ping(ctx); err != nil {
		return 0, err
	}
	c, err := cl.dial()
	if err != nil {
		return 0, err
	}
	defer c.Close()
	if !r.writes() {
		c.AbortWith(ctx, nil)
		err = c.Call(r, &count)
		return count, explainOldServer(err)
	}
	switch inDoubt, err := c.Submit(ctx, r, &count); {
	case inDoubt: // the cause is not wrapped, since each of those says that nothing was stored
		return 0, fmt.Errorf("%w: %s", store.ErrInDoubt, err.Error())
	case errors.Is(err, wire.ErrTooLong):
		return 0, fmt.Errorf("%w: %w; make it in parts", store.ErrTooLarge, err)
	case ctx.Err() != nil && calledOff(err):
		return 0, ctx.Err()
	default:
		return count, explainOldServer(err)
	}
}

// unknownParts are how a server says that a request has a part that its release lacks.
var unknownParts = []string{"malformed message: msgpack: unknown field", "unknown request", "unknown edit", "an import cannot make edit"}

func explainOldServer(err error) error {
	if err != nil && slices.ContainsFunc(unknownParts, func(text string) bool { return strings.Contains(err.Error(), text) }) {
		return fmt.Errorf("the program that has the database open uses an earlier gelsumm, which cannot do this; upgrade it or close it (%w)", err)
	}
	return err
}

// calledOff reports whether a reply says that the hang-up stopped the request. Only its text crosses the socket.
func calledOff(err error) bool {
	return err != nil && !errors.Is(err, store.ErrInDoubt) && strings.Contains(err.Error(), context.Canceled.Error())
}
