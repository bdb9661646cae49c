package predict

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

const (
	// A fold holds out 1/5 of the training nodes. Folds are added until enoughHeldOut nodes are held out, which
	// measures the difference between two candidates to about half a percentage point.
	maxFolds      = 5
	enoughHeldOut = 4000
	// maxScored bounds the validation nodes that are scored, which then measure accuracy to a third of a point.
	maxScored = 20_000

	// C starts at 1, and moves by cStep at most cSteps times.
	cStep, cSteps = 3, 3

	// Strong smoothing suits graphs whose neighbours mostly agree. The logits are multiplied by sharpening
	// before it, so that unsure nodes do not water down the sure ones.
	weakSmoothing, strongSmoothing, sharpening = 0.3, 0.85, 2

	// A candidate must beat the best so far by this many standard errors. The margin is larger with fewHeldOut nodes
	// or fewer, where a candidate can easily win by chance.
	fewHeldOut, marginOfFew, marginOfMany = 500, 2, 0.5

	// A threshold is a multiple of 1/thresholdSteps. With noThreshold no node gets a second label.
	thresholdSteps, noThreshold = 50, 2
)

// A fold is the training nodes without some of them.
type fold struct {
	held  []uint32
	known [][]uint32
}

// folds never holds out a class's first node, so each class is learned in every fold.
func (t *task) folds() (folds []fold) {
	var spare []uint32
	seen := make([]bool, len(t.base.classes))
	for _, node := range t.training {
		if !slices.ContainsFunc(t.known[node], func(class uint32) bool { return !seen[class] }) {
			spare = append(spare, node)
		}
		for _, class := range t.known[node] {
			seen[class] = true
		}
	}
	size := min((len(spare)+maxFolds-1)/maxFolds, enoughHeldOut)
	for first := 0; first < min(len(spare), enoughHeldOut); first += size {
		f := fold{spare[first:min(first+size, len(spare))], slices.Clone(t.known)}
		for _, node := range f.held {
			f.known[node] = nil
		}
		folds = append(folds, f)
	}
	return folds
}

// A trial is one candidate set of hyperparameters, evaluated on every fold.
type trial struct {
	hyperparameters
	classifiers []*Classifier // by fold
	outcomes
}

// outcomes are a classifier's results on nodes that it was not trained on.
type outcomes struct {
	probabilities [][]float32
	classes       [][]uint32 // the true ones
	labels        int        // the true ones, those of no class included
}

// try evaluates hyperparameters on the folds. If like is not nil it differs only in smoothing, and its regressions are
// reused.
func (t *task) try(ctx context.Context, folds []fold, r hyperparameters, like *trial) (*trial, error) {
	tried, failures := &trial{hyperparameters: r, classifiers: make([]*Classifier, len(folds))}, make([]error, len(folds))
	err := parallel.For(ctx, t.threads, len(folds), 1, func(_, i, _ int) {
		if like == nil {
			tried.classifiers[i], failures[i] = t.trainRegression(ctx, r, folds[i].known, 1)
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

func (o *outcomes) add(probabilities []float32, classes []uint32, labels int) {
	o.probabilities, o.classes, o.labels = append(o.probabilities, probabilities), append(o.classes, classes), o.labels+labels
}

// right counts the true classes of node i among the predicted ones.
func (o *outcomes) right(i int, predicted []uint32) (count int) {
	for _, class := range predicted {
		if slices.Contains(o.classes[i], class) {
			count++
		}
	}
	return count
}

// beats reports whether o puts clearly more of each node's k classes among its k best than other does.
func (o *outcomes) beats(other *outcomes) bool {
	gain, squares, margin := 0.0, 0.0, marginOfMany
	for i, classes := range o.classes {
		d := float64(o.right(i, topClasses(o.probabilities[i], len(classes), noThreshold)) - o.right(i, topClasses(other.probabilities[i], len(classes), noThreshold)))
		gain, squares = gain+d, squares+d*d
	}
	if len(o.classes) <= fewHeldOut {
		margin = marginOfFew
	}
	return gain > margin*math.Sqrt(squares)
}

// microF1 is, for single labels, the share that are right.
func (o *outcomes) microF1(threshold float32) float64 {
	right, total := 0, 0
	for i, probabilities := range o.probabilities {
		predicted := topClasses(probabilities, 0, threshold)
		right, total = right+o.right(i, predicted), total+len(predicted)
	}
	return 2 * float64(right) / float64(max(total+o.labels, 1))
}

// bestThreshold returns the one with the best micro-F1, which in theory is never above a half.
func (o *outcomes) bestThreshold() float32 {
	best, bestScore := float32(0.5), o.microF1(0.5)
	for step := thresholdSteps/2 - 1; step > 0; step-- {
		threshold := float32(step) / thresholdSteps
		if score := o.microF1(threshold); score > bestScore {
			best, bestScore = threshold, score
		}
	}
	return best
}

// A search changes one hyperparameter at a time, and keeps each change that beats the best so far.
type search struct {
	*task
	folds []fold
	best  *trial
	err   error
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
	tried, s.err = s.try(ctx, s.folds, r, like)
	if s.err != nil || !tried.beats(&s.best.outcomes) {
		return false
	}
	s.best = tried
	return true
}

// choose returns the best hyperparameters by cross-validation on the training nodes. If the result is unclear, or no
// node can be held out, it keeps the defaults.
func (t *task) choose(ctx context.Context) (*trial, error) {
	s, multiLabel := &search{task: t, folds: t.folds()}, t.base.multiLabel
	s.best, s.err = t.try(ctx, s.folds, hyperparameters{c: 1, labels: !multiLabel, degree: multiLabel}, nil)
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
		s.best, s.err = t.try(ctx, s.folds, r, s.best)
	}
	for _, smoothing := range others {
		s.consider(ctx, func(r *hyperparameters) { r.smoothing = smoothing })
	}
	return s.best, s.err
}

// train chooses hyperparameters, trains on all training nodes, and measures the accuracy.
func (t *task) train(ctx context.Context) (*Classifier, error) {
	t.progress.Report("classify", 0, 0)
	best, err := t.choose(ctx)
	if err != nil {
		return nil, err
	}
	c, err := t.trainRegression(ctx, best.hyperparameters, t.known, t.threads)
	if err == nil && c.smoothing > 0 {
		c.smoothed, err = t.smooth(ctx, c, t.known)
	}
	if err != nil {
		return nil, err
	}
	c.threshold = noThreshold
	if c.multiLabel {
		c.threshold = best.bestThreshold()
	}
	scored := &best.outcomes
	if len(t.validation) > 0 {
		scored, err = t.validate(ctx, c)
		if err != nil {
			return nil, err
		}
	}
	if c.smoothing == 0 {
		c.ids = nil
	}
	c.report = embed.TrainingReport{
		Classes: len(c.classes), TrainingNodes: len(t.training), ValidationNodes: len(scored.classes),
		HeldOut: len(t.validation) == 0 && len(scored.classes) > 0, Accuracy: scored.microF1(c.threshold),
	}
	return c, nil
}

// validate scores validation nodes, evenly spaced if there are too many.
func (t *task) validate(ctx context.Context, c *Classifier) (*outcomes, error) {
	scored, count := &outcomes{}, min(len(t.validation), maxScored)
	for i := range count {
		at := i * len(t.validation) / count
		probabilities, err := t.probabilities(ctx, c, t.validation[at:at+1], t.known)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		scored.add(probabilities.Data, c.classesOf(t.expected[at]), len(t.expected[at]))
	}
	return scored, nil
}
