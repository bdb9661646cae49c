// Package perceptron is a small neural network that learns to rank rows of numbers.
//
// A score is a linear function of the inputs plus one hidden layer of ReLUs. Training starts from the first input
// alone, so with little data the score stays close to that input.
package perceptron

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// width is the number of units. The first is linear, and the rest are ReLUs.
const width = 32

// A Network does not change once it is trained, and is safe for concurrent use.
type Network struct {
	Inputs   int `msgpack:"inputs"`
	Contexts int `msgpack:"contexts"`
	// Weights has rows of width numbers: one for each input, the bias, the output's weights, and a further bias for each context.
	Weights []float32 `msgpack:"weights"`
}

func (n *Network) row(weights []float32, i int) []float32 { return weights[i*width:][:width] }

func (n *Network) bias(weights []float32) []float32   { return n.row(weights, n.Inputs) }
func (n *Network) output(weights []float32) []float32 { return n.row(weights, n.Inputs+1) }

func (n *Network) contextBias(weights []float32, context int) []float32 {
	return n.row(weights, n.Inputs+2+context)
}

// Valid reports whether a decoded network has this shape.
func (n *Network) Valid(inputs, contexts int) bool {
	return n.Inputs == inputs && n.Contexts == contexts && inputs <= len(ascending) && len(n.Weights) == (inputs+2+contexts)*width
}

// ascending holds the indices of the inputs. Its length is the most inputs that a network can have.
var ascending = func() (numbers [256]uint32) {
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	return numbers
}()

// Apply returns the score of a row. Pass a negative context for one that training did not see. scratch is a reusable buffer.
func (n *Network) Apply(inputs []float32, context int, scratch *[]float32) float32 {
	units := slices.Grow((*scratch)[:0], width)[:width]
	*scratch = units
	n.start(units, context)
	simd.Gather(units, n.Weights, width, ascending[:len(inputs)], inputs)
	return n.finish(units)
}

func (n *Network) start(units []float32, context int) {
	copy(units, n.bias(n.Weights))
	if context >= 0 {
		simd.Axpy(1, n.contextBias(n.Weights, context), units)
	}
}

// finish applies the ReLUs in place, and returns the score.
func (n *Network) finish(units []float32) float32 {
	for i, x := range units[1:] {
		units[1+i] = onlyIfPositive(x, x)
	}
	return simd.Dot(units, n.output(n.Weights))
}
