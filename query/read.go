package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/schedule"
	"github.com/gelsumm/gelsumm/store"
)

// read calls answer with a reader of the model that the options name, first training or refreshing
// it as the policy says. If ids are given and none is known, nothing is trained. answer may be called twice.
func (db *DB) read(ctx context.Context, options []ReadOption, ids []string, answer func(*model.Reader) error) error {
	var o readOptions
	for _, option := range options {
		option(&o)
	}
	for waited := false; ; waited = true {
		if err := ctx.Err(); err != nil {
			return err
		}
		var awaited *schedule.Job
		optional := false
		err := db.view(ctx, func(v *store.View) (err error) {
			awaited, err = db.answerOrTrain(v, &o, ids, waited, answer)
			if optional = awaited != nil && err != nil; optional {
				return nil
			}
			return err
		})
		if err != nil || awaited == nil {
			return err
		}
		// If a refresh in the background fails, the old generation answers for the nodes that it can.
		if err := awaited.Wait(ctx); err != nil && !optional {
			return err
		}
	}
}

// answerOrTrain either answers a read, or returns the training that it must wait for first. With a
// training, an error is the old generation's answer.
func (db *DB) answerOrTrain(v *store.View, o *readOptions, ids []string, waited bool, answer func(*model.Reader) error) (*schedule.Job, error) {
	name := o.model
	if o.chooseModel != nil {
		var err error
		if name, err = o.chooseModel(v); err != nil {
			return nil, err
		}
	}
	m, policy := model.Read(v).Find(name), db.options.Refresh
	stale := m != nil && !o.noTrain && !waited && db.stale(v, m)
	if m == nil || stale && policy == RefreshBeforeRead {
		settings, err := model.Read(v).SettingsOf(name)
		if err != nil {
			return nil, err
		}
		if err := db.worthTraining(v, ids); err != nil {
			return nil, err
		}
		switch {
		case o.noTrain:
			return nil, model.NotTrained(name)
		case db.store.ReadOnly():
			return nil, fmt.Errorf("%w, and %s needs training", ErrReadOnly, settings.Model)
		}
		return db.refresh(settings.Model, false), nil
	}
	if err := embed.CheckLinked(m.Settings); err != nil && m.Settings.Inductive() {
		return nil, err
	}
	reader := model.NewReader(v, m, db.env)
	defer reader.Close()
	err := answer(reader)
	if stale && policy == RefreshInBackground && !db.store.ReadOnly() {
		// Where the old generation has nothing to serve, the new one is worth the wait.
		if t := db.refresh(m.Settings.Model, true); errors.Is(err, ErrNotEmbedded) {
			return t, err
		}
	}
	if o.generation != nil {
		*o.generation = m.Generation
	}
	return nil, err
}

// worthTraining returns an error if no training could answer a read of these nodes.
func (db *DB) worthTraining(v *store.View, ids []string) error {
	if len(ids) == 0 {
		return db.mustExist(v)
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
func (db *DB) Vector(ctx context.Context, id string, options ...ReadOption) (vector []float32, err error) {
	defer db.meters.vectors.Record(meter.Now(), &err)
	err = db.read(ctx, options, []string{id}, func(r *model.Reader) (err error) {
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
	defer db.meters.vectors.Record(meter.Now(), &err)
	vectors = make([][]float32, len(ids))
	err = db.read(ctx, options, ids, func(r *model.Reader) error {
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
