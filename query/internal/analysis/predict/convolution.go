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
	averaged dense.Matrix // by node, one step short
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

func (c *convolution) importance() map[string]float64 {
	return map[string]float64{"features averaged over the graph": 1}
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
	c.linear, held, err = t.trainLinear(ctx, last.Cols, func(node uint32, vector []float32) { copy(vector, last.Row(int(node))) })
	return c, held, err
}
