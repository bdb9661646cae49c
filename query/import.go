package query

import (
	"cmp"
	"context"

	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/bulk"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/remote"
	"github.com/gelsumm/gelsumm/store"
)

// ImportOptions change how an import treats its input.
type ImportOptions struct {
	// SumDuplicates adds up the weights of a repeated edge, a stored one included, instead of
	// keeping the greatest. A sum above 1e100 fails the import with ErrInvalid.
	SumDuplicates bool
}

// Import adds to the graph whatever load puts in the Loader, all or nothing, at any size whose nodes fit
// in memory. Self loops and zero weights are dropped and counted. Reads go on meanwhile. So do writes,
// which count as earlier, unless the import is more than about a sixth of the graph: they then wait from when
// load returns. options may be nil.
func (db *DB) Import(ctx context.Context, load func(*Loader) error, options *ImportOptions) (report ImportReport, err error) {
	defer db.meters.imports.Record(meter.Now(), &err)
	if db.store.ReadOnly() {
		return ImportReport{}, ErrReadOnly
	}
	area := spill.New(db.env.Spill)
	defer area.Close()
	budget := db.env.Budget.WithArea(area)
	var stored store.Types
	if err := db.view(ctx, func(v *store.View) error { stored = *v.Types(); return nil }); err != nil {
		return ImportReport{}, err
	}
	besideStored := func(l *Loader) error {
		l.bulk.Stored = stored
		return load(l)
	}
	in, err := gather(ctx, area, besideStored, options, db.options.Threads, func(in estimate.Size) error { return budget.Import(in, estimate.Size{}) })
	if err != nil {
		return ImportReport{}, err
	}
	if db.connectedTo != "" {
		edits, err := in.Edits()
		if err != nil {
			return ImportReport{}, err
		}
		return ImportReport(in.Report), db.forwardOnly(ctx, remote.Request{Verb: remote.Import, Edits: edits, Sum: in.Sum})
	}
	if err := db.add(ctx, in); err != nil {
		return ImportReport{}, err
	}
	return ImportReport(in.Report), nil
}

// add stores an import: as a transaction if it is small beside the graph, and else as a new edition.
func (db *DB) add(ctx context.Context, in *bulk.Batch) error {
	small := false
	err := db.view(ctx, func(v *store.View) error {
		fits := !in.Spilled && (in.Brief() || !db.env.Budget.MustRewrite(in.Size, estimate.Stored(v.Head())))
		small = fits && in.SmallBeside(v.Head(), db.options.MemoryBytes)
		return nil
	})
	switch {
	case err != nil:
		return err
	case small && in.Brief():
		return db.write(ctx, in.Apply)
	case small:
		if err = db.keeper.WriteOptimistic(ctx, in.Apply, in.Redoer()); err == nil {
			db.afterWrite()
		}
		return err
	}
	return db.rewrite(ctx, in)
}

// rewrite stores a new edition of the graph with the batch in it, if that is within the budget.
func (db *DB) rewrite(ctx context.Context, in *bulk.Batch) error {
	if in.Area == nil {
		in.Area = spill.New(db.env.Spill)
		defer in.Area.Close()
	}
	budget := db.env.Budget.WithArea(in.Area)
	if err := db.view(ctx, func(v *store.View) error { return budget.Import(in.Size, budget.Measure(ctx, v)) }); err != nil {
		return err
	}
	err := db.pool.Exclusive(ctx, db.name, func(ctx context.Context) error { return in.Rewrite(ctx, db.keeper) })
	if err == nil {
		db.afterWrite()
	}
	return err
}

// gather runs load, and stops it as soon as admit refuses what it has given.
func gather(ctx context.Context, area *spill.Area, load func(*Loader) error, options *ImportOptions, threads int, admit func(estimate.Size) error) (*bulk.Batch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	sum := options != nil && options.SumDuplicates
	loader := Loader{bulk: bulk.Loader{Area: area}}
	defer func() { loader = Loader{} }() // load may have kept it, and the area will be closed
	loader.bulk.Admit = func(given estimate.Size) error {
		given.Weighted = given.Weighted || sum
		return admit(given)
	}
	if err := cmp.Or(load(&loader), ctx.Err(), loader.bulk.Admit(loader.bulk.Size())); err != nil {
		return nil, err
	}
	in, err := loader.bulk.Finish(sum, threads)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(in.CheckSums(), in.CheckSuperedges()); err != nil {
		return nil, err
	}
	return &in, nil
}
