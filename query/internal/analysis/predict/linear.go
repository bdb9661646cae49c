package predict

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query/internal/analysis/classify"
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

// A linear part is a logistic regression on a node's unit vector, the labels of the training nodes among its neighbours,
// and its degree. Its probabilities are then smoothed over the graph, with the training nodes held to their labels:
//
//	H(u) = (1 − α) own(u) + α · the weighted mean of H(v) over u's neighbours v
type linear struct {
	*scheme
	width     int     // of a vector
	logDegree float64 // the training nodes' mean

	hyperparameters
	regression *classify.Model
	smoothed   dense.Matrix // H by node number; no rows if α is 0
}

func (c *linear) inputs() int {
	if c.labels {
		return c.width + 1 + len(c.classes)
	}
	return c.width + 1
}

// writeInputs writes a node's inputs over zeros. Scaling them by √C is the same as dividing the penalty by C.
func (c *linear) writeInputs(vector []float32, s *subject, inputs []float32) {
	copy(inputs, vector)
	dense.NormalizeRows(dense.Matrix{Rows: 1, Cols: c.width, Data: inputs[:c.width]})
	if c.degree {
		inputs[c.width] = float32(degreeWeight * (math.Log1p(float64(len(s.neighbors))) - c.logDegree))
	}
	if c.labels {
		shares := inputs[c.width+1:]
		for _, n := range s.neighbors {
			for _, class := range n.known {
				shares[class] += n.share
			}
		}
		for class, share := range shares {
			shares[class] = labelWeight * float32(math.Sqrt(float64(share)))
		}
	}
	simd.Scale(float32(math.Sqrt(c.c)), inputs)
}

// regressionOutput returns the regression's probabilities for each row of inputs.
func (c *linear) regressionOutput(inputs dense.Matrix) dense.Matrix {
	logits := c.regression.Logits(inputs, 1)
	if !c.multiLabel && c.smoothing == strongSmoothing {
		simd.Scale(sharpening, logits.Data)
	}
	return c.output(logits)
}

func (c *linear) probabilities(s *subject) []float32 { return c.of(s.vector, s) }

func (c *linear) importance() map[string]float64 { return map[string]float64{c.vectorInput: 1} }

// of returns a node's probability of each class, given the vector to read.
func (c *linear) of(vector []float32, s *subject) []float32 {
	inputs := dense.New(1, c.inputs())
	c.writeInputs(vector, s, inputs.Data)
	own := c.regressionOutput(inputs).Data
	if c.smoothing == 0 {
		return own
	}
	probabilities, rest := make([]float32, len(own)), float32(1)
	for _, n := range s.neighbors {
		share := n.share * c.smoothing
		switch {
		case n.known != nil:
			if !c.multiLabel { // a second label given since the training must not take the sum past 1
				n.known = n.known[:1]
			}
			for _, class := range n.known {
				probabilities[class] += share
			}
		case n.newer == nil:
			simd.Axpy(share, c.smoothed.Row(int(n.number)), probabilities)
		default: // nothing is known of a newer node, so its share stays with this one
			continue
		}
		rest -= share
	}
	simd.Axpy(max(rest, 0), own, probabilities)
	return probabilities
}
