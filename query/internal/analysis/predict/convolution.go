package predict

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// Features are averaged over the graph in this many steps, of which each returns to the node's own with this share.
const convolutionSteps, restart = 8, 0.1

// A convolution is a graph convolution without hidden layers (Wu et al., 2019; Gasteiger et al., 2019).
type convolution struct {
	*linear
	averaged dense.Matrix       // by node, one step short
	amounts  map[string]float64 // of importance
}

func (c *convolution) vector(s *subject) []float32 {
	vector := slices.Clone(s.reduced)
	if len(s.neighbors) > 0 {
		simd.Scale(restart, vector)
	}
	for _, n := range s.neighbors {
		if n.newer != nil {
			simd.Axpy((1-restart)*n.share, n.newer.reduced, vector)
		} else {
			simd.Axpy((1-restart)*n.share, c.averaged.Row(int(n.number)), vector)
		}
	}
	return vector
}

func (c *convolution) probabilities(s *subject) []float32 { return c.of(c.vector(s), s) }

func (c *convolution) importance() map[string]float64 { return c.amounts }

// weighInputs returns the importance of c's inputs by name, from their weights and their variance.
func (t *linearTask) weighInputs(c *linear) map[string]float64 {
	_, nodes := t.samples(t.known)
	inputs, amounts := t.inputsOf(c, nodes, t.known), map[string]float64{}
	column := make([]float32, inputs.Rows)
	for input := range inputs.Cols {
		name := "neighbours: labels"
		switch {
		case input == c.width:
			name = "degree"
		case input < c.width && len(t.Graph.Targets) == 0:
			name = t.columns.axisNames[input]
		case input < c.width:
			name = t.columns.axisNames[input] + " averaged over the graph"
		}
		for row := range column {
			column[row] = inputs.Row(row)[input]
		}
		amounts[name] += spread(column, 1) * c.regression.SquaredWeights(input)
	}
	return amounts
}

func (t *task) trainConvolution(ctx context.Context) (learner, *outcomes, error) {
	c, last := &convolution{averaged: dense.New(t.reduced.Rows, t.reduced.Cols)}, dense.New(t.reduced.Rows, t.reduced.Cols)
	copy(last.Data, t.reduced.Data)
	for step := 0; step < convolutionSteps && ctx.Err() == nil; step++ {
		c.averaged, last = last, c.averaged
		t.propagate(last, c.averaged, t.reduced, 1-restart)
	}
	var held *outcomes
	var err error
	vector := func(node uint32, into []float32) { copy(into, last.Row(int(node))) }
	c.linear, held, err = t.trainLinear(ctx, last.Cols, vector)
	if err == nil {
		c.amounts = (&linearTask{task: t, vector: vector}).weighInputs(c.linear)
	}
	return c, held, err
}
