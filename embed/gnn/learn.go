package gnn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/roc"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// maxWeights bounds a model's numbers. Training holds several times as many.
const maxWeights = 1 << 28

// fewExamples is the number of examples above which the decay falls in proportion, as a prior
// matters less when there is more data.
const fewExamples = 200

// weights are a model's learned matrices, in the order of their making.
type weights struct {
	all   []*expr
	count int
}

// matrix adds a weight, which has no numbers until initialize.
func (w *weights) matrix(rows, cols int) *expr {
	x := &expr{rows: rows, cols: cols, learns: true, leaf: &table{Matrix: dense.Matrix{Rows: rows, Cols: cols}, lasting: true}}
	w.all, w.count = append(w.all, x), w.count+rows*cols
	return x
}

func (w *weights) bias(cols int) *expr {
	x := w.matrix(1, cols)
	x.leaf.Data = make([]float32, cols)
	return x
}

// initialize draws all but the biases uniformly, at the scale of Glorot and Bengio (2010).
func (w *weights) initialize(seed uint64) error {
	if w.count > maxWeights {
		return fmt.Errorf("%w: the model would have %d weights, and the limit is %d; lower dim or use fewer features", embed.ErrBadSetting, w.count, maxWeights)
	}
	random := sample.New(seed, weightStream)
	for _, x := range w.all {
		if x.leaf.Data != nil {
			continue
		}
		x.leaf.Data = make([]float32, x.len())
		bound := float32(math.Sqrt(6 / float64(x.rows+x.cols)))
		for i := range x.leaf.Data {
			x.leaf.Data[i] = bound * (2*random.Float32() - 1)
		}
	}
	return nil
}

// dropoutSource draws the dropouts of training. A nil one drops nothing.
type dropoutSource struct {
	random              sample.Random
	inputRate, unitRate float64
}

func newDropoutSource(s embed.Settings) *dropoutSource {
	return &dropoutSource{sample.New(s.Seed, dropoutStream), max(s.InputDropout, 0), max(s.Dropout, 0)}
}

// at returns a new dropout for the input of a layer.
func (n *dropoutSource) at(layer int) tensor.Dropout {
	if n == nil {
		return tensor.Dropout{}
	}
	drop := tensor.Dropout{Rate: float32(n.unitRate), Seed: uint32(n.random.Uint64())}
	if layer == 0 {
		drop.Rate = float32(n.inputRate)
	}
	return drop
}

// A trainingPlan is what one training does.
type trainingPlan struct {
	settings embed.Settings
	progress progress.Func
	weights  *weights
	examples int                    // what the loss is the mean over in an epoch
	steps    int                    // an epoch
	loss     func(step int) *expr   // a crossEntropy
	validate func() validationScore // nil if there is nothing to validate on
}

// A validationScore rates a model on validation data.
type validationScore struct {
	loss, accuracy float64
	positive       string // the rarer of two classes, if the next is set
	ranking        roc.Curve
}

// optimizer is the state of Adam, and the weights of the best epoch.
type optimizer struct {
	*session
	trainingPlan
	taken              int // steps
	mean, square, best map[*expr]tensor.Dense
}

// learn trains by Adam. With validation it stops early, and leaves the weights of the best epoch.
func (s *session) learn(ctx context.Context, c trainingPlan) (report embed.TrainingReport, err error) {
	if err := c.weights.initialize(c.settings.Seed); err != nil {
		return report, err
	}
	l := &optimizer{session: s, trainingPlan: c}
	l.mean, l.square, l.best = l.zerosLikeWeights(), l.zerosLikeWeights(), l.zerosLikeWeights()
	best, minLoss, lastGain := validationScore{loss: math.Inf(1)}, math.Inf(1), 0
	for report.Epochs < c.settings.Epochs && (c.settings.Patience < 0 || report.Epochs-lastGain < c.settings.Patience) {
		c.progress.Report("train", report.Epochs, c.settings.Epochs)
		for step := range c.steps {
			if err := cmp.Or(ctx.Err(), l.step(c.loss(step))); err != nil {
				return report, err
			}
		}
		report.Epochs++
		if c.validate == nil {
			lastGain = report.Epochs
			continue
		}
		now := c.validate()
		if err := cmp.Or(s.Err(), l.checkLoss(now.loss)); err != nil {
			return report, err
		}
		if now.loss < minLoss {
			minLoss, lastGain = now.loss, report.Epochs
		}
		if now.better(best) {
			best, lastGain = now, report.Epochs
			for _, w := range c.weights.all {
				l.copy(l.best[w], s.table(w.leaf))
			}
		}
	}
	report.Accuracy, report.Positive, report.ROCAUC, report.AveragePrecision = best.accuracy, best.positive, best.ranking.AUC, best.ranking.AveragePrecision
	if c.validate != nil {
		for _, w := range c.weights.all {
			l.copy(s.table(w.leaf), l.best[w])
		}
	}
	c.progress.Report("train", c.settings.Epochs, c.settings.Epochs)
	return report, s.Err()
}

// better weighs loss and accuracy together: on few nodes accuracy alone is noisy, and the loss
// alone rises with confidence while the accuracy still improves.
func (g validationScore) better(other validationScore) bool {
	return g.accuracy-g.loss/4 > other.accuracy-other.loss/4
}

// zerosLikeWeights returns zeros in the shape of each weight, which last as long as the session.
func (l *optimizer) zerosLikeWeights() map[*expr]tensor.Dense {
	like := map[*expr]tensor.Dense{}
	for _, w := range l.weights.all {
		like[w] = l.New(w.rows, w.cols)
		l.tables[&table{lasting: true}] = like[w]
	}
	return like
}

func (l *optimizer) copy(dst, src tensor.Dense) {
	l.Activate(dst, src, tensor.Dense{}, tensor.Identity, tensor.Dropout{})
}

func (l *optimizer) step(loss *expr) error {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	l.taken++
	correction := math.Sqrt(1 - math.Pow(beta2, float64(l.taken)))
	decay := max(l.settings.Decay, 0) * fewExamples / float64(max(l.examples, fewExamples))
	step := tensor.AdamStep{
		Rate:  float32(l.settings.Rate * correction / (1 - math.Pow(beta1, float64(l.taken)))),
		Decay: float32(decay), Beta1: beta1, Beta2: beta2, Epsilon: float32(epsilon * correction),
	}
	value, err := l.differentiate(loss, func(w *expr, grad tensor.Dense) {
		l.Adam(l.table(w.leaf), l.mean[w], l.square[w], grad, step)
	})
	return cmp.Or(err, l.checkLoss(value))
}

// checkLoss refuses a loss that is not finite, or so large that the gradient's square would not be.
func (l *optimizer) checkLoss(loss float64) error {
	if loss < 1e15 {
		return nil
	}
	return fmt.Errorf("%s: %w, with a loss of %.3g at step %d; try a lower rate, or scale the features", l.settings.Model, embed.ErrDiverged, loss, l.taken)
}

// fetch copies the weights from the engine to their tables.
func (s *session) fetch(w *weights) error {
	for _, x := range w.all {
		s.Download(x.leaf.Data, s.table(x.leaf))
	}
	if err := s.Err(); err != nil {
		return err
	}
	if slices.ContainsFunc(w.all, func(x *expr) bool { return !dense.Finite(x.leaf.Data) }) {
		return fmt.Errorf("%w; try a lower rate", embed.ErrDiverged)
	}
	return nil
}
