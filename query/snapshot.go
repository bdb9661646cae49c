package query

import (
	"cmp"
	"context"
	"iter"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/store"
)

// A Snapshot is the graph at one moment. Its iterators go in an order that changes only with the graph.
type Snapshot struct{ lookups }

// lookups are the reads that a Snapshot and a Tx share. If storage fails they find nothing, and
// the View or Update returns the error.
type lookups struct{ handle backend.Handle[*localView] }

// A localView carries out the lookups.
type localView struct {
	view    *store.View // nil once the snapshot or transaction has ended
	ctx     context.Context
	failure error // of an iterator, for View to return
}

func (l *localView) ended() bool { return l == nil || l.view == nil }

// declareLookup declares a lookup, which finds nothing once its view has ended.
func declareLookup[In, Out any](name string, run func(*localView, In) Out) backend.Lookup[*localView, In, Out] {
	return backend.DeclareLookup(calls, "Snapshot."+name, func(l *localView, in In) (out Out) {
		if l.ended() {
			return out
		}
		return run(l, in)
	})
}

// declareSeq declares an iterator, which yields nothing once its view has ended.
func declareSeq[In, Item any](name string, run func(*localView, In, func(Item) bool)) backend.Seq[*localView, In, Item] {
	return backend.DeclareSeq(calls, "Snapshot."+name, func(l *localView, in In) iter.Seq[Item] {
		return func(yield func(Item) bool) {
			if !l.ended() {
				run(l, in, yield)
			}
		}
	})
}

// declareViewCall declares a lookup that can fail, and does with ErrClosed once its view has ended.
func declareViewCall[In, Out any](name string, run func(*localView, In) (Out, error)) backend.Call[*localView, In, Out] {
	return backend.Declare(calls, "Snapshot."+name, backend.Reads, func(l *localView, _ context.Context, in In) (out Out, err error) {
		if l.ended() {
			return out, ErrClosed
		}
		return run(l, in)
	})
}

// A tuple is two values that cross the socket as one.
type tuple[A, B any] struct {
	A A
	B B
}

func unpacked[A, B any](tuples iter.Seq[tuple[A, B]]) iter.Seq2[A, B] {
	return func(yield func(A, B) bool) {
		tuples(func(p tuple[A, B]) bool { return yield(p.A, p.B) })
	}
}

// View calls read with a snapshot, which later writes do not change and do not wait for. If storage
// fails or ctx ends, the snapshot's iterators stop early and View returns that error.
func (db *DB) View(ctx context.Context, read func(*Snapshot) error) error {
	return viewScope.Do(ctx, db.handle, func(h backend.Handle[*localView]) error { return read(&Snapshot{lookups{h}}) })
}

var viewScope = backend.DeclareScope(calls, "View", func(g *localGraph, ctx context.Context, read func(*localView) error) (err error) {
	defer g.meters.views.Record(meter.Now(), &err)
	if err := ctx.Err(); err != nil {
		return err
	}
	return g.view(func(v *store.View) error {
		l := &localView{view: v, ctx: ctx}
		defer func() { l.view = nil }()
		err := read(l)
		return cmp.Or(l.failure, err)
	})
})
