// Package tensor defines the few operations that the neural models are made of, so that they run
// on any device. The engine of [NewCPU] is their definition; package enginetest holds another to it.
package tensor

import "github.com/gelsumm/gelsumm/internal/dense"

// Dense is a row-major float32 matrix in an engine's memory. Rows and Cols may be changed to any
// shape that fits the memory: an operation touches only the first Rows·Cols numbers.
type Dense struct {
	Rows, Cols int
	Memory     any // the engine's own, and comparable; nil stands for no matrix
}

// Len returns the number of elements.
func (d Dense) Len() int { return d.Rows * d.Cols }

// Sparse is a matrix of compressed rows in an engine's memory. A row may be unsorted and may name
// a column twice.
type Sparse struct {
	Rows, Cols int
	Memory     any // the engine's own
}

// Engine computes on matrices that stay in its memory. One goroutine uses it at a time.
//
// An operation overwrites its leading arguments, which have the shapes of its results. Those may
// be inputs too only where its comment says "in place". Any matrix may be empty. An operation may
// return before it has run. After a failure all do nothing, and Err says why.
type Engine interface {
	// New returns a matrix of zeros.
	New(rows, cols int) Dense
	// NewSparse returns s in the engine's memory. The caller leaves s unchanged until it is freed.
	NewSparse(s dense.Sparse) Sparse
	// Free releases the Memory of a Dense or a Sparse.
	Free(memory any)
	// Upload copies dst.Len() numbers from src, which the caller may reuse at once.
	Upload(dst Dense, src []float32)
	// Download copies src.Len() numbers to dst, after every earlier operation has run.
	Download(dst []float32, src Dense)
	// Err returns the first failure. It knows of all that happened before the last Download.
	Err() error

	// Mul sets dst to A·B, A·Bᵀ or Aᵀ·B.
	Mul(dst, a, b Dense, form Form)
	// SparseMul sets dst to S·B.
	SparseMul(dst Dense, s Sparse, b Dense)
	// SumRows sets the one row of dst to the sum of the rows of x.
	SumRows(dst, x Dense)
	// Combine sets dst to alpha·X + beta·Y. In place.
	Combine(dst Dense, alpha float32, x Dense, beta float32, y Dense)
	// Hadamard sets dst to the element-wise product. In place.
	Hadamard(dst, x, y Dense)

	// Activate adds the row bias, if there is one, to each row of x, applies f, and then d with an
	// element's position in x as its counter. In place.
	Activate(dst, x, bias Dense, f Activation, d Dropout)
	// ActivateGrad turns the gradient by Activate's result out into the gradient by x. In place.
	ActivateGrad(dst, grad, out Dense, f Activation, d Dropout)
	// DropEntries sets the values of dst, which has the pattern of src, to those of src under d.
	// The counter of entry (i, j) is i·Cols + j or, if transposed, j·Rows + i, modulo 2³², so that
	// a matrix and its transpose lose the same entries.
	DropEntries(dst, src Sparse, d Dropout, transposed bool)
	// Normalize divides each row of x by √(its squared length + NormFloor).
	Normalize(dst, x Dense)
	// NormalizeGrad turns the gradient by Normalize's result into the gradient by x.
	NormalizeGrad(dst, grad, x Dense)
	// MaxPool sets dst[i][c] to the greatest x[j][c] among the columns j in row i of groups, and
	// winners[i][c] to the first such j. An empty group gives 0 and -1. x has at most 2²⁴ rows.
	MaxPool(dst, winners Dense, groups Sparse, x Dense)
	// MaxPoolGrad sets dst[j][c] to the sum of grad[i][c] where winners[i][c] is j, over the columns
	// i in row j of the transposed groups, in which no entry occurs twice.
	MaxPoolGrad(dst, grad, winners Dense, transposed Sparse)

	// Loss sets the one column of losses to each row's cross entropy times scale, and grad to the
	// gradient of their sum by the scores. It is finite for all finite scores.
	Loss(losses, grad, scores, targets Dense, link Link, scale float32)
	// Adam updates weights and the two running moments of their gradient.
	Adam(weights, mean, square, grad Dense, step AdamStep)
}

// Form says which factor of a product is transposed.
type Form uint8

// The forms of a product.
const (
	AB  Form = iota // A·B
	ABt             // A·Bᵀ
	AtB             // Aᵀ·B
)

// Activation is an element-wise function.
type Activation uint8

// The activations.
const (
	Identity Activation = iota
	ReLU
	Sigmoid
	Tanh
)

// Link turns scores into probabilities.
type Link uint8

// The links.
const (
	Softmax  Link = iota // a row is one choice, and its targets add up to 1
	Logistic             // each element is a choice of its own, with a target in [0, 1]
)

// NormFloor keeps a row of zeros from being divided by zero.
const NormFloor = 1e-12

// Dropout zeroes a share Rate of the elements, below 1, and multiplies the rest by Scale.
// The zero value changes nothing.
type Dropout struct {
	Rate float32
	Seed uint32
}

// Threshold returns the least Hash of an element that is kept.
func (d Dropout) Threshold() uint32 { return uint32(float64(d.Rate) * (1 << 32)) }

// Scale returns the factor of an element that is kept.
func (d Dropout) Scale() float32 { return 1 / (1 - d.Rate) }

// Hash returns an element's random bits, by the finalizer of MurmurHash3.
func (d Dropout) Hash(counter uint32) uint32 {
	h := counter*0x9e3779b9 + d.Seed
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}

// AdamStep is one step of Adam (Kingma and Ba, 2015). With g = grad + Decay·weight:
//
//	mean   = Beta1·mean + (1 − Beta1)·g
//	square = Beta2·square + (1 − Beta2)·g²
//	weight = weight − Rate·mean / (√square + Epsilon)
//
// The caller folds the correction of the moments' bias into Rate and Epsilon. An engine may take
// a number below 1e-15 for zero.
type AdamStep struct {
	Rate, Decay, Beta1, Beta2, Epsilon float32
}
