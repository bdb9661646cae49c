package gnn

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/tensor"
	"github.com/gelsumm/gelsumm/summarize"
)

// An Edge joins two nodes of a signal's graph, named by their positions in the signal.
type Edge struct {
	A, B   int
	Weight float64
}

// SignalOptions shape a SignalClassifier. A zero field takes its default.
type SignalOptions struct {
	Channels  []int   // of each convolution, after which about four nodes pool into one; 16 and 32
	ChebOrder int     // the degree K of the filters; 6
	Hidden    int     // units of the dense layer; 128
	Epochs    int     // 8
	Batch     int     // signals per step; 50
	Rate      float64 // the learning rate; 0.002
	Seed      uint64
	Threads   int // 0 uses every core
}

// A SignalClassifier tells the class of a signal, which is a number for each node of one fixed graph.
// It is the network of Defferrard, Bresson and Vandergheynst (2016): Chebyshev convolutions, each
// followed by max pooling over two levels of Graclus, and then a dense layer. It is safe for concurrent use.
type SignalClassifier struct {
	weights
	settings     embed.Settings
	threads      int
	stages       []signalStage
	hidden, head filterLayer
}

type signalStage struct {
	filterLayer
	graph, groups *operator
}

// TrainSignals trains a classifier on signals of one length, with values of about unit size, whose
// classes are numbered from 0. options may be nil.
func TrainSignals(ctx context.Context, edges []Edge, signals [][]float32, classes []int, options *SignalOptions) (*SignalClassifier, error) {
	if len(signals) == 0 || len(signals[0]) == 0 || len(signals) != len(classes) {
		return nil, fmt.Errorf("%w: there must be a signal, not empty, for each of the %d classes given", limits.ErrInvalid, len(classes))
	}
	if slices.Min(classes) < 0 || slices.Max(classes) >= maxClasses {
		return nil, fmt.Errorf("%w: a class must be from 0 to %d", limits.ErrInvalid, maxClasses-1)
	}
	g, err := signalGraph(edges, len(signals[0]))
	if err = cmp.Or(err, checkSignals(signals, len(signals[0]))); err != nil {
		return nil, err
	}
	c, err := newSignalClassifier(g, slices.Max(classes)+1, *cmp.Or(options, &SignalOptions{}))
	if err != nil {
		return nil, err
	}
	source, n := sample.New(c.settings.Seed, batchStream), newDropoutSource(c.settings)
	steps, share := batches(upTo(len(signals)), c.settings.Batch, rand.New(&source))
	s := newSession(tensor.NewCPU(c.threads), "")
	_, err = s.learn(ctx, trainingPlan{settings: c.settings, weights: &c.weights, steps: steps, loss: func(step int) *expr {
		examples := share(step)
		chosen, targets := make([][]float32, len(examples)), dense.New(len(examples), c.head.bias.cols)
		for i, example := range examples {
			chosen[i], targets.Row(i)[classes[example]] = signals[example], 1
		}
		return crossEntropy(c.forward(chosen, n), constant(targets), tensor.Softmax)
	}})
	if err != nil {
		return nil, err
	}
	return c, s.fetch(&c.weights)
}

// Probabilities returns, for each signal, the probability of each class.
func (c *SignalClassifier) Probabilities(ctx context.Context, signals [][]float32) ([][]float32, error) {
	if err := checkSignals(signals, c.stages[0].graph.Rows); err != nil {
		return nil, err
	}
	s := newSession(tensor.NewCPU(c.threads), "")
	var all [][]float32
	for batch := range slices.Chunk(signals, c.settings.Batch) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		scores := s.evaluate(c.forward(batch, nil))[0]
		if !dense.Finite(scores.Data) {
			return nil, fmt.Errorf("%w: a signal is too large for the classifier", limits.ErrInvalid)
		}
		for i := range batch {
			all = append(all, make([]float32, scores.Cols))
			tensor.Softmax.Probabilities(all[len(all)-1], scores.Row(i))
		}
	}
	return all, nil
}

func checkSignals(signals [][]float32, nodes int) error {
	for i, signal := range signals {
		if len(signal) != nodes || !dense.Finite(signal) {
			return fmt.Errorf("%w: signal %d is not %d finite numbers", limits.ErrInvalid, i, nodes)
		}
	}
	return nil
}

func signalGraph(edges []Edge, nodes int) (*csr.Graph, error) {
	var all csr.Edges
	for _, e := range edges {
		if min(e.A, e.B) < 0 || max(e.A, e.B) >= nodes || e.A == e.B {
			return nil, fmt.Errorf("%w: the edge from %d to %d does not join two of %d nodes", limits.ErrInvalid, e.A, e.B, nodes)
		}
		if err := limits.Weight(e.Weight); err != nil {
			return nil, err
		}
		all.Add(uint32(e.A), uint32(e.B), e.Weight)
	}
	return all.Graph(nodes, false), nil
}

