package query

import (
	"context"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/derived"
)

// A readCall is a call that takes ReadOptions.
type readCall[Args, Value any] struct {
	call backend.Call[*localGraph, readInput[Args], readOutput[Value]]
}

type readInput[Args any] struct {
	Options *readOptions
	Args    Args
}

type readOutput[Value any] struct {
	Value Value
	Notes notes
}

// notes are what a read reports beside its value, for the options that ask.
type notes struct {
	Generation uint64                `msgpack:",omitempty"`
	Predictor  *Predictor            `msgpack:",omitempty"`
	Properties map[string]Properties `msgpack:",omitempty"`
	Unknown    []string              `msgpack:",omitempty"`
	Popular    []int                 `msgpack:",omitempty"`
}

func declareRead[Args, Value any](name string, run func(*localGraph, context.Context, *readOptions, Args) (Value, error)) readCall[Args, Value] {
	return readCall[Args, Value]{backend.Declare(calls, name, backend.Reads,
		func(g *localGraph, ctx context.Context, in readInput[Args]) (out readOutput[Value], err error) {
			if err := in.Options.check(); err != nil {
				return out, err
			}
			g.limit(&in.Options.Policy)
			out.Value, err = run(g, ctx, in.Options, in.Args)
			out.Notes = in.Options.notes
			return out, err
		})}
}

// limit keeps a read from another program from training what this database would not.
func (g *localGraph) limit(p *derived.Policy) {
	if g.options.Refresh == RefreshOnRequest || g.options.ReadOnly && !p.ReadOnly {
		p.Refresh = derived.OnRequest
	}
	p.ReadOnly = p.ReadOnly || g.options.ReadOnly
}

// on carries out the read, and hands its notes to the options.
func (c readCall[Args, Value]) on(ctx context.Context, db *DB, o *readOptions, args Args) (Value, error) {
	out, err := c.call.On(ctx, db.handle, readInput[Args]{o, args})
	n := &out.Notes
	if o.generation != nil && n.Generation != 0 {
		*o.generation = n.Generation
	}
	if o.predictor != nil && n.Predictor != nil {
		*o.predictor = *n.Predictor
	}
	if o.properties != nil && (err == nil || n.Properties != nil) {
		*o.properties = n.Properties
	}
	if o.unknown != nil {
		*o.unknown = n.Unknown
	}
	for _, i := range n.Popular {
		if o.popular != nil {
			o.popular(i)
		}
	}
	return out.Value, err
}

// Bind and Answer reach what stays in the caller's program: a filter or a boost that is a function, or the vectors of an export.
func (in *readInput[Args]) Bind(ask func(question, answer any) error) { in.Options.ask = ask }

func (in *readInput[Args]) Answer(decode func(question any) error) (any, error) {
	if in.Options.receive != nil {
		return in.Options.receive(decode)
	}
	return in.Options.answer(decode)
}

// onePer returns the results of a read of n nodes, or n empty ones if it failed as a whole.
func onePer[T any](n int, results []T) []T {
	if len(results) != n {
		return make([]T, n)
	}
	return results
}
