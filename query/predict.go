package query

import (
	"context"
	"errors"

	"github.com/gelsumm/gelsumm/query/internal/analysis/predict"
	"github.com/gelsumm/gelsumm/query/internal/derived"
	"github.com/gelsumm/gelsumm/query/internal/model"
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
	Threshold float32        `json:"threshold,omitempty"`
	Fit       TrainingReport `json:"fit"`
}

// ReportPredictor stores what answered a Predict or a PredictAll.
func ReportPredictor(p *Predictor) ReadOption { return func(o *readOptions) { o.predictor = p } }

// TopLabels makes a prediction give each node its n likeliest labels, however unlikely.
func TopLabels(n int) ReadOption { return func(o *readOptions) { o.TopLabels = n } }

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
func (db *DB) Predict(ctx context.Context, ids []string, options ...ReadOption) ([]Prediction, error) {
	o, err := db.readOptions("Predict", predictOptions, options)
	if err != nil {
		return nil, err
	}
	return predictCall.on(ctx, db, o, ids)
}

var predictCall = declareRead("Predict", (*localGraph).predictSome)

func (g *localGraph) predictSome(ctx context.Context, o *readOptions, ids []string) (predictions []Prediction, err error) {
	err = g.predict(ctx, o, ids, func(l *predict.Predictor) error {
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
	o, err := db.readOptions("PredictAll", predictOptions, options)
	if err != nil {
		return nil, 0, err
	}
	all, err := predictAllCall.on(ctx, db, o, none{})
	if err != nil {
		return nil, 0, err
	}
	return all.Predictions, all.NotEmbedded, nil
}

type predictAllOutput struct {
	Predictions []Prediction
	NotEmbedded int
}

var predictAllCall = declareRead("PredictAll", (*localGraph).predictAll)

func (g *localGraph) predictAll(ctx context.Context, o *readOptions, _ none) (all predictAllOutput, err error) {
	err = g.predict(ctx, o, nil, func(l *predict.Predictor) error {
		all = predictAllOutput{Predictions: []Prediction{}}
		return l.All(ctx, func(id string, guesses []model.Prediction) {
			all.Predictions = appendPredictions(all.Predictions, id, guesses)
			if guesses == nil {
				all.NotEmbedded++
			}
		})
	})
	return all, err
}

func appendPredictions(predictions []Prediction, id string, guesses []model.Prediction) []Prediction {
	for _, guess := range guesses {
		predictions = append(predictions, Prediction{id, guess.Label, guess.Probability})
	}
	return predictions
}

// predict is read for a prediction. It first waits for a classifier, if the model needs one and has none that will do.
func (g *localGraph) predict(ctx context.Context, o *readOptions, ids []string, answer func(*predict.Predictor) error) error {
	choose := func(v *store.View) (string, error) { return g.classifiers.ChooseModel(ctx, v, o.Model) }
	return g.readChosen(ctx, o, ids, choose, func(r *model.Reader, read *derived.Read) (err error) {
		l := &predict.Predictor{Reader: r, Top: o.TopLabels}
		if !r.Model.Settings.Supervised() {
			if l.Classifier, err = g.classifier(r, read); err != nil {
				return err
			}
		}
		o.notes.Predictor = &Predictor{Model: r.Model.Settings.Model, Classifier: l.Classifier != nil, Threshold: l.Threshold(), Fit: TrainingReport(l.Report())}
		return answer(l)
	})
}

// classifier returns the classifier of the reader's model, as the policy says.
func (g *localGraph) classifier(r *model.Reader, read *derived.Read) (*predict.Classifier, error) {
	found := g.classifiers.Find(r)
	if state := classifierState(r, found, g.options.MaxDrift); state != derived.Fresh {
		thing := g.classifierThing(r.Model.Settings.Model)
		if state == derived.Stale && found.Err != nil && !read.Exhausted(thing) { // an old refusal is nothing to serve
			state = derived.Missing
		}
		if err := read.Need(thing, state); err != nil {
			return nil, err
		}
	}
	return found.Classifier, found.Err
}

func classifierState(r *model.Reader, found *predict.Entry, maxDrift float64) derived.State {
	switch {
	case found == nil:
		return derived.Missing
	case found.Stale(r, maxDrift):
		return derived.Stale
	}
	return derived.Fresh
}

// classifierThing returns the classifier of a model's vectors, which is kept in memory alone.
func (g *localGraph) classifierThing(name string) derived.Thing {
	withReader := func(ctx context.Context, use func(*model.Reader) error) error {
		return g.view(func(v *store.View) error {
			m, err := g.findModel(ctx, v, name)
			if err != nil && !errors.Is(err, ErrNoFeatures) && !errors.Is(err, ErrBadSetting) {
				return err
			}
			if err != nil || m == nil || m.Settings.Supervised() {
				g.classifiers.Forget(name)
				return nil
			}
			r := model.NewReader(v, m, g.env)
			defer r.Close()
			return use(r)
		})
	}
	return derived.Thing{
		Graph: g.name, Name: "the classifier of " + name,
		State: func(ctx context.Context, maxDrift float64) (state derived.State, err error) {
			err = withReader(ctx, func(r *model.Reader) error {
				state = classifierState(r, g.classifiers.Find(r), maxDrift)
				return nil
			})
			return state, err
		},
		Build: func(ctx context.Context, threads int) error {
			return withReader(ctx, func(r *model.Reader) error { return g.classifiers.Train(ctx, r, threads) })
		},
	}
}
