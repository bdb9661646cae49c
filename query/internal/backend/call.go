package backend

import (
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/query/internal/wire"
)

// A Handle is a T in this program, or one in the program at the other end of the socket.
type Handle[T any] struct {
	Local  T
	remote remote // nil if it is local
}

// remote is a graph in another program, or a scope there.
type remote interface {
	send(ctx context.Context, name string, effect Effect, in, out any) error
}

// An Effect says what a call may change.
type Effect int

// The effects. A read-only client refuses all but the first.
const (
	Reads  Effect = iota
	Trains        // what is derived from the graph, so that it is harmless to repeat
	Writes        // the graph, in one commit, so that its caller must learn what came of it; on a Replica it goes through the log
)

// None is the input or the output of a call that has none.
type None struct{}

// A Table lists the calls that a server answers. It is filled as the program starts.
type Table map[string]entry

type entry struct {
	serve  handler
	replay replayer // nil if the call is never in a log
}

// A handler decodes a call's input from the request, and carries it out on target.
type handler func(s *session, target any) (out any, err error)

// A Call is a function on a T that can be called through the socket.
type Call[T, In, Out any] struct {
	name   string
	effect Effect
	run    func(T, context.Context, In) (Out, error)
}

// Declare adds a call to the table. Its output arrives even with an error.
func Declare[T, In, Out any](table Table, name string, effect Effect, run func(T, context.Context, In) (Out, error)) Call[T, In, Out] {
	replay := replayerOf(run)
	if effect == Writes {
		run = throughLog(name, run)
	}
	serve := func(s *session, target any) (any, error) {
		var in In
		on, err := decodeFor[T](s, target, &in)
		if err != nil {
			return nil, err
		}
		if callback, has := any(&in).(Callback); has {
			callback.Bind(func(question, answer any) error { return s.ask(question, answer, nil) })
		}
		out, err := run(on, s.ctx, in)
		return &out, err
	}
	table[name] = entry{serve, replay}
	return Call[T, In, Out]{name, effect, run}
}

// DeclareAction is Declare for a call with no output.
func DeclareAction[T, In any](table Table, name string, effect Effect, run func(T, context.Context, In) error) Call[T, In, None] {
	return Declare(table, name, effect, func(on T, ctx context.Context, in In) (None, error) { return None{}, run(on, ctx, in) })
}

// decodeFor reads a call's input, and returns the target as the T that the call needs.
func decodeFor[T any](s *session, target, in any) (T, error) {
	on, fits := target.(T)
	if !fits {
		return on, fmt.Errorf("%w: a call is out of place", wire.ErrMalformed)
	}
	return on, s.conn.Decode(in)
}

// On carries out the call.
func (c Call[T, In, Out]) On(ctx context.Context, h Handle[T], in In) (Out, error) {
	if h.remote == nil {
		return c.run(h.Local, ctx, in)
	}
	return c.send(ctx, h.remote, in)
}

// Do is On, for a caller that needs no output.
func (c Call[T, In, Out]) Do(ctx context.Context, h Handle[T], in In) error {
	_, err := c.On(ctx, h, in)
	return err
}

// send is apart from On so that a local call's input and output stay off the heap.
func (c Call[T, In, Out]) send(ctx context.Context, to remote, in In) (out Out, err error) {
	err = to.send(ctx, c.name, c.effect, &in, &out)
	if err != nil && !errors.As(err, new(*failure)) { // a part of the output may have come
		return *new(Out), err
	}
	return out, err
}

// A Callback is a pointer to an input that holds a function of the caller's, which stays in the caller's program.
type Callback interface {
	// Bind is called in the server, with the way to put a question to that function. It ends the call's context if it fails.
	Bind(ask func(question, answer any) error)
	// Answer is called in the client for each question, which decode reads. An error ends the call.
	Answer(decode func(question any) error) (answer any, err error)
}

// A Packer is a pointer to an input that has to be put in another form before it can be sent.
type Packer interface {
	Pack(context.Context) error
}
