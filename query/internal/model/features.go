package model

import (
	"context"
	"sync"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store"
)

// The model features has no rows and pins no summary, so any snapshot can be read under it. Its record in the catalog
// says only that it is the one that reads use.

// A FeatureShape describes the features in one snapshot.
type FeatureShape struct {
	Nodes   int // that have any
	Columns int // one more than the highest index
	Values  int
}

// Features returns the model features for a view whose features have this shape.
func Features(v *store.View, shape FeatureShape) (_ *Model, err error) {
	m := Model{Settings: embed.Settings{Model: embed.FeaturesModel}}
	if stored := Read(v).Find(embed.FeaturesModel); stored != nil {
		m = *stored
	}
	m.shape = shape
	m.Settings, err = m.Settings.ForColumns(shape.Columns)
	return &m, err
}

// chooseFeatures carries out a request for the model features. A graph without nodes may choose it in advance.
func (k *Manager) chooseFeatures(ctx context.Context, request Request) error {
	return k.Graph.WriteAlone(ctx, func(w *store.Writer) error {
		if w.Head().Nodes > 0 && !w.HasFeatures(ctx) {
			_, err := request.Settings.ForColumns(0)
			return err
		}
		index.Start(w)
		models, m := edit(w), Model{Settings: request.Settings}
		if stored := models.Find(embed.FeaturesModel); stored != nil {
			m.Generation = stored.Generation
		} else {
			models.Generations++
			m.Generation = models.Generations
		}
		models.put(m, request.AsLast)
		return nil
	})
}

// featuresInMemory is TrainInMemory for the model features.
func featuresInMemory(ctx context.Context, data *embed.Data, settings embed.Settings) (_ *Loaded, err error) {
	settings, err = settings.ForColumns(data.Features.Cols)
	if err != nil {
		return nil, err
	}
	loaded := &Loaded{IDs: data.IDs, Nodes: len(data.IDs), Dim: settings.Dim, Settings: settings}
	loaded.Restore, err = embed.Rule{Settings: settings}.Batch(ctx, &embed.Memory{NodeFeatures: data.Features}, 1)
	return loaded, err
}

// Streamed is Load for the model features, but holds only the ids: the graph is empty, and Restore reads the snapshot.
// Call failure after the last Restore, for what went wrong in any.
func (r *Reader) Streamed(ctx context.Context) (loaded *Loaded, failure func() error) {
	order := int(r.View.Head().Order)
	loaded = &Loaded{IDs: r.View.LoadIDs(ctx), Dim: r.rule.Settings.Dim, Graph: &csr.Graph{Offsets: make([]int, order+1)}}
	loaded.Partition.Supernode = make([]uint32, order)
	var once sync.Once
	var first error
	loaded.Restore = func(node uint32, vector []float32) embed.Outcome {
		own := &Reader{View: r.View.Fork(), Model: r.Model}
		defer own.View.Close()
		outcome := r.rule.Restore(own, node, vector)
		if err := own.View.Err(); err != nil {
			once.Do(func() { first = err })
		}
		return outcome
	}
	return loaded, func() error { return first }
}

// featureless is the ErrNoSignal of the model features.
type featureless struct{}

func (featureless) Error() string { return "node has no signal, as it has no features" }
func (featureless) Unwrap() error { return ErrNoSignal }
