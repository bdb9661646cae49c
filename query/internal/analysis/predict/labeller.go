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

// Model returns the name of the model that answers a prediction, given the one asked for or "".
func (c *Cache) Model(ctx context.Context, v *store.View, name string) (string, error) {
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
	case len(c.Models()) > 0 || labelled(ctx, v):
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

// A Labeller gives labels to the nodes of one snapshot.
type Labeller struct {
	Reader     *model.Reader
	Classifier *Classifier // nil if the reader's model predicts labels itself
	Top        int         // the labels wanted for each node; 0 for those that it probably has
}

// Stopped reports whether ctx has ended or the storage has failed.
func (l *Labeller) Stopped(ctx context.Context) bool { return l.Reader.View.Stopped(ctx) }

// Fit says how well the labels were learned.
func (l *Labeller) Fit() embed.Fit {
	if l.Classifier == nil {
		return l.Reader.Model.Neural.Fit
	}
	return l.Classifier.report
}

// Threshold returns the probability from which a node gets a further label, or 0 if each gets one.
func (l *Labeller) Threshold() float32 {
	switch {
	case l.Classifier == nil:
		return l.Reader.Threshold()
	case l.Classifier.multiLabel:
		return l.Classifier.threshold
	}
	return 0
}

// One returns a node's labels, best first.
func (l *Labeller) One(ctx context.Context, id string) ([]model.Guess, error) {
	r := l.Reader
	if l.Classifier == nil {
		scores, err := r.OfScores().Vector(id)
		if err != nil {
			return nil, err
		}
		return r.Predict(scores, l.Top), nil
	}
	vector, err := r.Vector(id)
	if err != nil && !errors.Is(err, model.ErrNoSignal) {
		return nil, err
	}
	targets, weights := r.Neighbors(r.View.Number(id))
	probabilities := l.Classifier.probabilities(vector, targets, weights, func(node uint32) store.Node {
		if l.Stopped(ctx) {
			return store.Node{}
		}
		return r.View.Node(node)
	})
	return l.Classifier.predictions(probabilities, l.Top), nil
}

// All visits every node with its labels, or with nil if it is not embedded yet.
func (l *Labeller) All(ctx context.Context, visit func(id string, guesses []model.Guess)) error {
	r, threads := l.Reader, l.Reader.Env.Threads
	if l.Classifier == nil {
		r, threads = r.OfScores(), 1 // Predict reads the view
	}
	whole, err := r.Whole(ctx)
	if err != nil {
		return err
	}
	var nodes []store.Node
	if l.Classifier != nil {
		const nodeBytes, guessBytes = 128, 96 // a record with a label; a guess, here and in the caller's list
		if err := r.AdmitBeside("classifying", whole.Nodes*(nodeBytes+guessBytes*min(max(l.Top, 1), len(l.Classifier.classes)))); err != nil {
			return err
		}
		nodes = make([]store.Node, len(whole.IDs))
		for number, node := range r.View.Nodes(ctx) {
			nodes[number] = node
		}
	}
	guesses := make([][]model.Guess, len(whole.IDs))
	err = parallel.For(ctx, threads, len(guesses), blockNodes, func(_, lo, hi int) {
		vector := make([]float32, whole.Dim)
		for node := uint32(lo); node < uint32(hi); node++ {
			clear(vector)
			if whole.IDs[node] == "" {
				continue
			}
			switch outcome := whole.Restore(node, vector); {
			case l.Classifier == nil && outcome == embed.Restored:
				guesses[node] = r.Predict(vector, l.Top)
			case l.Classifier != nil && outcome != embed.NotEmbedded:
				targets, weights := whole.Graph.Neighbors(node)
				probabilities := l.Classifier.probabilities(vector, targets, weights, func(v uint32) store.Node { return nodes[v] })
				guesses[node] = l.Classifier.predictions(probabilities, l.Top)
			}
		}
	})
	if err = cmp.Or(r.View.Err(), err); err != nil {
		return err
	}
	for node, id := range whole.IDs {
		if id != "" {
			visit(id, guesses[node])
		}
	}
	return nil
}
