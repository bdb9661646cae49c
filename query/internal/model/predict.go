package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// Predictor returns the name of the model that answers a prediction.
func (c *Catalog) Predictor(name string) (string, error) {
	for _, m := range slices.Backward(c.Models) {
		if name == "" && m.Settings.Supervised() {
			name = m.Settings.Model
		}
	}
	settings, err := c.SettingsOf(cmp.Or(name, embed.DefaultPredictor))
	if err == nil && !settings.Supervised() {
		err = fmt.Errorf("%w: model %s does not learn from labels, so it predicts none; use gcn, chebnet or a supervised sage", embed.ErrBadSetting, name)
	}
	return settings.Model, err
}

// OfScores returns a reader whose vectors are the class scores of r's model.
func (r *Reader) OfScores() *Reader {
	scores := *r
	scores.whole = nil
	scores.rule, scores.rows = r.rule.ForScores(r.Model.Neural.Fit.Classes), r.Model.table(r.View, scoresTable)
	return &scores
}

// A Guess is a label with its probability.
type Guess struct {
	Label       string
	Probability float32
}

// Predict returns the labels that a node's class scores stand for, best first.
func (r *Reader) Predict(scores []float32) (guesses []Guess) {
	n := r.Model.network(r.View)
	link, probabilities := tensor.Softmax, make([]float32, len(scores))
	if n.multiLabel {
		link = tensor.Logistic
	}
	link.Probabilities(probabilities, scores)
	link.Choose(scores, func(class int) {
		guesses = append(guesses, Guess{n.classes[class], probabilities[class]})
	})
	slices.SortStableFunc(guesses, func(a, b Guess) int { return cmp.Compare(b.Probability, a.Probability) })
	return guesses
}
