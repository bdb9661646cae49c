package predict

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query/internal/analysis/classify"
	"github.com/gelsumm/gelsumm/query/internal/model"
)

const (
	// maxLearned bounds the nodes that the regression learns from, past which it gains little. The others
	// still count as labelled neighbours.
	maxLearned = 20_000
	// maxSmoothed bounds nodes × classes for smoothing, and so what a classifier keeps, to 64 MiB.
	maxSmoothed = 16 << 20
	// smoothingSteps leaves under a tenth of the way to the fixed point, even at strongSmoothing.
	smoothingSteps = 15
	// blockNodes is how many nodes' inputs a goroutine holds at once.
	blockNodes = 256
)

// A task is a graph with its labels prepared for training. It holds no label of a test node.
type task struct {
	*model.Loaded
	base     Classifier // what all of its classifiers share
	threads  int
	progress progress.Func

	training   []uint32   // in a random order in which each label appears early
	known      [][]uint32 // the training nodes' classes, by node number
	validation []uint32   // these are only scored, once all is chosen
	expected   [][]string // their labels
	walk       dense.Sparse
}

func newTask(loaded *model.Loaded, data *embed.Data, threads int) (*task, error) {
	t := &task{Loaded: loaded, threads: threads, training: data.Training(), validation: data.Labelled("val"), known: make([][]uint32, len(loaded.IDs))}
	if len(t.training) == 0 {
		return nil, fmt.Errorf("%w; the training nodes are those of the split train or, if that is empty, those of no split", embed.ErrNoLabels)
	}
	c, labels := &t.base, map[string]bool{}
	c.dim, c.split, c.ids = loaded.Dim, data.Splits[t.training[0]], loaded.IDs
	for _, node := range t.training {
		for _, label := range data.Labels[node] {
			labels[label] = true
		}
		c.logDegree += math.Log1p(float64(loaded.Graph.Len(node))) / float64(len(t.training))
	}
	if len(labels) > classify.MaxClasses {
		return nil, fmt.Errorf("%w: the training nodes have %d different labels, and at most %d can be learned from vectors", limits.ErrInvalid, len(labels), classify.MaxClasses)
	}
	c.classes = slices.Sorted(maps.Keys(labels))
	for _, node := range t.training {
		t.known[node] = c.classesOf(data.Labels[node])
		c.multiLabel = c.multiLabel || len(t.known[node]) > 1
	}
	for _, node := range t.validation {
		t.expected = append(t.expected, data.Labels[node])
	}
	t.shuffle()
	return t, nil
}

// shuffle orders the training nodes so that every stretch of them has each class in proportion.
func (t *task) shuffle() {
	random := sample.New(1, 0)
	rand.New(&random).Shuffle(len(t.training), func(i, j int) { t.training[i], t.training[j] = t.training[j], t.training[i] })
	sizes, seen, place := make([]int, len(t.base.classes)), make([]int, len(t.base.classes)), make([]int, len(t.known))
	for _, node := range t.training {
		sizes[t.known[node][0]]++
	}
	for _, node := range t.training {
		class := t.known[node][0]
		place[node] = seen[class] * len(t.training) / sizes[class]
		seen[class]++
	}
	slices.SortStableFunc(t.training, func(a, b uint32) int { return place[a] - place[b] })
}

func (t *task) smooths() bool { return len(t.IDs)*len(t.base.classes) <= maxSmoothed }

// bytes estimates the memory of the training, apart from the graph.
func (t *task) bytes() int {
	const optimizerCopies = 2 * 40 // float64 copies of the weights in L-BFGS's history
	order, classes := len(t.IDs), len(t.base.classes)
	inputs := t.Dim + 1 + classes
	eachFold := 4*inputs*(min(len(t.training), maxLearned)+optimizerCopies*classes) + 4*classify.BlockRows*classes
	held := (56+24*(1+maxFolds))*order + min(parallel.Threads(t.threads), maxFolds)*eachFold
	if t.smooths() {
		held += 4*4*order*classes + 4*len(t.Graph.Targets)
	}
	return held
}

