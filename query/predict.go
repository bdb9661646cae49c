package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// A Prediction is one label that a model gives a node.
type Prediction struct {
	ID          string  `json:"node"`
	Label       string  `json:"label"`
	Probability float32 `json:"probability"`
}

// Predict returns the best label of each node, in order. If a node that the model learned from has
// several labels, it goes on to each other label of a probability of at least a half, best first.
//
// Unless a model is named it uses the supervised one trained last, or else trains gcn, which needs
// package embed/gnn imported. If some nodes have no prediction, it returns the others' with an error
// that joins an ErrUnknownNode or ErrNotEmbedded for each.
func (db *DB) Predict(ctx context.Context, ids []string, options ...ReadOption) (predictions []Prediction, err error) {
	var failures []error
	err = db.read(ctx, append(slices.Clip(options), predicting), ids, func(r *reader) error {
		predictions, failures = nil, nil
		r = r.ofScores()
		net := r.model.network(r.view)
		for i := 0; i < len(ids) && !r.view.Stopped(ctx); i++ {
			if scores, err := r.vector(ids[i]); err != nil {
				failures = append(failures, err)
			} else {
				predictions = net.predict(predictions, ids[i], scores)
			}
		}
		return errors.Join(failures...)
	})
	if err != nil && !errors.Is(err, ErrUnknownNode) && !errors.Is(err, ErrNotEmbedded) {
		return nil, err
	}
	return predictions, err
}

// PredictAll is Predict for every node. It leaves out, and counts, those that are not embedded yet.
func (db *DB) PredictAll(ctx context.Context, options ...ReadOption) (predictions []Prediction, notEmbedded int, err error) {
	err = db.read(ctx, append(slices.Clip(options), predicting), nil, func(r *reader) error {
		all, err := r.ofScores().embedding(ctx, &db.options)
		if err != nil {
			return err
		}
		net, scores := r.model.network(r.view), make([]float32, all.dim)
		predictions, notEmbedded = make([]Prediction, 0, all.nodes), 0
		for number, id := range all.ids {
			if clear(scores); id == "" || r.view.Stopped(ctx) {
				continue
			}
			if all.restore(uint32(number), scores) == embed.Restored {
				predictions = net.predict(predictions, id, scores)
			} else {
				notEmbedded++
			}
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	return predictions, notEmbedded, nil
}

func predicting(o *readOptions) { o.predicting = true }

// predictor returns the name of the model that answers a prediction.
func (c *modelCatalog) predictor(name string) (string, error) {
	for _, m := range slices.Backward(c.Models) {
		if name == "" && m.Settings.Supervised() {
			name = m.Settings.Model
		}
	}
	settings, err := c.settings(cmp.Or(name, embed.DefaultPredictor))
	if err == nil && !settings.Supervised() {
		err = fmt.Errorf("%w: model %s does not learn from labels, so it predicts none; use gcn, chebnet or a supervised sage", ErrBadSetting, name)
	}
	return settings.Model, err
}

// ofScores returns a reader whose vectors are the class scores of r's model.
func (r *reader) ofScores() *reader {
	scores := *r
	scores.loaded = nil
	scores.rule, scores.rows = r.rule.ForScores(r.model.Neural.Fit.Classes), r.model.table(r.view, scoresTable)
	return &scores
}

// predict appends what a node's scores predict.
func (n *loadedNetwork) predict(predictions []Prediction, id string, scores []float32) []Prediction {
	link, probabilities := tensor.Softmax, make([]float32, len(scores))
	if n.multiLabel {
		link = tensor.Logistic
	}
	link.Probabilities(probabilities, scores)
	first := len(predictions)
	link.Choose(scores, func(class int) {
		predictions = append(predictions, Prediction{id, n.classes[class], probabilities[class]})
	})
	slices.SortStableFunc(predictions[first:], func(a, b Prediction) int { return cmp.Compare(b.Probability, a.Probability) })
	return predictions
}
