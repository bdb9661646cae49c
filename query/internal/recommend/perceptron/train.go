package perceptron

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// A Label says how training uses a row.
type Label uint8

// The loss has two parts. A softmax within each group ranks Relevant rows above Irrelevant ones. That does not make
// scores comparable between groups, so a logistic loss also separates Positive from Negative rows.
const (
	Relevant Label = iota
	Irrelevant
	Positive
	Negative
)

// A Row describes one row of a group's inputs.
type Row struct {
	Label   Label
	Context int
	Offset  float32 // the log of the number of rows that this sampled row represents
}

// A Group is rows that are compared with one another.
type Group struct {
	Rows   []Row
	Inputs []float32 // row after row
}

// These were chosen on validation edges cut from training edges.
const (
	epochs      = 8
	batchSize   = 16
	initialRate = 0.01
	// decay is a weight decay toward the initial linear model. More groups make it matter less.
	decay = 10
	// levelWeight is the weight of the logistic loss, relative to the softmax loss.
	levelWeight = 0.2
)

// A trainer minimizes the loss by Adam (Kingma and Ba, 2015).
type trainer struct {
	*Network
	gradient, mean, square []float32
	level, levelGradient   float32 // the score at which Positive and Negative are equally likely

	units, scores, gradients []float32 // of the current group
}

// Train returns a network for rows of this many inputs, at most 256, in contexts numbered below contexts.
func Train(ctx context.Context, groups []Group, inputs, contexts int) (*Network, error) {
	size := (inputs + 2 + contexts) * width
	n := &Network{Inputs: inputs, Contexts: contexts, Weights: make([]float32, size)}
	t := &trainer{Network: n, gradient: make([]float32, size), mean: make([]float32, size), square: make([]float32, size)}
	random := sample.New(1, 0)
	spread := float32(math.Sqrt(3 / float64(inputs)))
	for i := range inputs {
		for unit := 1; unit < width; unit++ {
			n.row(n.Weights, i)[unit] = (2*random.Float32() - 1) * spread
		}
	}
	n.Weights[0], n.output(n.Weights)[0] = 2, 1
	anchor := make([]float32, size)
	anchor[0], n.output(anchor)[0] = 2, 1

	order, shuffler := slices.Clone(groups), rand.New(&random)
	steps, step := epochs*((len(groups)+batchSize-1)/batchSize), 0
	for range epochs {
		shuffler.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for batch := range slices.Chunk(order, batchSize) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			pull := decay * float32(len(batch)) / float32(len(groups))
			for i, weight := range n.Weights {
				t.gradient[i] = pull * (weight - anchor[i])
			}
			for _, group := range batch {
				t.learn(group)
			}
			step++
			t.descend(step, initialRate*float64(steps-step+1)/float64(steps))
		}
	}
	n.bias(n.Weights)[0] -= t.level / n.output(n.Weights)[0]
	return n, nil
}

func matrix(data []float32, rows, cols int) simd.View {
	return simd.View{Data: data, Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
}

// learn adds a group's part of the gradient.
func (t *trainer) learn(g Group) {
	rows := len(g.Rows)
	if rows == 0 {
		return
	}
	t.units, t.scores = slices.Grow(t.units[:0], rows*width)[:rows*width], t.scores[:0]
	for i, row := range g.Rows {
		t.start(t.row(t.units, i), row.Context)
	}
	inputs, units := matrix(g.Inputs, rows, t.Inputs), matrix(t.units, rows, width)
	simd.MulAdd(units, inputs, matrix(t.Weights, t.Inputs, width))
	for i := range rows {
		t.scores = append(t.scores, t.finish(t.row(t.units, i)))
	}
	t.differentiate(g.Rows)
	output := t.output(t.Weights)
	for i, slope := range t.gradients {
		own := t.row(t.units, i)
		simd.Axpy(slope, own, t.output(t.gradient))
		own[0] = 1
		for unit, x := range own {
			own[unit] = onlyIfPositive(x, slope*output[unit])
		}
		simd.Axpy(1, own, t.bias(t.gradient))
		simd.Axpy(1, own, t.contextBias(t.gradient, g.Rows[i].Context))
	}
	simd.MulAdd(matrix(t.gradient, t.Inputs, width), inputs.T(), units)
}

// onlyIfPositive returns y if x is positive, and otherwise 0. It avoids a branch that is often mispredicted.
func onlyIfPositive(x, y float32) float32 {
	bits := int32(math.Float32bits(x))
	return math.Float32frombits(math.Float32bits(y) & uint32((-bits&^bits)>>31))
}

// differentiate sets the gradient of the loss with respect to each score.
func (t *trainer) differentiate(rows []Row) {
	peak, relevant := float32(-math.MaxFloat32), 0
	for i, row := range rows {
		if row.Label <= Irrelevant {
			peak = max(peak, t.scores[i])
		}
		if row.Label == Relevant {
			relevant++
		}
	}
	t.gradients = t.gradients[:0]
	var total float32
	for i, row := range rows {
		var slope float32
		if row.Label <= Irrelevant {
			slope = float32(math.Exp(float64(t.scores[i] + row.Offset - peak)))
			total += slope
		} else {
			slope = float32(1 / (1 + math.Exp(float64(t.level-t.scores[i]))))
			if row.Label == Positive {
				slope--
			}
			slope *= levelWeight
			t.levelGradient -= slope
		}
		t.gradients = append(t.gradients, slope)
	}
	each := float32(1 / math.Sqrt(float64(max(relevant, 1)))) // so that groups with many relevant rows do not dominate
	for i, row := range rows {
		if row.Label <= Irrelevant {
			t.gradients[i] *= each * float32(relevant) / total
		}
		if row.Label == Relevant {
			t.gradients[i] -= each
		}
	}
}

func (t *trainer) descend(step int, rate float64) {
	const beta1, beta2 = 0.9, 0.99
	size := float32(rate * math.Sqrt(1-math.Pow(beta2, float64(step))) / (1 - math.Pow(beta1, float64(step))))
	t.output(t.gradient)[0] = 0 // the linear unit's output weight stays 1
	for i, g := range t.gradient {
		t.mean[i] += (1 - beta1) * (g - t.mean[i])
		t.square[i] += (1 - beta2) * (g*g - t.square[i])
		t.Weights[i] -= size * t.mean[i] / (float32(math.Sqrt(float64(t.square[i]))) + 1e-6)
		if t.Weights[i] > -1e-12 && t.Weights[i] < 1e-12 { // subnormal numbers are slow
			t.Weights[i], t.mean[i], t.square[i] = 0, 0, 0
		}
	}
	const levelRate = 0.1
	t.level, t.levelGradient = t.level-levelRate*t.levelGradient, 0
}