func newSignalClassifier(g *csr.Graph, classes int, o SignalOptions) (*SignalClassifier, error) {
	settings, err := embed.Settings{
		Model: "chebnet", ChebOrder: cmp.Or(o.ChebOrder, 6), Dim: cmp.Or(o.Hidden, 128), Epochs: cmp.Or(o.Epochs, 8),
		Rate: cmp.Or(o.Rate, 0.002), Seed: o.Seed, Decay: embed.Off, Dropout: 0.3,
	}.Resolved()
	if err != nil {
		return nil, err
	}
	settings.Batch = cmp.Or(o.Batch, 50)
	if len(o.Channels) == 0 {
		o.Channels = []int{16, 32}
	}
	if settings.Batch < 0 || slices.Min(o.Channels) < 1 || slices.Max(o.Channels) > 4096 {
		return nil, fmt.Errorf("%w: Batch must be positive, and Channels from 1 to 4096", embed.ErrBadSetting)
	}
	c := &SignalClassifier{settings: settings, threads: o.Threads}
	// The first stage takes a signal's Chebyshev basis as its channels, which needs only one product.
	terms, in := 1, settings.ChebOrder+1
	for depth, out := range o.Channels {
		stage := signalStage{filterLayer: c.filterLayer(terms, in, out)}
		stage.graph, _ = normalizedAdjacency(g, 1, nil)
		stage.groups, g = coarsen(g, o.Seed, uint64(2*depth))
		c.stages, terms, in = append(c.stages, stage), settings.ChebOrder+1, out
	}
	c.hidden, c.head = c.filterLayer(1, g.Order()*in, settings.Dim), c.filterLayer(1, settings.Dim, classes)
	return c, nil
}

// coarsen returns the groups of two levels of Graclus, and the graph between them. Groups may differ
// in size, so the paper's fake nodes are not needed.
func coarsen(g *csr.Graph, seed, level uint64) (groups *operator, coarse *csr.Graph) {
	first := summarize.Match(g, g.Order(), seed, level)
	g, _, _ = g.Contract(nil, first, 0)
	second := summarize.Match(g, g.Order(), seed, level+1)
	coarse, _, _ = g.Contract(nil, second, 0)
	csr.Merge(&first, second)
	return &operator{Sparse: selection(first.Supernode, second.Count).Transpose(), lasting: true}, coarse
}

// forward returns the signals' class scores. Between the stages there is a row for each node and
// signal, in that order, so that one sparse product filters the whole batch.
func (c *SignalClassifier) forward(signals [][]float32, n *dropoutSource) *expr {
	x := constant(c.basis(signals))
	for _, stage := range c.stages {
		terms := make([]*expr, len(stage.thetas))
		for k, theta := range stage.thetas {
			terms[k] = mul(x, theta)
		}
		// The bias and the ReLU keep the order of values, so they can wait for the pooling.
		x = activate(maxPool(stage.groups, chebyshev(stage.graph, terms)), stage.bias, tensor.ReLU, tensor.Dropout{})
	}
	nodes, bySignal := x.rows/len(signals), make([]uint32, x.rows)
	for at := range bySignal {
		bySignal[at] = uint32(at%nodes*len(signals) + at/nodes)
	}
	x = activate(mul(pick(bySignal, x), c.hidden.thetas[0]), c.hidden.bias, tensor.ReLU, n.at(1))
	return addBias(mul(x, c.head.thetas[0]), c.head.bias)
}

// basis returns T_k(L̃) x for each signal x, with a column for each k.
func (c *SignalClassifier) basis(signals [][]float32) dense.Matrix {
	graph := c.stages[0].graph.Sparse
	term, spread := dense.New(graph.Rows, len(signals)), dense.New(graph.Rows, len(signals))
	for i, signal := range signals {
		for node, x := range signal {
			term.Row(node)[i] = x
		}
	}
	basis := dense.New(len(term.Data), c.settings.ChebOrder+1)
	for k := range basis.Cols {
		for at := range term.Data {
			switch row := basis.Row(at); {
			case k == 1:
				term.Data[at] = -spread.Data[at]
			case k > 1:
				term.Data[at] = -2*spread.Data[at] - row[k-2]
			}
			basis.Row(at)[k] = term.Data[at]
		}
		dense.SparseMul(spread, graph, term, c.threads)
	}
	return basis
}
