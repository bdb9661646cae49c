package gnn

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// A projection multiplies a layer's input, sparse or dense, by a weight.
type projection func(weight *expr) *expr

// An aggregator returns a layer's output before its bias, for the nodes that neighbors has rows for.
type aggregator func(neighbors dense.Sparse, project projection) *expr

// newAggregator adds the weights of one layer of GraphSAGE (Hamilton, Ying and Leskovec, 2017).
// W·CONCAT(self, neighbours) is computed as a sum of two products.
func (w *weights) newAggregator(kind string, in, out int) aggregator {
	own := w.matrix(in, out)
	if kind == "gcn" {
		return func(neighbors dense.Sparse, project projection) *expr {
			return spread(&operator{Sparse: withSelf(neighbors)}, project(own))
		}
	}
	others := map[string]func(in, out int) aggregator{"mean": w.mean, "pool": w.pool, "lstm": w.lstm}[kind](in, out)
	return func(neighbors dense.Sparse, project projection) *expr {
		return add(pick(upTo(neighbors.Rows), project(own)), others(neighbors, project))
	}
}

// withSelf counts each node as one more of its neighbours.
func withSelf(neighbors dense.Sparse) dense.Sparse {
	all := newSparseRows(neighbors.Cols, len(neighbors.Values)+neighbors.Rows)
	for i := range neighbors.Rows {
		others, shares := neighbors.Row(i)
		own := 1 / float64(len(others)+1)
		all.put(uint32(i), own)
		for at, j := range others {
			all.put(j, float64(shares[at])*(1-own))
		}
		all.endRow()
	}
	return all.Sparse
}

func (w *weights) mean(in, out int) aggregator {
	weight := w.matrix(in, out)
	return func(neighbors dense.Sparse, project projection) *expr {
		return spread(&operator{Sparse: neighbors}, project(weight))
	}
}

// pool is the element-wise maximum of ReLU(W h + b) over the neighbours.
func (w *weights) pool(in, out int) aggregator {
	inner, bias, outer := w.matrix(in, out), w.bias(out), w.matrix(out, out)
	return func(neighbors dense.Sparse, project projection) *expr {
		return mul(maxPool(&operator{Sparse: neighbors}, activate(project(inner), bias, tensor.ReLU, tensor.Dropout{})), outer)
	}
}

// lstm is the last state of an LSTM, half as wide as the layer, that reads the neighbours in their order.
func (w *weights) lstm(in, out int) aggregator {
	const input, forget, output, candidate = 0, 1, 2, 3
	width := (out + 1) / 2
	var fromInput, fromState, biases [4]*expr
	for gate := range 4 {
		fromInput[gate], fromState[gate], biases[gate] = w.matrix(in, width), w.matrix(width, width), w.bias(width)
	}
	outer := w.matrix(width, out)
	return func(neighbors dense.Sparse, project projection) *expr {
		var projected, gates [4]*expr
		for gate := range projected {
			projected[gate] = project(fromInput[gate])
		}
		var state, cell, last *expr
		for _, step := range schedule(neighbors) {
			reading := &operator{Sparse: selection(step.reads, neighbors.Cols)}
			if state != nil {
				state, cell = pick(upTo(reading.Rows), state), pick(upTo(reading.Rows), cell)
			}
			for gate, f := range [4]tensor.Activation{tensor.Sigmoid, tensor.Sigmoid, tensor.Sigmoid, tensor.Tanh} {
				x := spread(reading, projected[gate])
				if state != nil {
					x = add(x, mul(state, fromState[gate]))
				}
				gates[gate] = activate(x, biases[gate], f, tensor.Dropout{})
			}
			if cell != nil {
				cell = hadamard(gates[forget], cell)
			}
			cell = add(cell, hadamard(gates[input], gates[candidate]))
			state = hadamard(gates[output], activate(cell, nil, tensor.Tanh, tensor.Dropout{}))
			last = add(last, pick(step.ends, state))
		}
		if last == nil {
			return constant(dense.New(neighbors.Rows, out))
		}
		return mul(last, outer)
	}
}

// An lstmStep advances the sequences that are still running, which come longest first.
type lstmStep struct {
	reads []uint32 // by running sequence, the neighbour that it reads
	ends  []uint32 // by node, its place among those if this step is its last, or csr.None
}

func schedule(neighbors dense.Sparse) (steps []lstmStep) {
	length := func(node uint32) int { return neighbors.Offsets[node+1] - neighbors.Offsets[node] }
	nodes := upTo(neighbors.Rows)
	slices.SortStableFunc(nodes, func(a, b uint32) int { return cmp.Compare(length(b), length(a)) })
	for place, node := range nodes {
		sequence, _ := neighbors.Row(int(node))
		for t, neighbor := range sequence {
			if t == len(steps) {
				steps = append(steps, lstmStep{ends: slices.Repeat([]uint32{csr.None}, len(nodes))})
			}
			steps[t].reads = append(steps[t].reads, neighbor)
			if t == len(sequence)-1 {
				steps[t].ends[node] = uint32(place)
			}
		}
	}
	return steps
}
