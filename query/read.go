package query

import (
	"cmp"
	"context"
	"errors"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// read calls answer with a reader of the model that the options name, first training or refreshing it as the
// policy says. If ids are given and none is known, nothing is trained. answer may be called more than once.
func (g *localGraph) read(ctx context.Context, o *readOptions, ids []string, answer func(*model.Reader, *derived.Read) error) error {
	return g.readChosen(ctx, o, ids, func(*store.View) (string, error) { return o.Model, nil }, answer)
}

// readChosen is read for the model that choose names.
func (g *localGraph) readChosen(ctx context.Context, o *readOptions, ids []string,
	choose func(*store.View) (string, error), answer func(*model.Reader, *derived.Read) error,
) error {
	read := &derived.Read{Pool: g.pool, Policy: o.Policy}
	again, err := ctx.Err() == nil, ctx.Err()
	for again {
		again, err = read.Retry(ctx, g.view(func(v *store.View) error {
			name, err := choose(v)
			if err != nil {
				return err
			}
			return g.tryRead(ctx, v, name, o, ids, read, answer)
		}))
	}
	return err
}

func (g *localGraph) tryRead(ctx context.Context, v *store.View, name string, o *readOptions, ids []string, read *derived.Read, answer func(*model.Reader, *derived.Read) error) error {
	m, err := g.findModel(ctx, v, name)
	if err != nil {
		return err
	}
	state := modelState(v, m, g.options.MaxDrift)
	if state != derived.Fresh {
		settings, err := model.Read(v).SettingsOf(name)
		if err == nil && (state == derived.Missing || o.Refresh == derived.BeforeRead) {
			err = g.worthTraining(v, ids)
		}
		if err != nil {
			return err
		}
		if err := read.Need(g.modelThingFor(settings.Model, o.readsFeatures), state); err != nil {
			return err
		}
	}
	if err := embed.CheckLinked(m.Settings); err != nil && m.Settings.Inductive() {
		return err
	}
	reader := model.NewReader(v, m, g.env)
	defer reader.Close()
	err = answer(reader, read)
	o.notes.Generation = m.Generation
	if state == derived.Stale && errors.Is(err, ErrNotEmbedded) { // the new generation is then worth the wait
		return read.Prefer(g.modelThing(m.Settings.Model), err)
	}
	return err
}

// readAll is read for an answer about every node. If new nodes have no vector yet, it has the model trained again first.
func (g *localGraph) readAll(ctx context.Context, o *readOptions, answer func(*model.Reader, *model.Loaded) error) error {
	return g.read(ctx, o, nil, func(r *model.Reader, read *derived.Read) error {
		loaded, err := r.Load(ctx)
		if err == nil && !r.Model.Settings.Inductive() && r.Model.Drift(r.View.Head()) > 0 && loaded.LacksVectors() {
			err = read.Renew(g.modelThing(r.Model.Settings.Model))
		}
		if err != nil {
			return err
		}
		return answer(r, loaded)
	})
}

// findModel returns the named model as a reader takes it, or nil if it has to be trained first.
func (g *localGraph) findModel(ctx context.Context, v *store.View, name string) (*model.Model, error) {
	m := model.Read(v).Find(name)
	if name != embed.FeaturesModel && (m == nil || !m.Settings.Untrained()) {
		return m, nil
	}
	shape, err := g.searches.Of(g.name).FeatureShape(ctx, v, g.env)
	if err = cmp.Or(err, g.mustExist(v)); err != nil {
		return nil, err
	}
	return model.Features(v, shape)
}

// worthTraining returns an error if no training could answer a read of these nodes.
func (g *localGraph) worthTraining(v *store.View, ids []string) error {
	if len(ids) == 0 {
		return g.mustExist(v)
	}
	var unknown []error
	for _, id := range ids {
		if v.Number(id) != csr.None {
			return nil
		}
		unknown = append(unknown, model.NodeError(ErrUnknownNode, id))
	}
	return errors.Join(unknown...)
}

// Vector returns a node's vector, training the model first if it must. A node that has none gives
// ErrUnknownNode, ErrNoSignal or ErrNotEmbedded.
func (db *DB) Vector(ctx context.Context, id string, options ...ReadOption) ([]float32, error) {
	o, err := db.readOptions("Vector", forVectors, options)
	if err != nil {
		return nil, err
	}
	return vectorCall.on(ctx, db, o, id)
}

var vectorCall = declareRead("Vector", (*localGraph).vector)

func (g *localGraph) vector(ctx context.Context, o *readOptions, id string) (vector []float32, err error) {
	defer g.meters.vectors.Record(meter.Now(), &err)
	err = g.read(ctx, o, []string{id}, func(r *model.Reader, _ *derived.Read) (err error) {
		vector, err = r.Vector(id)
		return err
	})
	if err != nil {
		return nil, err
	}
	return vector, nil
}

// Vectors returns a vector for each id, all from one snapshot and one generation. If some nodes
// have none, their places are nil and the error joins what Vector would return for each.
func (db *DB) Vectors(ctx context.Context, ids []string, options ...ReadOption) (vectors [][]float32, err error) {
	o, err := db.readOptions("Vectors", forVectors, options)
	if err == nil {
		vectors, err = vectorsCall.on(ctx, db, o, ids)
	}
	return onePer(len(ids), vectors), err
}

var vectorsCall = declareRead("Vectors", (*localGraph).vectors)

func (g *localGraph) vectors(ctx context.Context, o *readOptions, ids []string) (vectors [][]float32, err error) {
	defer g.meters.vectors.Record(meter.Now(), &err)
	vectors = make([][]float32, len(ids))
	err = g.read(ctx, o, ids, func(r *model.Reader, _ *derived.Read) error {
		failures := make([]error, len(ids))
		for i := 0; i < len(ids) && !r.View.Stopped(ctx); i++ {
			vectors[i], failures[i] = r.Vector(ids[i])
		}
		return errors.Join(failures...)
	})
	if err != nil && !errors.Is(err, ErrUnknownNode) && !errors.Is(err, ErrNoSignal) && !errors.Is(err, ErrNotEmbedded) {
		clear(vectors)
	}
	return vectors, err
}
