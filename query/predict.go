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
	// Parts says what a classifier is made of: vectors, convolution, features and trees. The largest is first.
	Parts []Share `json:"parts,omitempty"`
	// Inputs lists up to ten inputs that matter most to a classifier, in that order. The names are for people to read.
	Inputs []Share `json:"inputs,omitempty"`
}

// A Share says how much of a classifier's answers, from 0 to 1, is due to one of its parts or inputs.
type Share struct {
	Name  string  `json:"name"`
	Share float64 `json:"share"`
}

func publicShares(shares []predict.Share) (public []Share) {
	for _, s := range shares {
		public = append(public, Share(s))
	}
	return public
}

// ReportPredictor stores what answered a Predict or a PredictAll.
func ReportPredictor(p *Predictor) ReadOption { return func(o *readOptions) { o.predictor = p } }

// TopLabels makes a prediction give each node its n likeliest labels, however unlikely.
func TopLabels(n int) ReadOption { return func(o *readOptions) { o.TopLabels = n } }

// Predict returns the best label of each node, in order. If a node that the model learned from has
// several labels, it goes on to each other label that reaches the Predictor's Threshold, best first.
//
// Unless a model is named it uses the supervised one that Train trained last. Failing that, it fits classifiers to the
// default model's vectors, the features and the neighbourhoods, and combines those that do best on held-out training
// nodes. For a named model that does not learn from labels, it fits only that of the vectors.
//
// A classifier is kept in memory and not stored. As a training does, the fit goes on if ctx ends, and is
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
	var key predict.Key
	choose := func(v *store.View) (_ string, err error) {
		key, err = g.classifiers.Choose(ctx, v, o.Model)
		o.readsFeatures = key.Pooled
		return key.Model, err
	}
	return g.readChosen(ctx, o, ids, choose, func(r *model.Reader, read *derived.Read) (err error) {
		l := &predict.Predictor{Reader: r, Top: o.TopLabels}
		if !r.Model.Settings.Supervised() {
			if l.Classifier, err = g.classifier(r, key, read); err != nil {
				return err
			}
		}
		parts, inputs := l.Shares()
		o.notes.Predictor = &Predictor{
			Model: key.Model, Classifier: l.Classifier != nil, Threshold: l.Threshold(), Fit: TrainingReport(l.Report()),
			Parts: publicShares(parts), Inputs: publicShares(inputs),
		}
		return answer(l)
	})
}

// classifier returns the classifier of the reader's model, as the policy says.
func (g *localGraph) classifier(r *model.Reader, key predict.Key, read *derived.Read) (*predict.Classifier, error) {
	found := g.classifiers.Find(r, key)
	if state := classifierState(r, found, g.options.MaxDrift); state != derived.Fresh {
		thing := g.classifierThing(key)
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

// classifierThings returns the classifiers that may read a model's vectors.
func (g *localGraph) classifierThings(name string) []derived.Thing {
	return []derived.Thing{g.classifierThing(predict.Key{Model: name}), g.classifierThing(predict.Key{Model: name, Pooled: true})}
}

// classifierThing returns a classifier, which is kept in memory alone.
func (g *localGraph) classifierThing(key predict.Key) derived.Thing {
	withReader := func(ctx context.Context, use func(*model.Reader) error) error {
		return g.view(func(v *store.View) error {
			m, err := g.findModel(ctx, v, key.Model)
			if err != nil && !errors.Is(err, ErrNoFeatures) && !errors.Is(err, ErrBadSetting) {
				return err
			}
			if err != nil || m == nil || m.Settings.Supervised() {
				g.classifiers.Forget(key)
				return nil
			}
			r := model.NewReader(v, m, g.env)
			defer r.Close()
			return use(r)
		})
	}
	name := "the classifier of " + key.Model
	if key.Pooled {
		name += " and the features"
	}
	return derived.Thing{
		Graph: g.name, Name: name,
		State: func(ctx context.Context, maxDrift float64) (state derived.State, err error) {
			err = withReader(ctx, func(r *model.Reader) error {
				state = classifierState(r, g.classifiers.Find(r, key), maxDrift)
				return nil
			})
			return state, err
		},
		Build: func(ctx context.Context, threads int) error {
			return withReader(ctx, func(r *model.Reader) error { return g.classifiers.Train(ctx, r, key, threads) })
		},
	}
}
