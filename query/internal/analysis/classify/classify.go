// Package classify fits a logistic regression to labelled vectors.
package classify

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
)

const (
	// MaxClasses bounds a regression, whose work and memory grow with the classes.
	MaxClasses = 1000
	// BlockRows is how many rows' logits are held at once: 8 MB at MaxClasses.
	BlockRows = 2048

	maxIterations  = 500  // bounds the time of a regression that does not reach the tolerance
	maxLosses      = 2000 // a line search that float32 cannot satisfy never ends by itself
	tolerance      = 1e-5 // on the gradient of the mean loss, near the rounding of the float32 products
	roughTolerance = 1e-4 // scikit-learn's default, which takes about half of the iterations
	armijo         = 1e-4 // the usual share of the promised decrease that a step must deliver
)

// Samples are what a model is fitted to.
type Samples struct {
	Vectors    dense.Matrix
	Sparse     *dense.Sparse // if set, it stands in for Vectors
	C          float64       // divides the penalty; 0 means 1
	Labels     [][]uint32    // by row; each is below Classes
	Classes    int
	MultiLabel bool // a row may have any number of labels; otherwise it has exactly one
	Rough      bool // the classes need to be ranked well, but no other solver has to be matched
}

// Model is a fitted classifier. It is safe for concurrent use.
type Model struct {
	weights dense.Matrix // a row for each class
	biases  []float32

	byColumn dense.Matrix // the weights' transpose, if they were fitted to sparse rows
}

// Fit minimizes Σ log loss + ½‖W‖², the objective of scikit-learn's LogisticRegression at C = 1:
// by a softmax, or for several labels by a sigmoid for each class, as its liblinear solver does.
func Fit(ctx context.Context, samples Samples, threads int) (*Model, error) {
	r := &regression{Samples: samples, threads: threads}
	if x := samples.Sparse; x != nil {
		r.Vectors = dense.Matrix{Rows: x.Rows, Cols: x.Cols}
		r.byColumn, r.transposed, r.sums = dense.New(x.Cols, r.Classes), x.Transpose(), dense.New(x.Cols, r.Classes)
	}
	if err := r.fit(ctx); err != nil {
		return nil, err
	}
	return new(r.Model), nil
}

// Logits returns a score for each row of x and each class.
func (m *Model) Logits(x dense.Matrix, threads int) dense.Matrix {
	logits := dense.New(x.Rows, len(m.biases))
	dense.MulT(logits, x, m.weights, threads)
	for i := range x.Rows {
		simd.Axpy(1, m.biases, logits.Row(i))
	}
	return logits
}

// SparseLogits is Logits for a model that was fitted to sparse rows.
func (m *Model) SparseLogits(x dense.Sparse) dense.Matrix {
	logits := dense.Matrix{Rows: x.Rows, Cols: len(m.biases), Data: slices.Repeat(m.biases, x.Rows)}
	for i := range x.Rows {
		indices, values := x.Row(i)
		simd.Gather(logits.Row(i), m.byColumn.Data, logits.Cols, indices, values)
	}
	return logits
}

// transpose sets dst to mᵀ.
func transpose(dst, m dense.Matrix) {
	for i := range m.Rows {
		for j, x := range m.Row(i) {
			dst.Data[j*m.Rows+i] = x
		}
	}
}

// SquaredWeights returns the sum over the classes of a column's squared weight.
func (m *Model) SquaredWeights(column int) (sum float64) {
	for class := range m.biases {
		sum += math.Pow(float64(m.weights.Row(class)[column]), 2)
	}
	return sum
}

// regression is a model being trained.
type regression struct {
	Samples
	Model
	threads int

	transposed dense.Sparse // of sparse rows
	sums       dense.Matrix // room for their gradient, by column
}

