// Package predict gives nodes labels from their vectors, their features and their neighbours.
//
// A Classifier pools up to four parts, with the weights that do best on held-out training nodes:
//
//	vectors      a regression on a model's vector, smoothed over the graph (linear.go)
//	convolution  the same on features that are averaged over the graph (convolution.go)
//	features     a regression on the node's own features (regression.go)
//	trees        boosted trees on statistics of the neighbourhood (trees.go)
//
// A part keeps a row for each node from its training. A read takes one more step, on the graph as it is now.
package predict

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/tensor"
	"github.com/gelsumm/gelsumm/query/internal/model"
)

// A Classifier predicts labels. It is safe for concurrent use.
type Classifier struct {
	scheme
	pool
	report embed.TrainingReport
	inputs []Share // the most important first
	// threshold is the probability from which a node gets a further label. It is above 1 if each node has one.
	threshold float32
}

// A scheme is how a classifier and its parts read a graph.
type scheme struct {
	classes     []string // sorted
	multiLabel  bool
	split       string     // of the training nodes
	dim         int        // of the model's vectors
	vectorInput string     // their name among the inputs
	ids         []string   // of the rows that the parts keep, since a number may pass to another node
	removals    uint32     // the graph's count of removed nodes at training, since an id may come back too
	columns     *columns   // nil if no features are read
	relations   []relation // nil if edges are not told apart
}

// A learner is one way to predict.
type learner interface {
	// probabilities returns the probability of each class.
	probabilities(*subject) []float32
	// importance returns how much each input matters, in any unit.
	importance() map[string]float64
}

// A Share is how much of a classifier's answers is due to one of its parts or inputs.
type Share struct {
	Name  string
	Share float64
}

func (s *scheme) link() tensor.Link {
	if s.multiLabel {
		return tensor.Logistic
	}
	return tensor.Softmax
}

// binary reports whether each node is in one of two classes.
func (s *scheme) binary() bool { return len(s.classes) == 2 && !s.multiLabel }

// classesOf returns the classes of those labels that the classifier knows.
func (s *scheme) classesOf(labels []string) (classes []uint32) {
	for _, label := range labels {
		if class, found := slices.BinarySearch(s.classes, label); found && !slices.Contains(classes, uint32(class)) {
			classes = append(classes, uint32(class))
		}
	}
	return classes
}

// predictions returns the top likeliest labels or, for a top of 0, the best and all that reach the threshold.
func (c *Classifier) predictions(s *subject, top int) (predictions []model.Prediction) {
	probabilities := c.probabilities(s)
	for _, class := range topClasses(probabilities, top, c.threshold) {
		predictions = append(predictions, model.Prediction{Label: c.classes[class], Probability: min(probabilities[class], 1)})
	}
	return predictions
}

// topClasses is predictions for classes.
func topClasses(probabilities []float32, top int, threshold float32) (classes []uint32) {
	best := slices.Index(probabilities, slices.Max(probabilities))
	for class, p := range probabilities {
		if class == best || top > 1 || top == 0 && p >= threshold {
			classes = append(classes, uint32(class))
		}
	}
	slices.SortStableFunc(classes, func(a, b uint32) int { return cmp.Compare(probabilities[b], probabilities[a]) })
	return classes[:min(len(classes), cmp.Or(top, len(classes)))]
}
