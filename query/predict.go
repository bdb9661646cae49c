package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/predict"
	"github.com/gelsumm/gelsumm/query/internal/schedule"
	"github.com/gelsumm/gelsumm/store"
)

// A Prediction is one label that a model gives a node.
type Prediction struct {
	ID          string  `json:"node"`
	Label       string  `json:"label"`
	Probability float32 `json:"probability"`
}

// A Predictor says what answered a prediction, and how well it did on nodes that it did not learn from.
type Predictor struct {
	Model string `json:"model"`
	// Classifier is set if the model does not learn from labels, so that a classifier was fitted to its vectors.
	Classifier bool `json:"classifier"`
	// Threshold is the probability from which a node gets a further label, or 0 if each node gets one.
	Threshold float32 `json:"threshold,omitempty"`
	Fit       Fit     `json:"fit"`
}

// ReportPredictor stores what answered a Predict or a PredictAll.
func ReportPredictor(p *Predictor) ReadOption { return func(o *readOptions) { o.predictor = p } }

// TopLabels makes a prediction give each node its n likeliest labels, however unlikely.
func TopLabels(n int) ReadOption { return func(o *readOptions) { o.topLabels = n } }

// Predict returns the best label of each node, in order. If a node that the model learned from has
// several labels, it goes on to each other label that reaches the Predictor's Threshold, best first.
//
// Unless a model is named it uses the supervised one trained last. Failing that, a graph with features trains
// gcn, which needs package embed/gnn imported, unless blend was trained last. Any other labelled graph uses the model trained last.
//
// For a model that does not learn from labels, a classifier is fitted to its vectors and the neighbours'
// labels. That is kept in memory and not stored. As a training does, the fit goes on if ctx ends, and is
// repeated under Options.Refresh, once the model is retrained or the labels have drifted.
//
// If some nodes have no prediction, it returns the others' with an error that joins an ErrUnknownNode or
// ErrNotEmbedded for each.
func (db *DB) Predict(ctx context.Context, ids []string, options ...ReadOption) (predictions []Prediction, err error) {
	err = db.predict(ctx, options, ids, func(l *predict.Labeller) error {
		var failures []error
		predictions = nil
		for i := 0; i < len(ids) && !l.Stopped(ctx); i++ {
			guesses, err := l.One(ctx, ids[i])
			predictions, failures = appendPredictions(predictions, ids[i], guesses), append(failures, err)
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
	err = db.predict(ctx, options, nil, func(l *predict.Labeller) error {
		predictions, notEmbedded = []Prediction{}, 0
		return l.All(ctx, func(id string, guesses []model.Guess) {
			if predictions = appendPredictions(predictions, id, guesses); guesses == nil {
				notEmbedded++
			}
		})
	})
	if err != nil {
		return nil, 0, err
	}
	return predictions, notEmbedded, nil
}

func appendPredictions(predictions []Prediction, id string, guesses []model.Guess) []Prediction {
	for _, guess := range guesses {
		predictions = append(predictions, Prediction{id, guess.Label, guess.Probability})
	}
	return predictions
}

// predict is read for a prediction. It first waits for a classifier, if the model needs one and has none that will do.
func (db *DB) predict(ctx context.Context, options []ReadOption, ids []string, answer func(*predict.Labeller) error) error {
	var o readOptions
	for _, option := range options {
		option(&o)
	}
	if o.topLabels < 0 {
		return fmt.Errorf("%w: the number of labels is negative", ErrBadSetting)
	}
	options = append(slices.Clip(options), func(o *readOptions) {
		o.chooseModel = func(v *store.View) (string, error) { return db.classifiers.Model(ctx, v, o.model) }
	})
	for waits := 0; ; waits++ {
		var awaited *schedule.Job
		err := db.read(ctx, options, ids, func(r *model.Reader) (err error) {
			l := &predict.Labeller{Reader: r, Top: o.topLabels}
			if awaited = nil; !r.Model.Settings.Supervised() {
				if l.Classifier, awaited, err = db.classifier(r, o.noTrain, waits); l.Classifier == nil {
					return err
				}
			}
			if o.predictor != nil {
				*o.predictor = Predictor{Model: r.Model.Settings.Model, Classifier: l.Classifier != nil, Threshold: l.Threshold(), Fit: l.Fit()}
			}
			return answer(l)
		})
		if err != nil || awaited == nil {
			return err
		}
		if err := awaited.Wait(ctx); err != nil {
			return err
		}
	}
}

// classifier returns the classifier for a read that has waited for so many fits, or else the fit to wait for.
func (db *DB) classifier(r *model.Reader, noTrain bool, waits int) (*predict.Classifier, *schedule.Job, error) {
	const mostWaits = 2 // the first fit may have begun before the caller's writes, and the second cannot have
	name, policy := r.Model.Settings.Model, db.options.Refresh
	fitted := db.classifiers.Find(r)
	switch {
	case fitted == nil:
		return nil, db.startFit(name, false), nil
	case waits >= mostWaits || !fitted.Due(r, db.options.MaxDrift):
	case fitted.Err != nil || policy == RefreshBeforeRead && !noTrain:
		return nil, db.startFit(name, false), nil
	case policy == RefreshInBackground && !noTrain || fitted.Superseded(r):
		db.startFit(name, true)
	}
	return fitted.Classifier, nil, fitted.Err
}

// startFit returns the fit that a missing or stale classifier needs, starting one if there is none. Fits have
// a queue of their own, since they write nothing and so need not wait for a training or an import.
func (db *DB) startFit(name string, background bool) *schedule.Job {
	key, threads := schedule.Key{Model: name, Request: schedule.Retried{}}, db.options.Threads
	if background {
		if failed := db.fits.Failed(key, retryAfter); failed != nil {
			return failed
		}
		threads = max(parallel.Threads(threads)-1, 1) // leave a core to the reads and writes
	}
	job, _ := db.fits.Start(key, db.fitIfDue(name, db.options.MaxDrift, threads))
	return job
}

// refreshClassifiers fits again each classifier that the graph has changed under.
func (db *DB) refreshClassifiers(ctx context.Context) error {
	for _, name := range db.classifiers.Models() {
		if err := db.fits.Fresh(schedule.Key{Model: name}, db.fitIfDue(name, 0, db.options.Threads))(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) fitIfDue(name string, maxDrift float64, threads int) func(context.Context) error {
	return db.guarded(func(ctx context.Context) error {
		return db.view(ctx, func(v *store.View) error {
			m := model.Read(v).Find(name)
			if m == nil || m.Settings.Supervised() {
				db.classifiers.Forget(name)
				return nil
			}
			r := model.NewReader(v, m, db.env)
			defer r.Close()
			if !db.classifiers.Find(r).Due(r, maxDrift) {
				return nil
			}
			return db.classifiers.Fit(ctx, r, threads)
		})
	})
}
