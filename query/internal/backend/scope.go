package backend

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/wire"
	"github.com/gelsumm/gelsumm/store"
)

// A Scope is a call on a T that lends its caller an S, such as a snapshot, on which further calls can be made.
type Scope[T, S any] struct {
	name string
	run  func(T, context.Context, func(S) error) error
}

// DeclareScope adds a scope to the table.
func DeclareScope[T, S any](table Table, name string, run func(T, context.Context, func(S) error) error) Scope[T, S] {
	serve := func(s *session, target any) (any, error) {
		on, err := decodeFor[T](s, target, &None{})
		if err != nil {
			return nil, err
		}
		return nil, run(on, s.ctx, func(lent S) error {
			defer s.stopCursors()
			return s.ask(nil, &None{}, lent)
		})
	}
	table[name] = entry{serve: serve}
	return Scope[T, S]{name, run}
}

// Do calls use within the scope. If a call on its handle cannot reach the other program, Do returns why.
func (sc Scope[T, S]) Do(ctx context.Context, h Handle[T], use func(Handle[S]) error) error {
	if h.remote == nil {
		return sc.run(h.Local, ctx, func(lent S) error { return use(Handle[S]{Local: lent}) })
	}
	var used error
	err := h.remote.send(ctx, sc.name, Reads, &scopeInput{within: func(open *openScope) {
		used = use(Handle[S]{remote: open})
	}}, &None{})
	return cmp.Or(err, used)
}

// scopeInput is sent as None is. The client calls within when the server asks its question.
type scopeInput struct{ within func(*openScope) }

// An openScope sends calls on the connection of a scope.
type openScope struct {
	client *Client
	conn   *wire.Conn // nil once the scope has ended
}

func (o *openScope) send(_ context.Context, name string, effect Effect, in, out any) error {
	if o.conn == nil {
		return store.ErrClosed
	}
	_, err := o.client.exchange(o.conn, request{Call: name}, in, out)
	if err != nil && effect == looksUp {
		o.conn.Abort(err)
	}
	return err
}

// looksUp is the effect of a call within a scope that cannot return an error, so that the scope must.
const looksUp Effect = -1

// A Lookup is a function on a scope's S that cannot fail. Through the socket a failure gives the zero Out.
type Lookup[S, In, Out any] struct{ call Call[S, In, Out] }

// DeclareLookup adds a lookup to the table.
func DeclareLookup[S, In, Out any](table Table, name string, run func(S, In) Out) Lookup[S, In, Out] {
	return Lookup[S, In, Out]{Declare(table, name, looksUp, func(on S, _ context.Context, in In) (Out, error) { return run(on, in), nil })}
}

// On carries out the lookup.
func (l Lookup[S, In, Out]) On(h Handle[S], in In) Out {
	out, _ := l.call.On(context.Background(), h, in) // the scope has the context, and reports the error
	return out
}

// A Seq is an iterator over a scope's S. Through the socket it is read a page at a time.
type Seq[S, In, Item any] struct {
	name string
	run  func(S, In) iter.Seq[Item]
}

const pageItems = 1024

// A pageRequest starts an iterator with In, or goes on with or stops the one that Cursor names.
type pageRequest[In any] struct {
	In     In
	Cursor int
	Stop   bool
}

type page[Item any] struct {
	Items  []Item
	Cursor int // 0 after the last page
}

// A cursor is an iterator that the server has paused.
type cursor struct {
	next any // func() (Item, bool)
	stop func()
}

// DeclareSeq adds an iterator to the table.
func DeclareSeq[S, In, Item any](table Table, name string, run func(S, In) iter.Seq[Item]) Seq[S, In, Item] {
	serve := func(s *session, target any) (any, error) {
		var asked pageRequest[In]
		on, err := decodeFor[S](s, target, &asked)
		if err != nil {
			return nil, err
		}
		if asked.Cursor == 0 {
			next, stop := iter.Pull(run(on, asked.In))
			s.lastCursor++
			asked.Cursor, s.cursors[s.lastCursor] = s.lastCursor, cursor{next, stop}
		}
		next, found := s.cursors[asked.Cursor].next.(func() (Item, bool))
		if !found {
			return nil, fmt.Errorf("%w: there is no such cursor", wire.ErrMalformed)
		}
		var items []Item
		for !asked.Stop {
			item, more := next()
			if !more {
				break
			}
			items = append(items, item)
			if len(items) == pageItems {
				return page[Item]{items, asked.Cursor}, nil
			}
		}
		s.cursors[asked.Cursor].stop()
		delete(s.cursors, asked.Cursor)
		return page[Item]{Items: items}, nil
	}
	table[name] = entry{serve, replayerOf(func(on S, _ context.Context, asked pageRequest[In]) (page[Item], error) {
		return page[Item]{Items: slices.Collect(run(on, asked.In))}, nil
	})}
	return Seq[S, In, Item]{name, run}
}

func (s *session) stopCursors() {
	for _, c := range s.cursors {
		c.stop()
	}
	clear(s.cursors)
}

// On returns the iterator. It stops early if the other program cannot be reached, which the scope then reports.
func (q Seq[S, In, Item]) On(h Handle[S], in In) iter.Seq[Item] {
	if h.remote == nil {
		return q.run(h.Local, in)
	}
	return func(yield func(Item) bool) {
		for asked := (pageRequest[In]{In: in}); ; {
			var got page[Item]
			if h.remote.send(context.Background(), q.name, looksUp, &asked, &got) != nil {
				return
			}
			asked = pageRequest[In]{Cursor: got.Cursor}
			for i := 0; i < len(got.Items) && !asked.Stop; i++ {
				asked.Stop = !yield(got.Items[i])
			}
			if got.Cursor == 0 {
				return
			}
		}
	}
}
