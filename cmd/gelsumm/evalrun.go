package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval/evaluate"
)

// evaluation is the tasks that every row of eval's table is scored on. One of them may be nil.
type evaluation struct {
	data    *dataset
	labels  *evaluate.Classification
	links   *evaluate.LinkPrediction
	options *query.Options
}

// evalRow is one model or control. Scores are in percent, and what was not measured is nil.
type evalRow struct {
	Model    string          `json:"model"`
	Settings *query.Settings `json:"settings,omitempty"`
	Ratio    *float64        `json:"ratio,omitempty"` // the one reached
	Seconds  *float64        `json:"seconds,omitempty"`
	Accuracy *float64        `json:"accuracy,omitempty"`
	MicroF1  *float64        `json:"micro_f1,omitempty"`
	AUC      *float64        `json:"auc,omitempty"`
	Hits     *float64        `json:"hits_at_10,omitempty"`
}

// Each random choice has its own stream, so that leaving out a task does not change the other.
const (
	splitStream = iota
	hideStream
	noiseStream
)

// newEvaluation sets up the tasks asked for, and fails if the graph allows none of them.
func (a *app) newEvaluation(data *dataset, f *evalFlags, seed uint64) (*evaluation, error) {
	e := &evaluation{data: data, options: a.options()}
	var noLabels, noLinks, err error
	if f.task != "links" {
		if e.labels, err = evaluate.NewClassification(data.labels, data.splits, rand.New(rand.NewPCG(seed, splitStream))); err != nil {
			noLabels = fmt.Errorf("cannot classify nodes: %w", err)
		}
	}
	if f.task != "labels" {
		if e.links, err = evaluate.NewLinkPrediction(data.graph, f.hide, rand.New(rand.NewPCG(seed, hideStream))); err != nil {
			noLinks = fmt.Errorf("cannot predict links: %w", err)
		}
	}
	if err = errors.Join(noLabels, noLinks); e.labels == nil && e.links == nil {
		return nil, err
	} else if err != nil {
		a.report("%v", err)
	}
	if c := e.labels; c != nil {
		data.withholdTest(c)
		source := "by the stored split"
		if c.Random {
			source = "halved at random"
		}
		a.report("labels: %d classes; %s to train on and %d to test, %s", c.Classes, count(len(c.Train), "node"), len(c.Test), source)
	}
	if e.links != nil {
		a.report("links: %d of %s hidden", e.links.Hidden.CountPairs(), count(data.graph.CountPairs(), "edge"))
	}
	return e, nil
}

// run scores each candidate, and then the controls.
func (e *evaluation) run(ctx context.Context, candidates []query.Settings, emit func(evalRow) error) error {
	for _, settings := range candidates {
		row := evalRow{Model: settings.Model, Settings: &settings}
		err := e.score(ctx, &row, func(g *csr.Graph) (dense.Matrix, error) { return e.train(ctx, &row, g) })
		if err != nil {
			return fmt.Errorf("%s: %w", settings.Model, err)
		}
		if err := emit(row); err != nil {
			return err
		}
	}
	row, first := evalRow{Model: "smoothed-noise"}, candidates[0]
	err := e.score(ctx, &row, func(g *csr.Graph) (dense.Matrix, error) {
		return evaluate.SmoothedNoise(ctx, g, first.Dim, rand.New(rand.NewPCG(first.Seed, noiseStream)), e.options.Threads)
	})
	if err != nil {
		return err
	}
	if err := emit(row); err != nil || e.links == nil {
		return err
	}
	row = evalRow{Model: "adamic-adar"}
	if err := e.scoreLinks(ctx, &row, evaluate.AdamicAdar(e.links.Kept)); err != nil {
		return err
	}
	return emit(row)
}

// score embeds the whole graph to classify its nodes, and the kept edges to predict the hidden ones.
// The row's time is that of the first of these embeddings.
func (e *evaluation) score(ctx context.Context, row *evalRow, embed func(*csr.Graph) (dense.Matrix, error)) error {
	timed := func(g *csr.Graph) (dense.Matrix, error) {
		start := time.Now()
		vectors, err := embed(g)
		row.Seconds = cmp.Or(row.Seconds, new(time.Since(start).Seconds()))
		return vectors, err
	}
	if e.labels != nil {
		vectors, err := timed(e.data.graph)
		if err != nil {
			return err
		}
		share, err := e.labels.Score(ctx, vectors, e.options.Threads)
		if err != nil {
			return err
		}
		if e.labels.MultiLabel {
			row.MicroF1 = new(100 * share)
		} else {
			row.Accuracy = new(100 * share)
		}
	}
	if e.links == nil {
		return nil
	}
	vectors, err := timed(e.links.Kept)
	if err != nil {
		return err
	}
	return e.scoreLinks(ctx, row, evaluate.Cosine(vectors))
}

func (e *evaluation) scoreLinks(ctx context.Context, row *evalRow, scorer evaluate.Scorer) error {
	hits, err := e.links.Hits(ctx, scorer, e.options.Threads)
	row.AUC, row.Hits = new(100*e.links.AUC(scorer)), new(100*hits)
	return err
}

// train returns the unit vectors of the row's model on g, by node.
func (e *evaluation) train(ctx context.Context, row *evalRow, g *csr.Graph) (dense.Matrix, error) {
	embedding, _, err := query.Embed(ctx, e.data.loader(g, row.Settings.Neural()), *row.Settings, nil, e.options)
	if err != nil {
		return dense.Matrix{}, err
	}
	row.Ratio = cmp.Or(row.Ratio, new(embedding.Summary().Ratio))
	vectors := dense.New(len(e.data.ids), embedding.Dim())
	for id, vector := range embedding.All() {
		if err := ctx.Err(); err != nil {
			return dense.Matrix{}, err
		}
		copy(vectors.Row(int(e.data.numbers[id])), vector)
	}
	evaluate.Normalize(vectors)
	return vectors, nil
}
