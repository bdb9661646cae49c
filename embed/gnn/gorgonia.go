package gnn

import (
	"fmt"
	"hash"
	"hash/fnv"

	"github.com/chewxy/hm"
	_ "go4.org/unsafe/assume-no-moving-gc" // gorgonia panics at start with an older version than go.mod's
	"gorgonia.org/gorgonia"
	gtensor "gorgonia.org/tensor"

	"github.com/gelsumm/gelsumm/internal/tensor"
)

// Gorgonia sees every matrix as a vector, and our Ops know the shapes. Zeros pad a vector to two
// numbers, as gorgonia takes a shorter one for a scalar.
func vectorLen(x *expr) int { return max(x.len(), 2) }

func (s *session) toVector(m tensor.Dense) *gtensor.Dense {
	numbers := make([]float32, max(m.Len(), 2))
	s.Download(numbers[:m.Len()], m)
	return gtensor.New(gtensor.WithShape(len(numbers)), gtensor.WithBacking(numbers))
}

func (s *session) fromVector(x *expr, vector gorgonia.Value) tensor.Dense {
	m := s.take(x.rows, x.cols)
	s.Upload(m, vector.Data().([]float32)[:m.Len()])
	return m
}

// kernel is a gorgonia.Op that runs on the session's engine.
type kernel struct {
	session *session
	name    string // unique in its graph, since gorgonia merges nodes that hash alike
	inputs  []*expr
	output  *expr
	run     func(out tensor.Dense, in []tensor.Dense)
}

func (k *kernel) Arity() int            { return len(k.inputs) }
func (k *kernel) ReturnsPtr() bool      { return false }
func (k *kernel) CallsExtern() bool     { return false }
func (k *kernel) OverwritesInput() int  { return -1 }
func (k *kernel) String() string        { return k.name }
func (k *kernel) WriteHash(h hash.Hash) { h.Write([]byte(k.name)) }

func (k *kernel) Hashcode() uint32 {
	h := fnv.New32a()
	k.WriteHash(h)
	return h.Sum32()
}

func (k *kernel) Type() hm.Type {
	types := make([]hm.Type, len(k.inputs)+1)
	for i := range types {
		types[i] = hm.TypeVariable('a')
	}
	return hm.NewFnType(types...)
}

func (k *kernel) InferShape(...gorgonia.DimSizer) (gtensor.Shape, error) {
	return gtensor.Shape{vectorLen(k.output)}, nil
}

func (k *kernel) Do(vectors ...gorgonia.Value) (gorgonia.Value, error) {
	s, in := k.session, make([]tensor.Dense, 4)
	for i, vector := range vectors {
		in[i] = s.fromVector(k.inputs[i], vector)
		defer s.give(in[i])
	}
	out := s.take(k.output.rows, k.output.cols)
	defer s.give(out)
	k.run(out, in)
	return s.toVector(out), s.Err()
}

// forwardKernel is the differentiable Op of an expression.
type forwardKernel struct{ kernel }

func (k *forwardKernel) DiffWRT(inputs int) []bool {
	learns := make([]bool, inputs)
	for i := range learns {
		learns[i] = k.inputs[i].learns
	}
	return learns
}

func (k *forwardKernel) SymDiff(inputs gorgonia.Nodes, output, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	x, grads := k.output, make(gorgonia.Nodes, len(inputs))
	for i, input := range k.inputs {
		if !input.learns {
			continue
		}
		op := &kernel{
			session: k.session, name: fmt.Sprint(k.name, " by ", i), inputs: append([]*expr{x, x}, k.inputs...), output: input,
			run: func(dst tensor.Dense, in []tensor.Dense) {
				x.backward(k.session, i, dst, in[0], in[1], [2]tensor.Dense(in[2:]))
			},
		}
		var err error
		grads[i], err = gorgonia.ApplyOp(op, append(gorgonia.Nodes{grad, output}, inputs...)...)
		if err != nil {
			return nil, err
		}
	}
	return grads, nil
}

// node adds x, whose inputs are among nodes already, to a gorgonia graph.
func (s *session) node(g *gorgonia.ExprGraph, nodes map[*expr]*gorgonia.Node, x *expr) (*gorgonia.Node, error) {
	name := fmt.Sprint("x", len(nodes))
	switch {
	case x.leaf != nil:
		value := s.toVector(s.table(x.leaf))
		return gorgonia.NewVector(g, gtensor.Float32, gorgonia.WithName(name), gorgonia.WithShape(vectorLen(x)), gorgonia.WithValue(value)), nil
	case x.native != nil:
		return x.native(nodes[x.in[0]], nodes[x.in[1]])
	}
	op := &forwardKernel{kernel{
		session: s, name: name, output: x,
		run: func(out tensor.Dense, in []tensor.Dense) { x.forward(s, out, [2]tensor.Dense(in)) },
	}}
	var children gorgonia.Nodes
	for _, input := range x.in {
		if input != nil {
			op.inputs, children = append(op.inputs, input), append(children, nodes[input])
		}
	}
	return gorgonia.ApplyOp(op, children...)
}

// differentiateOnGorgonia is differentiate by gorgonia's symbolic gradients and tape machine.
func (s *session) differentiateOnGorgonia(loss *expr, use func(weight *expr, grad tensor.Dense)) (float64, error) {
	g, nodes := gorgonia.NewGraph(), map[*expr]*gorgonia.Node{}
	var weights []*expr
	var wanted gorgonia.Nodes
	for _, x := range sorted(loss) {
		node, err := s.node(g, nodes, x)
		if err != nil {
			return 0, err
		}
		nodes[x] = node
		if x.learns && x.leaf != nil {
			weights, wanted = append(weights, x), append(wanted, node)
		}
	}
	cost, err := gorgonia.Sum(nodes[loss])
	if err != nil {
		return 0, err
	}
	grads, err := gorgonia.Grad(cost, wanted...)
	if err != nil {
		return 0, err
	}
	results := make([]gorgonia.Value, len(grads)+1)
	for i, node := range append(grads, cost) {
		gorgonia.Read(node, &results[i])
	}
	machine := gorgonia.NewTapeMachine(g)
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		return 0, err
	}
	for i, weight := range weights {
		use(weight, s.fromVector(weight, results[i]))
	}
	return float64(results[len(grads)].Data().(float32)), s.Err()
}