// inputsOf returns the inputs of some nodes, given the classes that are known.
func (t *task) inputsOf(c *Classifier, nodes []uint32, known [][]uint32) dense.Matrix {
	inputs, n := dense.New(len(nodes), c.inputs()), &neighborhood{vector: make([]float32, t.Dim)}
	n.known = func(i int) []uint32 { return known[n.targets[i]] }
	for i, node := range nodes {
		clear(n.vector)
		t.Restore(node, n.vector)
		n.targets, n.weights = t.Graph.Neighbors(node)
		c.writeInputs(n, inputs.Row(i))
	}
	return inputs
}

// trainRegression fits a regression with these hyperparameters to the training nodes whose classes are known.
func (t *task) trainRegression(ctx context.Context, r hyperparameters, known [][]uint32, threads int) (c *Classifier, err error) {
	c = new(t.base)
	c.hyperparameters = r
	samples, nodes := classify.Samples{Classes: len(c.classes), MultiLabel: c.multiLabel, Rough: true}, []uint32(nil)
	for _, node := range t.training {
		if known[node] != nil && len(nodes) < maxLearned {
			nodes, samples.Labels = append(nodes, node), append(samples.Labels, known[node])
		}
	}
	samples.Vectors = t.inputsOf(c, nodes, known)
	c.regression, err = classify.Fit(ctx, samples, threads)
	return c, err
}

// smooth returns H, in which a training node's row is what its neighbours make of it.
func (t *task) smooth(ctx context.Context, c *Classifier, known [][]uint32) (dense.Matrix, error) {
	own := dense.New(len(t.IDs), len(c.classes))
	err := parallel.For(ctx, t.threads, own.Rows, blockNodes, func(_, lo, hi int) {
		nodes := make([]uint32, hi-lo)
		for i := range nodes {
			nodes[i] = uint32(lo + i)
		}
		copy(own.Data[lo*own.Cols:], c.regressionOutput(t.inputsOf(c, nodes, known)).Data)
	})
	if err != nil {
		return own, err
	}
	now, next := dense.New(own.Rows, own.Cols), dense.New(own.Rows, own.Cols)
	copy(now.Data, own.Data)
	for step := 0; step < smoothingSteps && ctx.Err() == nil; step++ {
		for node, classes := range known {
			if classes != nil {
				clear(now.Row(node))
			}
			for _, class := range classes {
				now.Row(node)[class] = 1
			}
		}
		dense.SparseMul(next, t.randomWalk(), now, t.threads)
		simd.Scale(c.smoothing, next.Data)
		for node := range own.Rows {
			share := 1 - c.smoothing
			if t.Graph.Len(uint32(node)) == 0 {
				share = 1
			}
			simd.Axpy(share, own.Row(node), next.Row(node))
		}
		now, next = next, now
	}
	return now, ctx.Err()
}

// randomWalk returns D⁻¹A.
func (t *task) randomWalk() dense.Sparse {
	if g := t.Graph; t.walk.Rows == 0 {
		t.walk = dense.Sparse{Rows: g.Order(), Cols: g.Order(), Offsets: g.Offsets, Indices: g.Targets, Values: make([]float32, len(g.Targets))}
		var n neighborhood
		for node := range g.Order() {
			n.targets, n.weights = g.Neighbors(uint32(node))
			n.shares(func(i int, share float32) { t.walk.Values[g.Offsets[node]+i] = share })
		}
	}
	return t.walk
}

// probabilities returns a row for each of some nodes.
func (t *task) probabilities(ctx context.Context, c *Classifier, nodes []uint32, known [][]uint32) (dense.Matrix, error) {
	if c.smoothing == 0 {
		return c.regressionOutput(t.inputsOf(c, nodes, known)), nil
	}
	all, err := c.smoothed, error(nil)
	if all.Rows == 0 {
		all, err = t.smooth(ctx, c, known)
	}
	some := dense.New(len(nodes), all.Cols)
	for i, node := range nodes {
		copy(some.Row(i), all.Row(int(node)))
	}
	return some, err
}
