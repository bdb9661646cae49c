package gnn

import (
	"context"
	"math"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// convolution is gcn or chebnet on a summary. With Â = D^-1/2 W D^-1/2 for W = P (A + I) Pᵀ, a layer is
//
//	gcn:      Â H Θ + b                 (Kipf and Welling, 2017)
//	chebnet:  Σ_{k≤K} T_k(L̃) H Θ_k + b  (Defferrard, Bresson and Vandergheynst, 2016)
//
// where L̃ = 2L/λ_max − I is −Â at the bound λ_max = 2. The first H is RᵀX (Zhou et al., 2023).
type convolution struct {
	weights
	layers      []filterLayer
	graph       *operator // Â
	input       *operator // RᵀX
	restoration dense.Sparse
	volumes     []float64 // d_p, in units of the self loop
}

type filterLayer struct {
	thetas []*expr
	bias   *expr
}

func (w *weights) filterLayer(terms, in, out int) filterLayer {
	layer := filterLayer{bias: w.bias(out)}
	for range terms {
		layer.thetas = append(layer.thetas, w.matrix(in, out))
	}
	return layer
}

func newConvolution(t *task) *convolution {
	data, settings := t.Data, t.Settings
	loops := make([]float64, data.Partition.Count)
	for _, p := range data.Partition.Supernode {
		if p != csr.None {
			loops[p]++
		}
	}
	c := &convolution{}
	c.graph, c.volumes = normalizedAdjacency(t.Summary, data.Loop, loops)
	r := newSparseRows(data.Partition.Count, data.Graph.Order())
	for node, p := range data.Partition.Supernode {
		if p != csr.None {
			r.put(p, math.Sqrt((data.Graph.Degree(uint32(node))/data.Loop+1)/c.volumes[p]))
		}
		r.endRow()
	}
	c.input, c.restoration = &operator{Sparse: product(r.Transpose(), t.features), lasting: true}, r.Sparse
	t.features = (dense.Sparse{})
	if settings.Restoration == "copy" {
		c.restoration = selection(data.Partition.Supernode, data.Partition.Count)
	}
	in := c.input.Cols
	for range settings.Layers - 1 {
		c.layers, in = append(c.layers, c.filterLayer(settings.ChebOrder+1, in, settings.Dim)), settings.Dim
	}
	c.layers = append(c.layers, c.filterLayer(settings.ChebOrder+1, in, len(t.classes)))
	return c
}

// normalizedAdjacency returns D^-1/2 W D^-1/2 and D, for W = G/unit + diag(loops). loops may be nil.
func normalizedAdjacency(g *csr.Graph, unit float64, loops []float64) (*operator, []float64) {
	volumes, scale := g.Degrees(), make([]float64, g.Order())
	for p := range volumes {
		volumes[p] /= unit
		if loops != nil {
			volumes[p] += loops[p]
		}
		scale[p] = 1 / math.Sqrt(volumes[p])
	}
	a := newSparseRows(g.Order(), len(g.Targets)+g.Order())
	for p := range uint32(g.Order()) {
		if loops != nil && loops[p] > 0 {
			a.put(p, loops[p]/volumes[p])
		}
		targets, weights := g.Neighbors(p)
		for i, q := range targets {
			a.put(q, csr.Weight(weights, i)/unit*scale[p]*scale[q])
		}
		a.endRow()
	}
	return &operator{Sparse: a.Sparse, lasting: true, symmetric: true}, volumes
}

// chebyshev returns Σ T_k(−Â) terms[k], by Clenshaw's recurrence.
func chebyshev(adjacency *operator, terms []*expr) *expr {
	var later *expr
	sum := terms[len(terms)-1]
	for k := len(terms) - 2; k >= 0; k-- {
		next := combine(1, terms[k], -float32(min(k+1, 2)), spread(adjacency, sum))
		if later != nil {
			next = combine(1, next, -1, later)
		}
		sum, later = next, sum
	}
	return sum
}

// forward returns the supernodes' last hidden layer and their class scores.
func (c *convolution) forward(n *dropoutSource) (hidden, scores *expr) {
	inputDrop := n.at(0)
	for depth, layer := range c.layers {
		terms := make([]*expr, len(layer.thetas))
		for k, theta := range layer.thetas {
			if depth == 0 {
				terms[k] = spreadDropping(c.input, inputDrop, theta)
			} else {
				terms[k] = mul(hidden, theta)
			}
		}
		filtered := spread(c.graph, terms[0])
		if len(terms) > 1 {
			filtered = chebyshev(c.graph, terms)
		}
		if depth == len(c.layers)-1 {
			return hidden, addBias(filtered, layer.bias)
		}
		hidden = activate(filtered, layer.bias, tensor.ReLU, n.at(depth+1))
	}
	return hidden, nil
}

// restorer returns the function that applies these nodes' rows of F R.
func (c *convolution) restorer(t *task, nodes []uint32) func(*expr) *expr {
	g, rule := t.Data.Graph, embed.Rule{Settings: t.Settings, Loop: t.Data.Loop}
	degrees := g.Degrees()
	rowsOfF := func(nodes []uint32) dense.Sparse {
		f := newSparseRows(g.Order(), len(nodes))
		for _, node := range nodes {
			rule.Refinement(g, degrees, node, f.put)
			f.endRow()
		}
		return f.Sparse
	}
	if t.Settings.Refine != embed.RefinePaper || t.Settings.Hops == 1 {
		restoration := &operator{Sparse: product(rowsOfF(nodes), c.restoration), lasting: true}
		return func(x *expr) *expr { return spread(restoration, x) }
	}
	first := &operator{Sparse: c.restoration, lasting: true}
	hop := &operator{Sparse: rowsOfF(upTo(g.Order())), lasting: true, symmetric: true}
	last := &operator{Sparse: rowsOfF(nodes), lasting: true}
	return func(x *expr) *expr {
		x = spread(first, x)
		for range t.Settings.Hops - 1 {
			x = spread(hop, x)
		}
		return spread(last, x)
	}
}

// objective returns the function that describes the loss under new dropouts.
func (c *convolution) objective(t *task, n *dropoutSource) func(step int) *expr {
	var examples func(*expr) *expr
	var targets *expr
	if t.Settings.Loss == "vote" {
		supernodes, votes := t.vote()
		voted := &operator{Sparse: selection(supernodes, c.graph.Rows), lasting: true}
		examples, targets = func(x *expr) *expr { return spread(voted, x) }, constant(votes)
	} else {
		examples, targets = c.restorer(t, t.training), constant(t.targets(t.training))
	}
	targets.leaf.lasting = true
	return func(int) *expr {
		_, scores := c.forward(n)
		return crossEntropy(examples(scores), targets, t.link)
	}
}

func trainConvolution(ctx context.Context, s *session, t *task) (trained embed.Trained, err error) {
	c := newConvolution(t)
	hidden, scores := c.forward(nil)
	plan := trainingPlan{settings: t.Settings, progress: t.Progress, weights: &c.weights, examples: len(t.training), steps: 1}
	plan.loss = c.objective(t, newDropoutSource(t.Settings))
	if len(t.validation) > 0 {
		restored, targets := c.restorer(t, t.validation)(scores), t.targets(t.validation)
		plan.validate = func() validationScore { return t.grade(s.evaluate(restored)[0], targets) }
	}
	trained.Report, err = s.learn(ctx, plan)
	if err != nil {
		return trained, err
	}
	results := s.evaluate(hidden, scores)
	trained.Rows, trained.Scores = results[0], results[1]
	if t.Settings.Restoration == "degree" {
		for p, volume := range c.volumes { // a read multiplies by √d_i
			for _, rows := range results {
				simd.Scale(float32(1/math.Sqrt(max(volume, 1))), rows.Row(p))
			}
		}
	}
	if err := s.fetch(&c.weights); err != nil {
		return trained, err
	}
	trained.Network.Perceptron = embed.NewPerceptron(t.scaler, c.onIsolated())
	return trained, nil
}

// onIsolated returns the layers as they act on an isolated node, each with its bias as a last row.
// There Â = 1, so T_k(L̃) = (−1)^k.
func (c *convolution) onIsolated() (layers []dense.Matrix) {
	for _, layer := range c.layers {
		m, sign := dense.New(layer.thetas[0].rows+1, layer.bias.cols), float32(1)
		for _, theta := range layer.thetas {
			simd.Axpy(sign, theta.leaf.Data, m.Data[:theta.len()])
			sign = -sign
		}
		copy(m.Row(m.Rows-1), layer.bias.leaf.Data)
		layers = append(layers, m)
	}
	return layers
}
