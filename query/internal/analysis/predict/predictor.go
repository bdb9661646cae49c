package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// ChooseModel returns the name of the model that answers a prediction, given the one asked for or "".
func (c *Cache) ChooseModel(ctx context.Context, v *store.View, name string) (string, error) {
	catalog := model.Read(v)
	for _, m := range slices.Backward(catalog.Models) {
		if name == "" && m.Settings.Supervised() {
			name = m.Settings.Model
		}
	}
	settings, err := catalog.SettingsOf(name)
	switch {
	case err != nil || name != "" && settings.Supervised():
		return settings.Model, err
	case name == "" && (settings.Neural() || !settings.UsesFeatures()) && v.HasFeatures(ctx):
		return defaultPredictor(catalog)
	case !c.empty() || labelled(ctx, v):
		return settings.Model, nil
	case name == "": // its training says what is missing
		return defaultPredictor(catalog)
	}
	return "", fmt.Errorf("%w: model %s predicts none of the labels, as %w", embed.ErrBadSetting, name, embed.ErrNoLabels)
}

func defaultPredictor(catalog *model.Catalog) (string, error) {
	settings, err := catalog.SettingsOf(embed.DefaultPredictor)
	return settings.Model, err
}

func labelled(ctx context.Context, v *store.View) bool {
	for _, node := range v.Nodes(ctx) {
		if len(node.Labels) > 0 {
			return true
		}
	}
	return false
}

// A Predictor gives labels to the nodes of one snapshot.
type Predictor struct {
	Reader     *model.Reader
	Classifier *Classifier // nil if the reader's model predicts labels itself
	Top        int         // the labels wanted for each node; 0 for those that it probably has
}

// Stopped reports whether ctx has ended or the storage has failed.
func (p *Predictor) Stopped(ctx context.Context) bool { return p.Reader.View.Stopped(ctx) }

// Report says how well the labels were learned.
func (p *Predictor) Report() embed.TrainingReport {
	if p.Classifier == nil {
		return p.Reader.Model.Neural.Report
	}
	return p.Classifier.report
}

// Threshold returns the probability from which a node gets a further label, or 0 if each gets one.
func (p *Predictor) Threshold() float32 {
	switch {
	case p.Classifier == nil:
		return p.Reader.Threshold()
	case p.Classifier.multiLabel:
		return p.Classifier.threshold
	}
	return 0
}

// One returns a node's labels, best first.
func (p *Predictor) One(ctx context.Context, id string) ([]model.Prediction, error) {
	r := p.Reader
	if p.Classifier == nil {
		scores, err := r.OfScores().Vector(id)
		if err != nil {
			return nil, err
		}
		return r.Predict(scores, p.Top), nil
	}
	vector, err := r.Vector(id)
	if err != nil && !errors.Is(err, model.ErrNoSignal) {
		return nil, err
	}
	targets, weights := r.Neighbors(r.View.Number(id))
	probabilities := p.Classifier.probabilities(vector, targets, weights, func(node uint32) store.Node {
		if p.Stopped(ctx) {
			return store.Node{}
		}
		return r.View.Node(node)
	})
	return p.Classifier.predictions(probabilities, p.Top), nil
}

// All visits every node with its labels, or with nil if it is not embedded yet.
func (p *Predictor) All(ctx context.Context, visit func(id string, predictions []model.Prediction)) error {
	r, threads := p.Reader, p.Reader.Env.Threads
	if p.Classifier == nil {
		r, threads = r.OfScores(), 1 // Predict reads the view
	}
	loaded, err := r.Load(ctx)
	if err != nil {
		return err
	}
	var nodes []store.Node
	if p.Classifier != nil {
		const nodeBytes, predictionBytes = 128, 96 // a record with a label; a prediction, here and in the caller's list
		if err := r.CheckMemory("classifying", loaded.Nodes*(nodeBytes+predictionBytes*min(max(p.Top, 1), len(p.Classifier.classes)))); err != nil {
			return err
		}
		nodes = make([]store.Node, len(loaded.IDs))
		for number, node := range r.View.Nodes(ctx) {
			nodes[number] = node
		}
	}
	predictions := make([][]model.Prediction, len(loaded.IDs))
	err = parallel.For(ctx, threads, len(predictions), blockNodes, func(_, lo, hi int) {
		vector := make([]float32, loaded.Dim)
		for node := uint32(lo); node < uint32(hi); node++ {
			clear(vector)
			if loaded.IDs[node] == "" {
				continue
			}
			switch outcome := loaded.Restore(node, vector); {
			case p.Classifier == nil && outcome == embed.Restored:
				predictions[node] = r.Predict(vector, p.Top)
			case p.Classifier != nil && outcome != embed.NotEmbedded:
				targets, weights := loaded.Graph.Neighbors(node)
				probabilities := p.Classifier.probabilities(vector, targets, weights, func(v uint32) store.Node { return nodes[v] })
				predictions[node] = p.Classifier.predictions(probabilities, p.Top)
			}
		}
	})
	if err = cmp.Or(r.View.Err(), err); err != nil {
		return err
	}
	for node, id := range loaded.IDs {
		if id != "" {
			visit(id, predictions[node])
		}
	}
	return nil
}
