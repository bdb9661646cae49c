package gnn

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// A pass is one fused run of an expression. It gives each value's memory back after its last reader.
type pass struct {
	*session
	order   []*expr
	values  map[*expr]tensor.Dense
	readers map[*expr]int
}

// forward computes the roots, and with learning keeps what the backward pass will read.
func (s *session) forward(learning bool, roots ...*expr) *pass {
	order := sorted(roots...)
	p := &pass{session: s, order: order, values: make(map[*expr]tensor.Dense, len(order)), readers: make(map[*expr]int, len(order))}
	for _, root := range roots {
		p.readers[root]++
	}
	for _, x := range order {
		for _, read := range x.in {
			p.readers[read]++
		}
		if learning {
			for _, read := range x.kept() {
				p.readers[read]++
			}
		}
	}
	for _, x := range order {
		if x.leaf != nil {
			p.values[x] = s.table(x.leaf)
			continue
		}
		p.values[x] = s.take(x.rows, x.cols)
		x.forward(s, p.values[x], p.inputs(x))
		p.done(x.in[:])
	}
	return p
}

// kept returns what the backward step of x reads.
func (x *expr) kept() []*expr {
	switch {
	case x.learns && x.keepsInputs:
		return x.in[:]
	case x.learns && x.keepsOutput:
		return []*expr{x}
	}
	return nil
}

func (p *pass) inputs(x *expr) [2]tensor.Dense {
	return [2]tensor.Dense{p.values[x.in[0]], p.values[x.in[1]]}
}

func (p *pass) done(read []*expr) {
	for _, x := range read {
		p.readers[x]--
		if p.readers[x] == 0 && x != nil && x.leaf == nil {
			p.give(p.values[x])
		}
	}
}

// evaluate returns the values of the roots.
func (s *session) evaluate(roots ...*expr) []dense.Matrix {
	defer s.release(false)
	p, results := s.forward(false, roots...), make([]dense.Matrix, len(roots))
	for i, root := range roots {
		results[i] = s.download(p.values[root])
	}
	return results
}

// differentiate passes the gradient of a crossEntropy by each weight in it to use, and returns the loss.
func (s *session) differentiate(loss *expr, use func(weight *expr, grad tensor.Dense)) (float64, error) {
	defer s.release(false)
	if s.gorgonia {
		return s.differentiateOnGorgonia(loss, use)
	}
	p, grads := s.forward(true, loss), map[*expr]tensor.Dense{}
	for _, x := range slices.Backward(p.order) {
		if x.learns && x.leaf == nil {
			p.backward(x, grads)
		}
	}
	for _, x := range p.order {
		if x.learns && x.leaf != nil {
			use(x, grads[x])
		}
	}
	return sum(s.download(p.values[loss]).Data), s.Err()
}

// backward adds x's part to the gradients of its inputs.
func (p *pass) backward(x *expr, grads map[*expr]tensor.Dense) {
	var parts [2]tensor.Dense
	for i, input := range x.in {
		if input != nil && input.learns {
			parts[i] = p.take(input.rows, input.cols)
			x.backward(p.session, i, parts[i], grads[x], p.values[x], p.inputs(x))
			p.firstGrad = parts[0]
		}
	}
	p.firstGrad = tensor.Dense{}
	for i, part := range parts {
		if earlier, found := grads[x.in[i]]; found {
			p.Combine(earlier, 1, earlier, 1, part)
			p.give(part)
		} else if part.Memory != nil {
			grads[x.in[i]] = part
		}
	}
	p.give(grads[x])
	p.done(x.kept())
}

func sum(numbers []float32) (total float64) {
	for _, x := range numbers {
		total += float64(x)
	}
	return total
}
