package predict

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/analysis/classify"
	"github.com/gelsumm/gelsumm/store"
)

// C starts at 1, and moves by penaltyStep at most penaltySteps times, while that lowers the loss on tuningNodes.
const penaltyStep, penaltySteps, tuningNodes = 4, 4, 1000

// A regression is a logistic regression on a node's own features, which ignores the graph.
type regression struct {
	*scheme
	model   *classify.Model
	spreads []float64 // by column: its root mean square
}

func (r *regression) probabilities(s *subject) []float32 { return r.of(s.features) }

func (r *regression) of(f store.Features) []float32 {
	var row dense.Sparse
	r.columns.appendRow(&row, f)
	return r.output(r.model.SparseLogits(row)).Data
}

func (r *regression) importance() map[string]float64 {
	shares := map[string]float64{}
	for column, name := range r.columns.names {
		shares[name] += r.spreads[column] * r.model.SquaredWeights(column)
	}
	return shares
}

// output turns each row of logits into probabilities.
func (s *scheme) output(logits dense.Matrix) dense.Matrix {
	probabilities := dense.New(logits.Rows, logits.Cols)
	for i := range logits.Rows {
		s.link().Probabilities(probabilities.Row(i), logits.Row(i))
	}
	return probabilities
}

func (t *task) scaledRows(nodes []uint32) (rows dense.Sparse) {
	for _, node := range nodes {
		t.columns.appendRow(&rows, t.source.features(node))
	}
	return rows
}

func (t *task) fitRegression(ctx context.Context, c float64, known [][]uint32) (*regression, error) {
	samples, nodes := t.samples(known)
	samples.Sparse, samples.C = new(t.scaledRows(nodes)), c
	r := &regression{scheme: t.scheme, spreads: make([]float64, samples.Sparse.Cols)}
	for at, x := range samples.Sparse.Values {
		r.spreads[samples.Sparse.Indices[at]] += float64(x * x)
	}
	var err error
	r.model, err = classify.Fit(ctx, samples, 1)
	return r, err
}

// trainRegression returns the regression, and one for each of all the folds.
func (t *task) trainRegression(ctx context.Context) (final *regression, byFold []*regression, held *outcomes, err error) {
	fit := func(c float64, folds []fold) ([]*regression, error) {
		fitted, failures := make([]*regression, len(folds)), make([]error, len(folds))
		err := parallel.For(ctx, t.threads, len(folds), 1, func(_, i, _ int) { fitted[i], failures[i] = t.fitRegression(ctx, c, folds[i].known) })
		return fitted, cmp.Or(err, errors.Join(failures...))
	}
	outcomesOf := func(fitted []*regression, folds []fold) *outcomes {
		return t.outcomesOf(folds, func(fold, _ int, node uint32) []float32 { return fitted[fold].of(t.source.features(node)) })
	}
	best, least, tuning := 1.0, math.Inf(1), foldsHolding(t.folds, tuningNodes)
	improves := func(c float64) bool {
		var fitted []*regression
		if err == nil {
			fitted, err = fit(c, tuning)
		}
		if err != nil {
			return false
		}
		loss := outcomesOf(fitted, tuning).loss(t.multiLabel)
		if loss < least {
			best, least = c, loss
		}
		return best == c
	}
	improves(1)
	for _, factor := range []float64{penaltyStep, 1.0 / penaltyStep} {
		for step := 0; step < penaltySteps && (step > 0 || best == 1) && improves(best*factor); {
			step++
		}
	}
	if err == nil {
		byFold, err = fit(best, append([]fold{{known: t.known}}, t.folds...))
	}
	if err != nil {
		return nil, nil, nil, err
	}
	return byFold[0], byFold[1:], outcomesOf(byFold[1:], t.judging()), nil
}
