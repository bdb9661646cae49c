package query

import (
	"cmp"
	"context"

	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/bulk"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// ImportOptions change how an import treats its input.
type ImportOptions struct {
	// SumDuplicates adds up the weights of a repeated edge, a stored one included, instead of keeping the
	// latest, or without times the greatest. Weights may then be negative, as returns are. A sum above 1e100 fails the import with ErrInvalid.
	SumDuplicates bool
}

// Import adds to the graph whatever load puts in the Loader, all or nothing, at any size whose nodes fit
// in memory. Self loops and zero weights are dropped and counted. Reads go on meanwhile. So do writes,
// which count as earlier, unless the import is more than about a sixth of the graph: they then wait from when
// load returns. options may be nil.
func (db *DB) Import(ctx context.Context, load func(*Loader) error, options *ImportOptions) (ImportReport, error) {
	return importCall.On(ctx, db.handle, importInput{db: db, load: load, Sum: options != nil && options.SumDuplicates})
}

// An importInput is the caller's function, or through the socket what that has loaded.
type importInput struct {
	db   *DB
	load func(*Loader) error
	Sum  bool

	Edits  edit.List
	Report *ImportReport // of the caller's function, whose repeats and self loops are not among the edits
}

func (in *importInput) Pack(ctx context.Context) error {
	stored, err := storedTypesCall.On(ctx, in.db.handle, none{})
	if err != nil {
		return err
	}
	return in.gather(ctx, in.db.options.env(in.db.dir), stored, func(batch *bulk.Batch) (err error) {
		in.Report = new(ImportReport(batch.Report))
		in.Edits, err = batch.Edits()
		return err
	})
}

// gather calls use with what the input loads into a graph that has these types.
func (in *importInput) gather(ctx context.Context, env *model.Env, stored store.Types, use func(*bulk.Batch) error) error {
	load := func(l *Loader) error {
		l.bulk.Stored = stored
		if in.load == nil {
			return each(in.Edits, l.bulk.Load)
		}
		return in.load(l)
	}
	area := spill.New(env.Spill)
	defer area.Close()
	admit := func(size estimate.Size) error { return env.Budget.WithArea(area).Import(size, estimate.Size{}) }
	batch, err := gather(ctx, area, load, in.Sum, env.Threads, admit)
	if err != nil {
		return err
	}
	return use(batch)
}

var importCall = backend.Declare(calls, "Import", backend.Writes, (*localGraph).importBatch)

func (g *localGraph) importBatch(ctx context.Context, in importInput) (report ImportReport, err error) {
	defer g.meters.imports.Record(meter.Now(), &err)
	if g.store.ReadOnly() {
		return ImportReport{}, ErrReadOnly
	}
	stored, err := g.storedTypes(ctx, none{})
	if err != nil {
		return ImportReport{}, err
	}
	err = in.gather(ctx, g.env, stored, func(batch *bulk.Batch) error {
		report = *cmp.Or(in.Report, new(ImportReport(batch.Report)))
		return g.add(ctx, batch)
	})
	if err != nil {
		return ImportReport{}, err
	}
	return report, nil
}

// add stores an import: as a transaction if it is small beside the graph, and else by rewriting the graph.
func (g *localGraph) add(ctx context.Context, in *bulk.Batch) error {
	small := false
	err := g.view(func(v *store.View) error {
		fits := !in.Spilled && (in.Tiny() || !g.env.Budget.MustRewrite(in.Size, estimate.Stored(v.Head())))
		small = fits && in.SmallFor(v.Head(), g.options.MemoryBytes)
		if g.Replicated() { // all must choose alike, whatever their memory
			small = in.SmallFor(v.Head(), 0)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case small && (in.Tiny() || g.Replicated()):
		return g.write(ctx, in.Apply)
	case small:
		err = g.models.WriteOptimistic(ctx, in.Apply, in.Redoer())
		if err == nil {
			g.afterWrite()
		}
		return err
	}
	return g.rewrite(ctx, in)
}

// rewrite writes the graph anew with the batch in it, if that is within the budget.
func (g *localGraph) rewrite(ctx context.Context, in *bulk.Batch) error {
	if in.Area == nil {
		in.Area = spill.New(g.env.Spill)
		defer in.Area.Close()
	}
	budget := g.env.Budget.WithArea(in.Area)
	if err := g.view(func(v *store.View) error { return budget.Import(in.Size, budget.Measure(ctx, v)) }); err != nil {
		return err
	}
	err := g.pool.Exclusive(ctx, g.name, func(ctx context.Context) error { return in.Rewrite(ctx, g.models) })
	if err == nil {
		g.afterWrite()
	}
	return err
}

// gather runs load, and stops it as soon as admit refuses what it has given.
func gather(ctx context.Context, area *spill.Area, load func(*Loader) error, sum bool, threads int, admit func(estimate.Size) error) (*bulk.Batch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	loader := Loader{bulk: bulk.Loader{Area: area, Sum: sum}}
	defer func() { loader = Loader{} }() // load may have kept it, and the area will be closed
	loader.bulk.Admit = func(given estimate.Size) error {
		given.Weighted = given.Weighted || sum
		return admit(given)
	}
	if err := cmp.Or(load(&loader), ctx.Err(), loader.bulk.Admit(loader.bulk.Size())); err != nil {
		return nil, err
	}
	in, err := loader.bulk.Finish(threads)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(in.CheckSums(), in.CheckSuperedges()); err != nil {
		return nil, err
	}
	return &in, nil
}
