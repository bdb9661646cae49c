package backend

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/wire"
	"github.com/gelsumm/gelsumm/store"
)

// A Server answers the calls of other programs.
type Server struct {
	Table  Table
	Causes []error // the errors that keep their identity in transit; both ends list them in one order
	Graph  func(name string) (any, error)
	Logger *slog.Logger

	// Badger keeps every version written since its oldest snapshot, so a client that sat on one would make the
	// disk grow without bound. It loses the snapshot if it is silent for IdleTime, or while IdleBytes are written.
	Written   func() uint64
	IdleBytes uint64
	IdleTime  time.Duration
}

// Serve listens in dir until stop is called. stop calls off the running calls, and waits while their outcomes are sent.
func (sv *Server) Serve(dir string) (stop func(), err error) {
	return wire.Serve(dir, func(serving context.Context, conn *wire.Conn) {
		s := &session{Server: sv, conn: conn, serving: serving, cursors: map[int]cursor{}}
		s.ctx, s.cancel = context.WithCancel(serving)
		defer s.cancel()
		err := s.serve(nil)
		if err == nil {
			err = fmt.Errorf("%w: an answer to no question", wire.ErrMalformed)
		}
		s.giveUp(err)
	})
}

// A session is the server's side of one connection.
type session struct {
	*Server
	conn    *wire.Conn
	serving context.Context // ends when the server stops
	ctx     context.Context // of the calls; ends also when the client hangs up
	cancel  func()

	stopWatching func() // for a hang-up; nil unless a call is at work
	broken       error  // why a question got no answer
	asking       int    // questions that await an answer, during which a snapshot is held

	cursors    map[int]cursor
	lastCursor int
}

var errStopping = fmt.Errorf("%w: it is closing the database", wire.ErrLost)

// serve carries out calls until an answer comes. They are calls on scope, or if that is nil on the graphs that they name.
func (s *session) serve(scope any) error {
	for {
		var r request
		s.conn.Watch(s.idleWatch())
		if err := s.conn.Receive(); err != nil {
			return err
		}
		if err := s.conn.Decode(&r); err != nil || r.Version != Version {
			return ErrVersion
		}
		if r.Call == "" {
			return nil
		}
		out, err := s.carryOut(r, scope)
		if s.broken != nil {
			return s.broken
		}
		if s.serving.Err() != nil && errors.Is(err, context.Canceled) {
			err = errStopping
		}
		if err := s.reply(replyFor(err, s.Causes), out); err != nil {
			return err
		}
	}
}

func (s *session) carryOut(r request, target any) (out any, err error) {
	handle := s.Table[r.Call].serve
	switch {
	case s.ctx.Err() != nil || r.Call == pingCall:
		return nil, s.ctx.Err()
	case handle == nil:
		return nil, fmt.Errorf("%w: there is no call %.40q", wire.ErrMalformed, r.Call)
	case target == nil:
		if target, err = s.Graph(r.Graph); err != nil {
			return nil, err
		}
	}
	defer func() {
		if value := recover(); value != nil { // another program's call must not end this one
			s.Logger.Error("recovered from a panic in a call through the socket", "panic", value, "stack", string(debug.Stack()))
			out, err = nil, fmt.Errorf("panic in the program that has the database open: %.300s", fmt.Sprint(value))
		}
	}()
	s.watchForHangUp()
	defer func() { s.stopWatching() }()
	return handle(s, target)
}

func (s *session) watchForHangUp() {
	s.conn.Watch(nil)
	s.stopWatching = s.conn.OnHangUp(s.cancel)
}

// ask puts a question to the client in the middle of a call, and serves its calls on scope until it answers.
func (s *session) ask(question, answer, scope any) error {
	if s.broken != nil {
		return s.broken
	}
	s.stopWatching()
	defer s.watchForHangUp()
	s.asking++
	defer func() { s.asking-- }()
	err := s.reply(reply{Asks: true}, question)
	if err == nil {
		err = s.serve(scope)
	}
	if err == nil {
		err = s.conn.Decode(answer)
	}
	if err != nil {
		s.broken = err
		s.cancel()
	}
	return err
}

func (s *session) reply(values ...any) error {
	idle := s.idleWatch()
	s.conn.Watch(func(waited time.Duration) error {
		if s.serving.Err() != nil && waited > verdictTime {
			return errStopping
		}
		if idle == nil {
			return nil
		}
		return idle(waited)
	})
	err := s.conn.Reply(values...)
	if err != nil {
		s.conn.Abort(err) // nothing can follow a part of a reply
	}
	return err
}

// idleWatch returns the watch for one wait on the client, or nil if no snapshot is held.
func (s *session) idleWatch() func(waited time.Duration) error {
	if s.asking == 0 {
		return nil
	}
	before := s.Written()
	return func(waited time.Duration) error {
		switch written := s.Written() - before; {
		case written >= s.IdleBytes:
			return idleError(fmt.Sprintf("while %d MiB were written", written>>20))
		case waited >= s.IdleTime:
			return idleError("for " + s.IdleTime.String())
		}
		return nil
	}
}

// idleError says how long a snapshot sat idle. It matches ErrClosed, whose own text would mislead.
type idleError string

func (e idleError) Error() string {
	return "the program that has the database open ended this read, which sat idle " + string(e)
}

func (idleError) Unwrap() error { return store.ErrClosed }

// giveUp tells the client why the connection ends. The client reads that as the reply to its next request.
func (s *session) giveUp(reason error) {
	if errors.Is(reason, wire.ErrLost) {
		return
	}
	if s.serving.Err() != nil {
		reason = errStopping
	}
	last := replyFor(reason, s.Causes)
	last.Last = true
	if s.reply(last) == nil {
		s.conn.Watch(nil)
		s.conn.Drain()
	}
}
