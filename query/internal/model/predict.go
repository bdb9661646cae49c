package model

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/internal/tensor"
)

// OfScores returns a reader whose vectors are the class scores of r's model.
func (r *Reader) OfScores() *Reader {
	scores := *r
	scores.loaded = nil
	scores.rule, scores.rows = r.rule.ForScores(r.Model.Neural.Report.Classes), r.Model.table(r.View, scoresTable)
	return &scores
}

// A Prediction is a label with its probability.
type Prediction struct {
	Label       string
	Probability float32
}

// Threshold returns the probability from which Predict gives a node a further label, or 0 if it gives each one.
func (r *Reader) Threshold() float32 {
	if r.Model.network(r.View).multiLabel {
		return 0.5
	}
	return 0
}

// Predict returns the labels that a node's class scores stand for, or else the top likeliest, best first.
func (r *Reader) Predict(scores []float32, top int) (predictions []Prediction) {
	n := r.Model.network(r.View)
	link, probabilities := tensor.Softmax, make([]float32, len(scores))
	if n.multiLabel {
		link = tensor.Logistic
	}
	link.Probabilities(probabilities, scores)
	add := func(class int) { predictions = append(predictions, Prediction{n.classes[class], probabilities[class]}) }
	if top == 0 {
		link.Choose(scores, add)
	} else {
		for class := range scores {
			add(class)
		}
	}
	slices.SortStableFunc(predictions, func(a, b Prediction) int { return cmp.Compare(b.Probability, a.Probability) })
	return slices.Clone(predictions[:min(len(predictions), cmp.Or(top, len(predictions)))])
}
