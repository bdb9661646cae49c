package eval

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval/internal/measure"
)

// Each random choice has its own stream, so that leaving out a task does not change the others.
// Only append, or the scores of a given seed change.
const (
	splitStream = iota
	hideStream
	noiseStream
	recommendStream
)

func (e *Evaluation) random(stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(e.plan.Models[0].Seed, stream))
}

// A method is a model or a control, with its scores so far. It has at most one of embed and scorer.
type method struct {
	Result
	embed  func(context.Context, *csr.Graph) (dense.Matrix, error) // gives unit vectors, by node
	scorer measure.Scorer
}

// vectors embeds a graph of the dataset's nodes. The first call sets the result's time.
func (m *method) vectors(ctx context.Context, g *csr.Graph) (dense.Matrix, error) {
	start := time.Now()
	vectors, err := m.embed(ctx, g)
	m.Took = cmp.Or(m.Took, new(time.Since(start)))
	return vectors, err
}

// methods returns the models, then the control for the tasks on vectors, then each task's own controls.
func (e *Evaluation) methods() (all []*method) {
	for _, settings := range e.plan.Models {
		all = append(all, e.model(settings))
	}
	if e.Labels != nil || e.Links != nil {
		all = append(all, e.smoothedNoise())
	}
	for _, t := range e.tasks {
		all = append(all, t.controls()...)
	}
	return all
}

func (e *Evaluation) model(settings query.Settings) *method {
	m := &method{Result: Result{Name: settings.Model, Settings: &settings}}
	m.embed = func(ctx context.Context, g *csr.Graph) (dense.Matrix, error) {
		embedding, _, err := query.Embed(ctx, e.data.loader(g, settings.UsesFeatures()), settings, nil, e.plan.Options)
		if err != nil {
			return dense.Matrix{}, err
		}
		m.Ratio = cmp.Or(m.Ratio, embedding.Summary().Ratio)
		vectors := dense.New(len(e.data.ids), embedding.Dim())
		for id, vector := range embedding.All() {
			if err := ctx.Err(); err != nil {
				return dense.Matrix{}, err
			}
			copy(vectors.Row(int(e.data.numbers[id])), vector)
		}
		dense.NormalizeRows(vectors)
		return vectors, nil
	}
	return m
}

func (e *Evaluation) smoothedNoise() *method {
	embed := func(ctx context.Context, g *csr.Graph) (dense.Matrix, error) {
		return measure.SmoothedNoise(ctx, g, e.plan.Models[0].Dim, e.random(noiseStream), e.plan.Options.Threads)
	}
	return &method{Result: Result{Name: "smoothed-noise"}, embed: embed}
}
