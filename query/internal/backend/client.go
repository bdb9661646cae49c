package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/wire"
	"github.com/gelsumm/gelsumm/store"
)

// ErrNoAnswer marks a call that the other program left unanswered, though it is still there.
var ErrNoAnswer = errors.New("the program that has the database open does not answer, and may be paused")

// Patience is how long a call whose context cannot end waits for a sign of life. It is ample for a busy machine.
var Patience = 10 * time.Second

// mostIdle bounds the connections that are kept for later calls.
const mostIdle = 16

// A Client reaches the socket in a folder. It is safe for concurrent use.
type Client struct {
	Dir      string
	Causes   []error // as in Server
	ReadOnly bool

	mu     sync.Mutex // guards the rest; no other lock is taken under it
	idle   []*wire.Conn
	open   map[*wire.Conn]bool
	closed bool
}

// Connected returns the handle of a graph in the program that the client reaches.
func Connected[T any](c *Client, graph string) Handle[T] {
	return Handle[T]{remote: remoteGraph{c, graph}}
}

// Ping returns nil once the other program answers. The error is wire.ErrLost if nobody serves the folder.
func (c *Client) Ping() error {
	return c.withConn(func(conn *wire.Conn) (bool, error) { return false, c.ping(context.Background(), conn, Patience) })
}

// Close aborts the running calls, and makes later ones fail.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn := range c.open {
		conn.Abort(store.ErrClosed)
	}
	c.idle, c.open, c.closed = nil, nil, true
	return nil
}

// take returns an idle connection, or else a new one.
func (c *Client) take() (conn *wire.Conn, wasIdle bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, false, store.ErrClosed
	}
	if last := len(c.idle) - 1; last >= 0 {
		conn, c.idle = c.idle[last], c.idle[:last]
		return conn, true, nil
	}
	if conn, err = wire.Dial(c.Dir); err != nil {
		return nil, false, err
	}
	if c.open == nil {
		c.open = map[*wire.Conn]bool{}
	}
	c.open[conn] = true
	return conn, false, nil
}

func (c *Client) release(conn *wire.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn.Err() == nil && len(c.idle) < mostIdle {
		c.idle = append(c.idle, conn)
		return
	}
	conn.Abort(store.ErrClosed)
	delete(c.open, conn)
}

// withConn calls use with a connection. An idle one may have outlived its server, and another server may have come
// since. So if such a connection is lost before use has begun anything that cannot be repeated, it gets another.
func (c *Client) withConn(use func(*wire.Conn) (begun bool, err error)) error {
	for {
		conn, wasIdle, err := c.take()
		if err != nil {
			return err
		}
		begun, err := func() (bool, error) {
			defer c.release(conn)
			return use(conn)
		}()
		if begun || !wasIdle || !errors.Is(err, wire.ErrLost) {
			return err
		}
	}
}

// ping checks that the other program answers on this connection, until ctx ends or, if it cannot, for so long.
func (c *Client) ping(ctx context.Context, conn *wire.Conn, patience time.Duration) error {
	defer abortWith(ctx, conn)()
	conn.Watch(func(waited time.Duration) error {
		if ctx.Done() == nil && waited >= patience {
			return fmt.Errorf("%w: waited %v", ErrNoAnswer, Patience)
		}
		return nil
	})
	_, err := c.exchange(conn, request{Call: pingCall}, nil, &None{})
	if errors.Is(err, wire.ErrMalformed) {
		return ErrVersion
	}
	return err
}

// abortWith aborts the connection if ctx ends before stop is called.
func abortWith(ctx context.Context, conn *wire.Conn) (stop func()) {
	abort := func() { conn.Abort(ctx.Err()) }
	forget := context.AfterFunc(ctx, abort)
	return func() {
		if !forget() {
			abort() // now, before the connection can be taken for idle
		}
	}
}

// stillThere is the watch of a call whose context cannot end. A call may take long, so it asks on another
// connection whether the other program is alive.
func (c *Client) stillThere() func(time.Duration) error {
	var checked time.Duration
	return func(waited time.Duration) error {
		checked = min(checked, waited) // a new wait has begun
		if waited-checked < Patience/2 {
			return nil
		}
		checked = waited
		return c.withConn(func(conn *wire.Conn) (bool, error) { return false, c.ping(context.Background(), conn, Patience/2) })
	}
}

