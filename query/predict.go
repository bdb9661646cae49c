package query

import (
	"context"
	"errors"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/query/internal/model"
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
	err = db.read(ctx, append(slices.Clip(options), predicting), ids, func(r *model.Reader) error {
		predictions, failures = nil, nil
		r = r.OfScores()
		for i := 0; i < len(ids) && !r.View.Stopped(ctx); i++ {
			if scores, err := r.Vector(ids[i]); err != nil {
				failures = append(failures, err)
			} else {
				predictions = appendPredictions(predictions, r, ids[i], scores)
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
	err = db.read(ctx, append(slices.Clip(options), predicting), nil, func(r *model.Reader) error {
		all, err := r.OfScores().Whole(ctx)
		if err != nil {
			return err
		}
		scores := make([]float32, all.Dim)
		predictions, notEmbedded = make([]Prediction, 0, all.Nodes), 0
		for number, id := range all.IDs {
			if clear(scores); id == "" || r.View.Stopped(ctx) {
				continue
			}
			if all.Restore(uint32(number), scores) == embed.Restored {
				predictions = appendPredictions(predictions, r, id, scores)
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

func appendPredictions(predictions []Prediction, r *model.Reader, id string, scores []float32) []Prediction {
	for _, guess := range r.Predict(scores) {
		predictions = append(predictions, Prediction{id, guess.Label, guess.Probability})
	}
	return predictions
}