func (r *regression) fit(ctx context.Context) error {
	r.weights, r.biases = dense.New(r.Classes, r.Vectors.Cols), make([]float32, r.Classes)
	size := len(r.weights.Data) + r.Classes
	var at []float64 // where loss and gradient were last computed; the optimizer asks for them apart
	loss, gradient := 0.0, make([]float64, size)
	moveTo := func(parameters []float64) {
		if !slices.Equal(at, parameters) {
			at, loss = append(at[:0], parameters...), r.loss(parameters, gradient)
		}
	}
	threshold := tolerance
	if r.Rough {
		threshold = roughTolerance
	}
	result, err := optimize.Minimize(optimize.Problem{
		Func:   func(parameters []float64) float64 { moveTo(parameters); return loss },
		Grad:   func(dst, parameters []float64) { moveTo(parameters); copy(dst, gradient) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}, make([]float64, size), &optimize.Settings{GradientThreshold: threshold, MajorIterations: maxIterations, FuncEvaluations: maxLosses},
		&optimize.LBFGS{Linesearcher: &optimize.MoreThuente{DecreaseFactor: armijo}})
	// The products are float32, so the line search may reach their rounding before the tolerance.
	if err != nil && !errors.Is(err, optimize.ErrLinesearcherFailure) && !errors.Is(err, optimize.ErrNoProgress) {
		return err
	}
	r.set(result.X)
	return ctx.Err()
}

// set takes the weights, then the biases.
func (r *regression) set(parameters []float64) {
	for i := range r.weights.Data {
		r.weights.Data[i] = float32(parameters[i])
	}
	for class, bias := range parameters[len(r.weights.Data):] {
		r.biases[class] = float32(bias)
	}
	if r.Sparse != nil {
		transpose(r.byColumn, r.weights)
	}
}

// loss returns the objective divided by the number of rows, and sets its gradient.
func (r *regression) loss(parameters, gradient []float64) (loss float64) {
	r.set(parameters)
	clear(gradient)
	penalized, penalty, rowLoss := parameters[:len(r.weights.Data)], 1/cmp.Or(r.C, 1), softmaxLoss
	if r.MultiLabel {
		penalized, rowLoss = parameters, sigmoidLoss
	} else if r.Classes == 2 {
		penalty *= 2 // two opposite rows stand for the one row of a binary regression
	}
	for i, w := range penalized {
		loss += penalty * w * w / 2
		gradient[i] = penalty * w
	}
	product := dense.New(r.Classes, r.Vectors.Cols)
	for first, rows := 0, 0; first < r.Vectors.Rows; first += rows {
		slopes, multiply := r.block(first)
		rows = slopes.Rows
		for i := range rows {
			loss += rowLoss(slopes.Row(i), r.Labels[first+i])
			for class, slope := range slopes.Row(i) {
				gradient[len(product.Data)+class] += float64(slope)
			}
		}
		multiply(product)
		for i, slope := range product.Data {
			gradient[i] += float64(slope)
		}
	}
	for i := range gradient {
		gradient[i] /= float64(r.Vectors.Rows)
	}
	return loss / float64(r.Vectors.Rows)
}

// block returns the logits of some rows X from the first on, and a function that sets product to
// (what has become of the logits)ᵀ·X. Sparse rows are all one block.
func (r *regression) block(first int) (logits dense.Matrix, multiply func(product dense.Matrix)) {
	if r.Sparse != nil {
		logits = r.SparseLogits(*r.Sparse)
		return logits, func(product dense.Matrix) {
			dense.SparseMul(r.sums, r.transposed, logits, r.threads)
			transpose(product, r.sums)
		}
	}
	rows := min(BlockRows, r.Vectors.Rows-first)
	x := dense.Matrix{Rows: rows, Cols: r.Vectors.Cols, Data: r.Vectors.Data[first*r.Vectors.Cols:][:rows*r.Vectors.Cols]}
	logits = r.Logits(x, r.threads)
	return logits, func(product dense.Matrix) { dense.TMul(product, logits, x, r.threads) }
}

// softmaxLoss returns the loss of a row with one class, and replaces the logits by its gradient.
func softmaxLoss(logits []float32, own []uint32) float64 {
	greatest, sum := slices.Max(logits), 0.0
	loss := float64(greatest - logits[own[0]])
	for class, logit := range logits {
		e := math.Exp(float64(logit - greatest))
		logits[class], sum = float32(e), sum+e
	}
	simd.Scale(float32(1/sum), logits)
	logits[own[0]]--
	return loss + math.Log(sum)
}

// sigmoidLoss is as softmaxLoss, for a row with any classes.
func sigmoidLoss(logits []float32, own []uint32) (loss float64) {
	for _, class := range own {
		loss -= float64(logits[class])
	}
	product := 1.0 // to take one logarithm in place of many; each factor is at most 2, and a float64 holds 2^MaxClasses
	for class, logit := range logits {
		e := math.Exp(-math.Abs(float64(logit)))
		loss, product = loss+float64(max(logit, 0)), product*(1+e)
		logits[class] = float32(e / (1 + e))
		if logit > 0 {
			logits[class] = float32(1 / (1 + e))
		}
	}
	for _, class := range own {
		logits[class]--
	}
	return loss + math.Log(product)
}
