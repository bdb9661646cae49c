// Package predict gives nodes labels from their vectors and their neighbours' labels.
//
// A logistic regression reads a node's unit vector, the labels of the training nodes among its neighbours,
// and its degree. Its probabilities are then smoothed over the graph, with the training nodes held to their labels:
//
//	H(u) = (1 − α) own(u) + α · the weighted mean of H(v) over u's neighbours v
//
// A Classifier keeps H from its training, and a read takes one more step on the graph as it is now.
package predict

import (
	"cmp"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/tensor"
	"github.com/gelsumm/gelsumm/query/internal/analysis/classify"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// The weights of the other inputs, relative to the unit vector. They were chosen on validation nodes.
const (
	labelWeight  = 0.5
	degreeWeight = 0.25
)

// hyperparameters are chosen by cross-validation.
type hyperparameters struct {
	c              float64 // the inverse strength of the regularization, scikit-learn's C
	labels, degree bool    // whether these are inputs
	smoothing      float32 // α
}

// A Classifier predicts labels from a model's vectors. It is safe for concurrent use.
type Classifier struct {
	report embed.TrainingReport
	// threshold is the probability from which a node gets a further label. It is above 1 if each node has one.
	threshold float32

	classes    []string // sorted
	multiLabel bool
	split      string  // of the training nodes
	dim        int     // of a vector
	logDegree  float64 // the training nodes' mean

	hyperparameters
	regression *classify.Model
	smoothed   dense.Matrix // H by node number; no rows if α is 0
	ids        []string     // whose rows those are, since a number may pass to another node
}

// A neighborhood is what a classifier sees of one node.
type neighborhood struct {
	vector  []float32 // zeros if it has none
	targets []uint32
	weights []float64
	known   func(i int) []uint32 // the classes of targets[i], if it is a training node
}

// shares calls visit with each neighbour's share of the total weight.
func (n *neighborhood) shares(visit func(i int, share float32)) {
	total := 0.0
	for i := range n.targets {
		total += csr.Weight(n.weights, i)
	}
	for i := range n.targets {
		visit(i, float32(csr.Weight(n.weights, i)/total))
	}
}

func (c *Classifier) inputs() int {
	if c.labels {
		return c.dim + 1 + len(c.classes)
	}
	return c.dim + 1
}

// writeInputs writes a node's inputs over zeros. Scaling them by √C is the same as dividing the penalty by C.
func (c *Classifier) writeInputs(n *neighborhood, inputs []float32) {
	copy(inputs, n.vector)
	dense.NormalizeRows(dense.Matrix{Rows: 1, Cols: c.dim, Data: inputs[:c.dim]})
	if c.degree {
		inputs[c.dim] = float32(degreeWeight * (math.Log1p(float64(len(n.targets))) - c.logDegree))
	}
	if c.labels {
		shares := inputs[c.dim+1:]
		n.shares(func(i int, share float32) {
			for _, class := range n.known(i) {
				shares[class] += share
			}
		})
		for class, share := range shares {
			shares[class] = labelWeight * float32(math.Sqrt(float64(share)))
		}
	}
	simd.Scale(float32(math.Sqrt(c.c)), inputs)
}

// regressionOutput returns the regression's probabilities for each row of inputs.
func (c *Classifier) regressionOutput(inputs dense.Matrix) dense.Matrix {
	link, logits := tensor.Softmax, c.regression.Logits(inputs, 1)
	if c.multiLabel {
		link = tensor.Logistic
	} else if c.smoothing == strongSmoothing {
		simd.Scale(sharpening, logits.Data)
	}
	probabilities := dense.New(logits.Rows, logits.Cols)
	for i := range logits.Rows {
		link.Probabilities(probabilities.Row(i), logits.Row(i))
	}
	return probabilities
}

// classesOf returns the classes of those labels that the classifier knows.
func (c *Classifier) classesOf(labels []string) (classes []uint32) {
	for _, label := range labels {
		if class, found := slices.BinarySearch(c.classes, label); found && !slices.Contains(classes, uint32(class)) {
			classes = append(classes, uint32(class))
		}
	}
	return classes
}

// probabilities returns a node's probability of each class, from its vector and its edges as they are now.
// node returns a neighbour's record.
func (c *Classifier) probabilities(vector []float32, targets []uint32, weights []float64, node func(uint32) store.Node) []float32 {
	known, unchanged := make([][]uint32, len(targets)), make([]bool, len(targets))
	for i := 0; i < len(targets) && (c.labels || c.smoothing > 0); i++ {
		neighbor := node(targets[i])
		if neighbor.Split == c.split {
			known[i] = c.classesOf(neighbor.Labels)
		}
		unchanged[i] = int(targets[i]) < c.smoothed.Rows && c.ids[targets[i]] == neighbor.ID
	}
	n, inputs := &neighborhood{vector, targets, weights, func(i int) []uint32 { return known[i] }}, dense.New(1, c.inputs())
	c.writeInputs(n, inputs.Data)
	own := c.regressionOutput(inputs).Data
	if c.smoothing == 0 {
		return own
	}
	probabilities, rest := make([]float32, len(own)), float32(1)
	n.shares(func(i int, share float32) {
		share *= c.smoothing
		switch {
		case known[i] != nil:
			if !c.multiLabel { // a second label given since the training must not take the sum past 1
				known[i] = known[i][:1]
			}
			for _, class := range known[i] {
				probabilities[class] += share
			}
		case unchanged[i]:
			simd.Axpy(share, c.smoothed.Row(int(targets[i])), probabilities)
		default: // nothing is known of a newer node, so its share stays with this one
			return
		}
		rest -= share
	})
	simd.Axpy(rest, own, probabilities)
	return probabilities
}

// predictions returns the top likeliest labels or, for a top of 0, the best and all that reach the threshold.
func (c *Classifier) predictions(probabilities []float32, top int) (predictions []model.Prediction) {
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
