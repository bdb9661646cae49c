package query

import (
	"context"
	"fmt"

	"github.com/gelsumm/gelsumm/internal/wire"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/remote"
)

// causes are the errors that cross the socket. Releases must agree on their order, so only append.
var causes = []error{
	ErrUnknownNode, ErrNoSignal, ErrNotEmbedded, ErrNotTrained, ErrNoGraph, ErrBadSetting, ErrInvalid,
	ErrTooLarge, ErrInUse, ErrReadOnly, ErrClosed, ErrDamaged, ErrDiskFull, ErrOverBudget,
	ErrNotLinked, ErrNoFeatures, ErrNoLabels, ErrDiverged, ErrStopped, ErrInDoubt, wire.ErrLost, ErrNewerFormat,
}

func (d *database) client(dir string) remote.Client {
	return remote.Client{Dir: dir, Life: d.background.Life(), Causes: causes}
}

// forward has the other program carry out a request on this graph, and returns the number in its reply.
func (db *DB) forward(ctx context.Context, r remote.Request) (count int, err error) {
	if db.options.ReadOnly {
		return 0, ErrReadOnly
	}
	r.Graph = db.name
	return db.client(db.connectedTo).Send(ctx, r)
}

func (db *DB) forwardOnly(ctx context.Context, r remote.Request) error {
	_, err := db.forward(ctx, r)
	return err
}

// serve answers one connection.
func (d *database) serve(ctx context.Context, c *wire.Conn) {
	if err := remote.Answer(ctx, c, d.store, d.carryOut); err != nil {
		d.options.Logger.Debug("a connection ended", "error", err)
	}
}

func (d *database) carryOut(ctx context.Context, r remote.Request) (count int, err error) {
	db, err := d.open(r.Graph)
	if err != nil {
		return 0, err
	}
	switch r.Verb {
	case remote.Update:
		return 0, db.Update(ctx, func(tx *Tx) error { return each(r.Edits, tx.make) })
	case remote.Import:
		_, err := db.Import(ctx, func(l *Loader) error {
			return each(r.Edits, func(e edit.Edit) error { return l.bulk.Load(e) })
		}, &ImportOptions{SumDuplicates: r.Sum})
		return 0, err
	case remote.Train:
		return 0, db.Train(ctx, r.Settings)
	case remote.Refresh:
		return 0, db.Refresh(ctx)
	case remote.Cancel:
		return 0, db.CancelTraining(ctx)
	case remote.Prepare:
		return 0, db.prepare(ctx, r.Settings.Model)
	case remote.SetFactor:
		return 0, db.SetFactor(ctx, r.Type, r.Factor)
	case remote.SetMeaning:
		return 0, db.SetMeaning(ctx, r.Type, r.Meaning)
	case remote.SetKeep:
		return 0, db.SetKeep(ctx, r.Type, r.Keep)
	case remote.Expire:
		return 0, db.Expire(ctx)
	case remote.Fit:
		return 0, db.prepareFit(ctx)
	case remote.Purge:
		return 0, db.Purge(ctx)
	case remote.Repair:
		return db.Repair(ctx)
	case remote.DropModel:
		return 0, db.DropModel(ctx, r.Settings.Model)
	case remote.DropGraph:
		return 0, db.DropGraph(ctx, r.Graph)
	}
	return 0, fmt.Errorf("unknown request %.40q", r.Verb)
}

// prepare readies a model for another program's read. It leaves a stale one be if refreshes are on request.
func (db *DB) prepare(ctx context.Context, name string) error {
	if db.options.Refresh != RefreshOnRequest && !db.options.ReadOnly {
		if err := db.pool.Refresh(ctx, db.modelThing(name)); err != nil {
			return err
		}
	}
	o := &readOptions{Model: name, Policy: derived.Policy{Refresh: derived.OnRequest, ReadOnly: db.options.ReadOnly}}
	return db.read(ctx, o, nil, func(*model.Reader, *derived.Read) error { return nil })
}

func each(edits []edit.Edit, apply func(edit.Edit) error) error {
	for _, e := range edits {
		if err := apply(e); err != nil {
			return err
		}
	}
	return nil
}
