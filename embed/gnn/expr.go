package gnn

import (
	"gorgonia.org/gorgonia"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// An expr describes a matrix: a leaf, or an operation on up to two others. A session computes it.
type expr struct {
	rows, cols int
	learns     bool // it depends on a weight

	leaf *table

	in       [2]*expr
	forward  func(s *session, out tensor.Dense, in [2]tensor.Dense)
	backward func(s *session, input int, dst, grad, out tensor.Dense, in [2]tensor.Dense)
	// What backward reads, and so what must be kept for it.
	keepsInputs, keepsOutput bool
	// native, if set, is gorgonia's own operation for this.
	native func(a, b *gorgonia.Node) (*gorgonia.Node, error)
}

// A table is a dense matrix that a session uploads when it first meets it.
type table struct {
	dense.Matrix
	lasting bool // it stays in the engine after the pass
}

// An operator is a sparse matrix that a session uploads when it first meets it.
type operator struct {
	dense.Sparse
	lasting, symmetric bool
}

func constant(m dense.Matrix) *expr {
	return &expr{rows: m.Rows, cols: m.Cols, leaf: &table{Matrix: m}}
}

func (x *expr) len() int { return x.rows * x.cols }

func (x expr) of(a, b *expr) *expr {
	x.in, x.learns = [2]*expr{a, b}, a.learns || b != nil && b.learns
	return &x
}

// folded returns m's numbers in that many rows.
func folded(m tensor.Dense, rows int) tensor.Dense {
	if m.Rows != rows {
		m.Rows, m.Cols = rows, m.Len()/rows
	}
	return m
}

// mul is A·B. If B has more rows than A has columns, consecutive rows of A are joined to match.
func mul(a, b *expr) *expr {
	rows := a.len() / b.rows
	return expr{
		rows: rows, cols: b.cols, keepsInputs: true,
		forward: func(s *session, out tensor.Dense, in [2]tensor.Dense) {
			s.Mul(out, folded(in[0], rows), in[1], tensor.AB)
		},
		backward: func(s *session, input int, dst, grad, _ tensor.Dense, in [2]tensor.Dense) {
			if input == 0 {
				s.Mul(folded(dst, rows), grad, in[1], tensor.ABt)
			} else {
				s.Mul(dst, folded(in[0], rows), grad, tensor.AtB)
			}
		},
	}.of(a, b)
}

// rowsAfter returns the rows of the result of applying op to x, in which a node may have several.
func (op *operator) rowsAfter(x *expr) int {
	if x.rows == op.Cols {
		return op.Rows
	}
	return x.rows / op.Cols * op.Rows
}

// spread is S·X. If X has several consecutive rows a column of S, S acts on each such block.
func spread(op *operator, x *expr) *expr { return spreadDropping(op, tensor.Dropout{}, x) }

func spreadDropping(op *operator, drop tensor.Dropout, x *expr) *expr {
	return expr{
		rows: op.rowsAfter(x), cols: x.cols,
		forward: func(s *session, out tensor.Dense, in [2]tensor.Dense) {
			s.SparseMul(folded(out, op.Rows), s.sparse(op, false, drop), folded(in[0], op.Cols))
		},
		backward: func(s *session, _ int, dst, grad, _ tensor.Dense, _ [2]tensor.Dense) {
			s.SparseMul(folded(dst, op.Cols), s.sparse(op, true, drop), folded(grad, op.Rows))
		},
	}.of(x, nil)
}

// maxPool is the element-wise maximum over each row's columns of groups, in blocks as in spread.
func maxPool(groups *operator, x *expr) *expr {
	var winners tensor.Dense
	return expr{
		rows: groups.rowsAfter(x), cols: x.cols,
		forward: func(s *session, out tensor.Dense, in [2]tensor.Dense) {
			out = folded(out, groups.Rows)
			winners = s.take(out.Rows, out.Cols)
			s.MaxPool(out, winners, s.sparse(groups, false, tensor.Dropout{}), folded(in[0], groups.Cols))
		},
		backward: func(s *session, _ int, dst, grad, _ tensor.Dense, _ [2]tensor.Dense) {
			s.MaxPoolGrad(folded(dst, groups.Cols), folded(grad, groups.Rows), winners, s.sparse(groups, true, tensor.Dropout{}))
		},
	}.of(x, nil)
}

// combine is alpha·A + beta·B.
func combine(alpha float32, a *expr, beta float32, b *expr) *expr {
	return expr{
		rows: a.rows, cols: a.cols,
		forward: func(s *session, out tensor.Dense, in [2]tensor.Dense) { s.Combine(out, alpha, in[0], beta, in[1]) },
		backward: func(s *session, input int, dst, grad, _ tensor.Dense, _ [2]tensor.Dense) {
			s.Combine(dst, [2]float32{alpha, beta}[input], grad, 0, grad)
		},
	}.of(a, b)
}

// add is A + B, or B if a is nil.
func add(a, b *expr) *expr {
	if a == nil {
		return b
	}
	sum := combine(1, a, 1, b)
	sum.native = gorgonia.Add
	return sum
}

func hadamard(a, b *expr) *expr {
	return expr{
		rows: a.rows, cols: a.cols, keepsInputs: true, native: gorgonia.HadamardProd,
		forward: func(s *session, out tensor.Dense, in [2]tensor.Dense) { s.Hadamard(out, in[0], in[1]) },
		backward: func(s *session, input int, dst, grad, _ tensor.Dense, in [2]tensor.Dense) {
			s.Hadamard(dst, grad, in[1-input])
		},
	}.of(a, b)
}

// activate is f(X + bias) under dropout. bias may be nil.
func activate(x, bias *expr, f tensor.Activation, drop tensor.Dropout) *expr {
	return expr{
		rows: x.rows, cols: x.cols, keepsOutput: true,
		forward: func(s *session, out tensor.Dense, in [2]tensor.Dense) { s.Activate(out, in[0], in[1], f, drop) },
		backward: func(s *session, input int, dst, grad, out tensor.Dense, _ [2]tensor.Dense) {
			switch {
			case input == 0:
				s.ActivateGrad(dst, grad, out, f, drop)
			case s.firstGrad.Memory != nil:
				s.SumRows(dst, s.firstGrad)
			default:
				inner := s.take(grad.Rows, grad.Cols)
				s.ActivateGrad(inner, grad, out, f, drop)
				s.SumRows(dst, inner)
				s.give(inner)
			}
		},
	}.of(x, bias)
}

func addBias(x, bias *expr) *expr { return activate(x, bias, tensor.Identity, tensor.Dropout{}) }

// normalize scales each row to unit length.
func normalize(x *expr) *expr {
	return expr{
		rows: x.rows, cols: x.cols, keepsInputs: true,
		forward: func(s *session, out tensor.Dense, in [2]tensor.Dense) { s.Normalize(out, in[0]) },
		backward: func(s *session, _ int, dst, grad, _ tensor.Dense, in [2]tensor.Dense) {
			s.NormalizeGrad(dst, grad, in[0])
		},
	}.of(x, nil)
}

// crossEntropy is a column of each row's share of the mean loss. It is only ever the root of an
// expression, whose gradient is all ones.
func crossEntropy(scores, targets *expr, link tensor.Link) *expr {
	var slope tensor.Dense
	return expr{
		rows: scores.rows, cols: 1,
		forward: func(s *session, out tensor.Dense, in [2]tensor.Dense) {
			slope = s.take(scores.rows, scores.cols)
			s.Loss(out, slope, in[0], in[1], link, 1/float32(scores.rows))
		},
		backward: func(s *session, _ int, dst, _, _ tensor.Dense, _ [2]tensor.Dense) { s.Combine(dst, 1, slope, 0, slope) },
	}.of(scores, targets)
}

// sorted returns everything that the roots are made of, each after its inputs.
func sorted(roots ...*expr) (order []*expr) {
	seen := map[*expr]bool{}
	var visit func(*expr)
	visit = func(x *expr) {
		if x != nil && !seen[x] {
			seen[x] = true
			visit(x.in[0])
			visit(x.in[1])
			order = append(order, x)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}