type remoteGraph struct {
	*Client
	name string
}

func (g remoteGraph) send(ctx context.Context, name string, effect Effect, in, out any) error {
	if g.ReadOnly && effect != Reads {
		return store.ErrReadOnly
	}
	if packer, must := in.(Packer); must {
		if err := packer.Pack(ctx); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	r := request{Call: name, Graph: g.name}
	return g.withConn(func(conn *wire.Conn) (bool, error) {
		if effect == Writes {
			return g.write(ctx, conn, r, in, out)
		}
		defer abortWith(ctx, conn)()
		conn.Watch(nil)
		if ctx.Done() == nil {
			conn.Watch(g.stillThere())
		}
		return g.exchange(conn, r, in, out)
	})
}

// write is for a call whose caller must learn whether it was carried out. It pings first, since a write left in the
// queue of a paused program would be in doubt. If ctx ends later it hangs up its own half, and briefly waits for the outcome.
func (c *Client) write(ctx context.Context, conn *wire.Conn, r request, in, out any) (sent bool, err error) {
	if err := cmp.Or(c.ping(ctx, conn, Patience), ctx.Err()); err != nil {
		return false, err
	}
	var calledOff time.Time
	conn.Watch(func(time.Duration) error {
		if ctx.Err() != nil && calledOff.IsZero() {
			calledOff = time.Now()
		}
		if ctx.Err() != nil && time.Since(calledOff) > verdictTime {
			return ErrNoAnswer
		}
		return nil
	})
	forget := context.AfterFunc(ctx, conn.CloseWrite)
	defer func() {
		if !forget() {
			conn.Abort(ctx.Err())
		}
	}()
	if err := sendCall(conn, r, in); err != nil {
		return false, cmp.Or(ctx.Err(), err)
	}
	_, err = c.await(conn, in, out)
	switch answered := err == nil || errors.As(err, new(*failure)); {
	case !answered: // the cause is not wrapped, since each of those says that nothing was stored
		return true, fmt.Errorf("%w: %s", store.ErrInDoubt, err.Error())
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		return true, ctx.Err()
	}
	return true, err
}

// exchange makes one call on a connection. It reports whether any reply came.
func (c *Client) exchange(conn *wire.Conn, r request, in, out any) (replied bool, err error) {
	if err := sendCall(conn, r, in); err != nil {
		return false, err
	}
	return c.await(conn, in, out)
}

func sendCall(conn *wire.Conn, r request, in any) error {
	r.Version = Version
	err := conn.Send(r, in)
	if errors.Is(err, wire.ErrTooLong) {
		return fmt.Errorf("%w: %w; make it in parts", store.ErrTooLarge, err)
	}
	return err
}

// await answers the questions of a call, and reads its outcome.
func (c *Client) await(conn *wire.Conn, in, out any) (replied bool, err error) {
	for ; ; replied = true {
		var r reply
		if err := conn.Await(&r); err != nil {
			return replied, err
		}
		switch {
		case r.Last:
			conn.Abort(r.err(c.Causes))
			return replied, conn.Err()
		case !r.Asks:
			return true, cmp.Or(conn.Await(out), r.err(c.Causes))
		}
		if err := c.answer(conn, in); err != nil {
			return true, err
		}
	}
}

// answer answers one question. If it does not, as after a panic in the caller's function, the connection is given up.
func (c *Client) answer(conn *wire.Conn, in any) (err error) {
	err = wire.ErrMalformed
	defer func() {
		if err != nil {
			conn.Abort(err)
		}
	}()
	var answer any
	var failed error
	switch in := in.(type) {
	case Callback:
		answer, failed = in.Answer(conn.Await)
	case *scopeInput:
		if failed = conn.Await(&None{}); failed == nil {
			open := &openScope{c, conn}
			defer func() { open.conn = nil }()
			in.within(open)
		}
	default:
		return err
	}
	if failed = cmp.Or(failed, conn.Err()); failed != nil {
		return failed
	}
	return conn.Send(request{Version: Version}, answer)
}
