package simd

import "slices"

const (
	// Outputs is the number of output rows in a Step: one positive and five negatives, by default.
	Outputs = 6
	// RowAlign divides the stride of the rows that a Step trains.
	RowAlign = 16

	lanes = 8 // Outputs, rounded up to whole vectors
)

// Step is one step of stochastic gradient ascent on the logistic likelihood of every pair of an
// input row x and an output row y. With g = rate · weight · (label − σ(x·y)), x gains g·y and y gains g·x.
type Step struct {
	Inputs  []uint32
	Rates   []float32 // by input
	Outputs [Outputs]uint32
	Labels  [lanes]float32 // by output: 1 or 0
	Weights [lanes]float32 // by output; 0 leaves the output out

	scores [][lanes]float32
}

// Apply takes the step. in and out hold rows of stride numbers, and may be one slice.
//
// Goroutines may apply steps of their own to the same rows at once, without locks (Hogwild; Niu et
// al., 2011). A collision loses part of an update and can do no worse, since the rows hold plain
// numbers. The race detector does not report it: only the score and update kernels touch the rows,
// and they are assembly or marked go:norace.
func (s *Step) Apply(in, out []float32, stride int) {
	mustMatch(len(s.Inputs), len(s.Rates))
	mustMatch(stride%RowAlign, 0)
	if len(s.Inputs) == 0 || stride == 0 {
		return
	}
	mustHold(in, int(slices.Max(s.Inputs)), stride, stride)
	mustHold(out, int(slices.Max(s.Outputs[:])), stride, stride)
	if len(s.scores) < len(s.Inputs) {
		s.scores = make([][lanes]float32, max(32, len(s.Inputs)))
	}
	active.score(s.scores, in, out, stride, s.Inputs, &s.Outputs)
	active.gradient(s.scores, s.Rates, &s.Labels, &s.Weights)
	active.update(s.scores, in, out, stride, s.Inputs, &s.Outputs)
}
