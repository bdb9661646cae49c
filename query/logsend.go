package query

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/klauspost/compress/zstd"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/bulk"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/store"
)

// Replicated reports whether the graph changes only through a log.
func (g *localGraph) Replicated() bool { return g.options.log != nil || g.store.IsReplica() }

// Append takes the place of every call that writes, on a replica.
func (g *localGraph) Append(ctx context.Context, call string, in any) (out any, err error) {
	if g.options.log == nil {
		return nil, store.ErrReplica
	}
	if call == dropGraphName && replicated.HasCallersKey(ctx) {
		return nil, fmt.Errorf("%w: a graph's keys are dropped with it, so a repeat of DropGraph would count again; call it without WithKey", ErrInvalid)
	}
	ctx, ended, err := replicated.TakeKey(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { ended(err == nil) }()
	switch in := in.(type) {
	case *transaction:
		return nil, g.sendUpdate(ctx, in)
	case *importInput:
		return g.sendImport(ctx, in)
	case backend.Packer, backend.Callback: // it holds a function, which cannot travel
		return nil, fmt.Errorf("%s on a replica: %w", call, errors.ErrUnsupported)
	}
	var input bytes.Buffer
	if err := backend.NewEncoder(&input).Encode(in); err != nil {
		return nil, err
	}
	return g.send(ctx, call, input.Bytes())
}

func (g *localGraph) send(ctx context.Context, call string, input []byte) (any, error) {
	if g.options.log == nil {
		return nil, store.ErrReplica
	}
	return g.options.log.Append(ctx, replicated.Write{Graph: g.name, Call: call, Key: replicated.KeyOf(ctx), Input: input})
}

func (g *localGraph) requestExpiry(ctx context.Context) error {
	_, err := g.send(ctx, replicated.Expire, nil)
	return err
}

// A loggedUpdate is a transaction in the log. It counts only if its reads find there what they found before.
type loggedUpdate struct {
	Edits edit.List      `msgpack:"e,omitempty"`
	Reads []backend.Read `msgpack:"r,omitempty"`
}

func (g *localGraph) sendUpdate(ctx context.Context, t *transaction) (err error) {
	defer g.meters.updates.Record(meter.Now(), &err)
	attempt := func() error {
		update, err := loggedUpdate{Edits: t.Edits}, ctx.Err()
		if t.change != nil && err == nil {
			update, err = g.rehearse(ctx, t.change)
		} else if err == nil {
			err = each(t.Edits, func(e edit.Edit) error { return e.Check() })
		}
		if err != nil {
			return err
		}
		input, err := msgpack.Marshal(&update)
		if err == nil {
			_, err = g.send(ctx, replicated.Update, input)
		}
		return err
	}
	if err := attempt(); !errors.Is(err, replicated.ErrConflict) {
		return err
	}
	select { // of n that try at once, n-1 would conflict again
	case g.retrying <- struct{}{}:
		defer func() { <-g.retrying }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		if err := attempt(); !errors.Is(err, replicated.ErrConflict) {
			return err
		}
	}
}

var errRehearsed = errors.New("the transaction was only rehearsed")

// rehearse runs change, stores nothing, and returns what it did. The first read starts a local transaction, which
// is given the edits so far before each read. So a function that does not read takes no lock.
func (g *localGraph) rehearse(ctx context.Context, change func(*Tx) error) (update loggedUpdate, err error) {
	var failed error
	begin, end := iter.Pull(func(yield func(*store.Writer) bool) {
		err := g.graph.Write(ctx, func(w *store.Writer) error {
			yield(w)
			return errRehearsed
		})
		if !errors.Is(err, errRehearsed) {
			failed = cmp.Or(failed, err)
		}
	})
	defer end()
	tx := &Tx{}
	var local *Tx
	open := func() (*localView, error) {
		if tx.ended {
			return nil, ErrClosed
		}
		if local == nil {
			w, begun := begin()
			if !begun {
				return nil, failed
			}
			local = newTx(ctx, w)
		}
		return &local.local, cmp.Or(failed, each(tx.edits[local.calls:], local.make))
	}
	tx.handle = backend.Recording(calls, open, func(read backend.Read, err error) {
		if !tx.ended {
			read.After = len(tx.edits)
			update.Reads, failed = append(update.Reads, read), cmp.Or(failed, err)
		}
	})
	err = tx.run(change)
	end()
	update.Edits = tx.edits
	return update, cmp.Or(failed, err, ctx.Err())
}

// sendImport sends the options, and then the edits, compressed. Each replica carries out the import itself.
func (g *localGraph) sendImport(ctx context.Context, in *importInput) (report *ImportReport, err error) {
	stored, err := g.storedTypes(ctx, none{})
	if err != nil {
		return nil, err
	}
	var input bytes.Buffer
	err = in.gather(ctx, g.env, stored, func(batch *bulk.Batch) error {
		report = cmp.Or(in.Report, new(ImportReport(batch.Report)))
		if err := g.view(func(v *store.View) error { return g.admitImport(ctx, v, batch) }); err != nil {
			return err
		}
		packed, err := zstd.NewWriter(&input, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		if err != nil {
			return err
		}
		out, header := backend.NewEncoder(packed), *in
		header.Edits, header.Report = nil, nil
		err = out.Encode(&header)
		batch.EachEdit(func(edits ...edit.Edit) {
			for i := 0; i < len(edits) && err == nil; i++ {
				err = cmp.Or(ctx.Err(), out.Encode(&edits[i]))
			}
		})
		return cmp.Or(err, packed.Close())
	})
	if err == nil {
		_, err = g.send(ctx, replicated.Import, input.Bytes())
	}
	if err != nil {
		return nil, err
	}
	return report, nil
}

// admitImport refuses an import that this replica's memory would not let it apply, since it could not skip that.
func (g *localGraph) admitImport(ctx context.Context, v *store.View, batch *bulk.Batch) error {
	if batch.SmallFor(v.Head(), 0) {
		return nil
	}
	budget := g.env.Budget.WithArea(batch.Area)
	return budget.Import(batch.Size, budget.Measure(ctx, v))
}
