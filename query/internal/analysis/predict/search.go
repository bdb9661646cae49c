package predict

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/analysis/classify"
)

const (
	// C starts at 1, and moves by cStep at most cSteps times.
	cStep, cSteps = 3, 3

	// Strong smoothing suits graphs whose neighbours mostly agree. The logits are multiplied by sharpening
	// before it, so that unsure nodes do not water down the sure ones.
	weakSmoothing, strongSmoothing, sharpening = 0.3, 0.85, 2

	// maxSmoothed bounds nodes × classes for smoothing, and so what it keeps, to 64 MiB.
	maxSmoothed = 16 << 20
	// smoothingSteps leaves under a tenth of the way to the fixed point, even at strongSmoothing.
	smoothingSteps = 15
)

// A linearTask is the training of a linear part on one kind of vector.
type linearTask struct {
	*task
	base   linear
	vector func(node uint32, into []float32) // is given zeros
}

// trainLinear chooses hyperparameters, and trains on all training nodes. It returns the held-out outcomes too.
func (t *task) trainLinear(ctx context.Context, width int, vector func(uint32, []float32)) (*linear, *outcomes, error) {
	l := &linearTask{t, linear{scheme: t.scheme, width: width}, vector}
	for _, node := range t.training {
		l.base.logDegree += math.Log1p(float64(t.Graph.Len(node))) / float64(len(t.training))
	}
	best, err := l.choose(ctx)
	if err != nil {
		return nil, nil, err
	}
	c, err := l.fit(ctx, best.hyperparameters, t.known, t.threads)
	if err == nil && c.smoothing > 0 {
		c.smoothed, err = l.smooth(ctx, c, t.known)
	}
	return c, best.outcomes, err
}

func (t *task) smooths() bool { return len(t.ids)*len(t.classes) <= maxSmoothed }

// A trial is one candidate set of hyperparameters, evaluated on the folds.
type trial struct {
	hyperparameters
	classifiers []*linear // by fold
	*outcomes
}

// try evaluates hyperparameters on the folds. If like is not nil it differs only in smoothing, and its regressions are
// reused.
func (t *linearTask) try(ctx context.Context, r hyperparameters, like *trial) (*trial, error) {
	folds := t.judging()
	tried, failures := &trial{r, make([]*linear, len(folds)), &outcomes{binary: t.binary()}}, make([]error, len(folds))
	err := parallel.For(ctx, t.threads, len(folds), 1, func(_, i, _ int) {
		if like == nil {
			tried.classifiers[i], failures[i] = t.fit(ctx, r, folds[i].known, 1)
			return
		}
		tried.classifiers[i] = new(*like.classifiers[i])
		tried.classifiers[i].hyperparameters = r
	})
	if err := cmp.Or(err, errors.Join(failures...)); err != nil {
		return nil, err
	}
	for i, f := range folds {
		probabilities, err := t.probabilities(ctx, tried.classifiers[i], f.held, f.known)
		if err != nil {
			return nil, err
		}
		for row, node := range f.held {
			tried.add(probabilities.Row(row), t.known[node], len(t.known[node]))
		}
	}
	t.progress.Report("classify", 0, 0)
	return tried, nil
}

// A search changes one hyperparameter at a time, and keeps each change that beats the best so far.
type search struct {
	*linearTask
	best *trial
	err  error
}

func (s *search) consider(ctx context.Context, change func(*hyperparameters)) (kept bool) {
	if s.err != nil {
		return false
	}
	r, like := s.best.hyperparameters, (*trial)(nil)
	change(&r)
	if r.smoothing != s.best.smoothing {
		like = s.best
	}
	var tried *trial
	tried, s.err = s.try(ctx, r, like)
	if s.err != nil || !tried.beats(s.best.outcomes) {
		return false
	}
	s.best = tried
	return true
}

// choose returns the best hyperparameters by cross-validation on the training nodes. If the result is unclear, or no
// node can be held out, it keeps the defaults.
func (t *linearTask) choose(ctx context.Context) (*trial, error) {
	s, multiLabel := &search{linearTask: t}, t.multiLabel
	s.best, s.err = t.try(ctx, hyperparameters{c: 1, labels: !multiLabel, degree: multiLabel}, nil)
	for _, factor := range []float64{cStep, 1.0 / cStep} {
		steps := 0
		for steps < cSteps && s.consider(ctx, func(r *hyperparameters) { r.c *= factor }) {
			steps++
		}
		if steps > 0 {
			break
		}
	}
	s.consider(ctx, func(r *hyperparameters) { r.labels = !r.labels })
	s.consider(ctx, func(r *hyperparameters) { r.degree = !r.degree })
	if s.err != nil || !t.smooths() {
		return s.best, s.err
	}
	others := []float32{weakSmoothing, strongSmoothing}
	if r := s.best.hyperparameters; !multiLabel {
		r.smoothing, others[1] = strongSmoothing, 0
		s.best, s.err = t.try(ctx, r, s.best)
	}
	for _, smoothing := range others {
		s.consider(ctx, func(r *hyperparameters) { r.smoothing = smoothing })
	}
	return s.best, s.err
}

// inputsOf returns the inputs of some nodes, given the classes that are known.
func (t *linearTask) inputsOf(c *linear, nodes []uint32, known [][]uint32) dense.Matrix {
	inputs, s, vector := dense.New(len(nodes), c.inputs()), new(subject), make([]float32, c.width)
	for i, node := range nodes {
		clear(vector)
		t.vector(node, vector)
		s.setNeighbors(t.source, node, func(n *neighbor) { n.known = known[n.number] })
		c.writeInputs(vector, s, inputs.Row(i))
	}
	return inputs
}

// fit fits a regression with these hyperparameters to the training nodes whose classes are known.
func (t *linearTask) fit(ctx context.Context, r hyperparameters, known [][]uint32, threads int) (c *linear, err error) {
	c = new(t.base)
	c.hyperparameters = r
	samples, nodes := t.samples(known)
	samples.Vectors = t.inputsOf(c, nodes, known)
	c.regression, err = classify.Fit(ctx, samples, threads)
	return c, err
}

// smooth returns H, in which a training node's row is what its neighbours make of it.
func (t *linearTask) smooth(ctx context.Context, c *linear, known [][]uint32) (dense.Matrix, error) {
	own := dense.New(len(t.ids), len(c.classes))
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
		t.propagate(next, now, own, c.smoothing)
		now, next = next, now
	}
	return now, ctx.Err()
}

// probabilities returns a row for each of some nodes.
func (t *linearTask) probabilities(ctx context.Context, c *linear, nodes []uint32, known [][]uint32) (dense.Matrix, error) {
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
