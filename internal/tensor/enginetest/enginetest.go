// Package enginetest holds a [tensor.Engine] to a plain float64 statement of each operation.
package enginetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// Run tests every operation of e on empty, tiny and odd shapes.
func Run(t *testing.T, e tensor.Engine) {
	for _, shape := range [][3]int{{0, 3, 2}, {2, 3, 0}, {1, 1, 1}, {5, 7, 3}, {67, 33, 70}} {
		RunShape(t, e, shape[0], shape[1], shape[2])
	}
}

// RunShape tests every operation of e on results of the given shape, with products of the given depth.
func RunShape(t *testing.T, e tensor.Engine, rows, cols, depth int) {
	checks := map[string]func(*trial){
		"products": products, "sums": sums, "activations": activations, "entries": entries,
		"lengths": lengths, "pools": pools, "losses": losses, "adam": adam,
	}
	for name, check := range checks {
		t.Run(fmt.Sprintf("%s/%dx%dx%d", name, rows, cols, depth), func(t *testing.T) {
			check(&trial{T: t, e: e, random: rand.New(rand.NewPCG(1, 2)), rows: rows, cols: cols, depth: depth})
		})
	}
}

type trial struct {
	*testing.T
	e                 tensor.Engine
	random            *rand.Rand
	rows, cols, depth int
}

// mirror is a matrix in the engine and what was uploaded to it.
type mirror struct {
	tensor.Dense
	data []float32 // with a spare number at the end, which no operation may change
}

func (m mirror) at(i, j int) float64 { return float64(m.data[i*m.Cols+j]) }

func (t *trial) filled(rows, cols int, draw func(at int) float64) mirror {
	m := mirror{t.e.New(1, rows*cols+1), make([]float32, rows*cols+1)}
	t.Cleanup(func() { t.e.Free(m.Memory) })
	for at := range m.data {
		m.data[at] = float32(draw(at))
	}
	t.e.Upload(m.Dense, m.data)
	m.Rows, m.Cols = rows, cols
	return m
}

func (t *trial) normal(rows, cols int) mirror {
	return t.filled(rows, cols, func(int) float64 { return t.random.NormFloat64() })
}

func (t *trial) result() mirror { return t.normal(t.rows, t.cols) }

// pattern returns a matrix with unsorted rows, some of them empty.
func (t *trial) pattern(rows, cols int) dense.Sparse {
	s := dense.Sparse{Rows: rows, Cols: cols, Offsets: []int{0}}
	for range rows {
		for _, j := range t.random.Perm(cols)[:t.random.IntN(cols+1)] {
			s.Indices, s.Values = append(s.Indices, uint32(j)), append(s.Values, float32(t.random.NormFloat64()))
		}
		s.Offsets = append(s.Offsets, len(s.Indices))
	}
	return s
}

func (t *trial) sparse(s dense.Sparse) tensor.Sparse {
	held := t.e.NewSparse(s)
	t.Cleanup(func() { t.e.Free(held.Memory) })
	return held
}

func (t *trial) expect(what string, m mirror, want func(i, j int) float64) {
	t.Helper()
	got := make([]float32, len(m.data))
	t.e.Download(got, tensor.Dense{Rows: 1, Cols: len(got), Memory: m.Memory})
	if err := t.e.Err(); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	if got[m.Len()] != m.data[m.Len()] {
		t.Fatalf("%s wrote past its result", what)
	}
	for at, x := range got[:m.Len()] {
		i, j := at/m.Cols, at%m.Cols
		if y := want(i, j); !(math.Abs(float64(x)-y) <= 2e-4*(1+math.Abs(y))) {
			t.Fatalf("%s: element (%d, %d) is %v, want %v", what, i, j, x, y)
		}
	}
}

func sum(n int, term func(k int) float64) (total float64) {
	for k := range n {
		total += term(k)
	}
	return total
}

func products(t *trial) {
	dst, a, b := t.result(), t.normal(t.rows, t.depth), t.normal(t.depth, t.cols)
	at, bt := t.normal(t.depth, t.rows), t.normal(t.cols, t.depth)
	t.e.Mul(dst.Dense, a.Dense, b.Dense, tensor.AB)
	t.expect("AB", dst, func(i, j int) float64 { return sum(t.depth, func(k int) float64 { return a.at(i, k) * b.at(k, j) }) })
	t.e.Mul(dst.Dense, a.Dense, bt.Dense, tensor.ABt)
	t.expect("ABt", dst, func(i, j int) float64 { return sum(t.depth, func(k int) float64 { return a.at(i, k) * bt.at(j, k) }) })
	t.e.Mul(dst.Dense, at.Dense, b.Dense, tensor.AtB)
	t.expect("AtB", dst, func(i, j int) float64 { return sum(t.depth, func(k int) float64 { return at.at(k, i) * b.at(k, j) }) })
	s := t.pattern(t.rows, t.depth)
	t.e.SparseMul(dst.Dense, t.sparse(s), b.Dense)
	t.expect("SparseMul", dst, func(i, j int) float64 {
		columns, values := s.Row(i)
		return sum(len(columns), func(k int) float64 { return float64(values[k]) * b.at(int(columns[k]), j) })
	})
}

func sums(t *trial) {
	dst, x, y, row := t.result(), t.result(), t.result(), t.normal(1, t.cols)
	zeros := mirror{t.e.New(1, t.cols+1), make([]float32, t.cols+1)}
	defer t.e.Free(zeros.Memory)
	zeros.Cols--
	t.expect("New", zeros, func(_, _ int) float64 { return 0 })
	t.e.SumRows(row.Dense, x.Dense)
	t.expect("SumRows", row, func(_, j int) float64 { return sum(t.rows, func(i int) float64 { return x.at(i, j) }) })
	t.e.Combine(dst.Dense, 2, x.Dense, -3, y.Dense)
	t.e.Combine(dst.Dense, 1, x.Dense, 2, dst.Dense)
	t.e.Combine(dst.Dense, 1, dst.Dense, -2, dst.Dense)
	t.expect("Combine", dst, func(i, j int) float64 { return 6*y.at(i, j) - 5*x.at(i, j) })
	t.e.Hadamard(dst.Dense, x.Dense, y.Dense)
	t.e.Hadamard(dst.Dense, dst.Dense, y.Dense)
	t.expect("Hadamard", dst, func(i, j int) float64 { return x.at(i, j) * y.at(i, j) * y.at(i, j) })
}

func mask(d tensor.Dropout, counter int) float64 {
	if d.Hash(uint32(counter)) < d.Threshold() {
		return 0
	}
	return float64(d.Scale())
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func slope(f func(float64) float64, x float64) float64 { return (f(x+1e-8) - f(x-1e-8)) / 2e-8 }

func activations(t *trial) {
	functions := map[tensor.Activation]func(float64) float64{
		tensor.Identity: func(x float64) float64 { return x },
		tensor.ReLU:     func(x float64) float64 { return max(x, 0) },
		tensor.Sigmoid:  sigmoid,
		tensor.Tanh:     math.Tanh,
	}
	for kind, f := range functions {
		for _, d := range []tensor.Dropout{{}, {Rate: 0.3, Seed: 0xfedcba98}} {
			what := fmt.Sprint("activation ", kind, " under ", d)
			out, x, grad, bias := t.result(), t.result(), t.result(), t.normal(1, t.cols)
			t.e.Activate(out.Dense, x.Dense, bias.Dense, kind, d)
			t.expect(what, out, func(i, j int) float64 { return mask(d, i*t.cols+j) * f(x.at(i, j)+bias.at(0, j)) })
			t.e.ActivateGrad(grad.Dense, grad.Dense, out.Dense, kind, d)
			t.expect("gradient of "+what, grad, func(i, j int) float64 {
				return grad.at(i, j) * mask(d, i*t.cols+j) * slope(f, x.at(i, j)+bias.at(0, j))
			})
			t.e.Activate(x.Dense, x.Dense, tensor.Dense{}, kind, d)
			t.expect(what+" in place", x, func(i, j int) float64 { return mask(d, i*t.cols+j) * f(x.at(i, j)) })
		}
	}
}

func entries(t *trial) {
	s, b, dst := t.pattern(t.rows, t.depth), t.normal(t.depth, t.cols), t.result()
	src, dropped, d := t.sparse(s), t.sparse(s), tensor.Dropout{Rate: 0.5, Seed: 7}
	for _, transposed := range []bool{false, true} {
		t.e.DropEntries(dropped, src, d, transposed)
		t.e.SparseMul(dst.Dense, dropped, b.Dense)
		t.expect("DropEntries", dst, func(i, j int) float64 {
			columns, values := s.Row(i)
			return sum(len(columns), func(at int) float64 {
				k := int(columns[at])
				counter := i*s.Cols + k
				if transposed {
					counter = k*s.Rows + i
				}
				return mask(d, counter) * float64(values[at]) * b.at(k, j)
			})
		})
	}
}

func lengths(t *trial) {
	dst, x, grad := t.result(), t.result(), t.result()
	length := func(i int) float64 {
		return math.Sqrt(tensor.NormFloor + sum(t.cols, func(k int) float64 { return x.at(i, k) * x.at(i, k) }))
	}
	t.e.Normalize(dst.Dense, x.Dense)
	t.expect("Normalize", dst, func(i, j int) float64 { return x.at(i, j) / length(i) })
	t.e.NormalizeGrad(dst.Dense, grad.Dense, x.Dense)
	t.expect("NormalizeGrad", dst, func(i, j int) float64 {
		along := sum(t.cols, func(k int) float64 { return grad.at(i, k) * x.at(i, k) })
		return grad.at(i, j)/length(i) - along*x.at(i, j)/math.Pow(length(i), 3)
	})
	zeros := t.filled(t.rows, t.cols, func(int) float64 { return 0 })
	t.e.Normalize(dst.Dense, zeros.Dense)
	t.expect("Normalize of zeros", dst, zeros.at)
}

func pools(t *trial) {
	x := t.filled(t.depth, t.cols, func(int) float64 { return float64(t.random.IntN(9) - 7) }) // with ties
	groups, dst, winners, grad := t.pattern(t.rows, t.depth), t.result(), t.result(), t.result()
	winner := func(i, c int) int {
		best := -1
		group, _ := groups.Row(i)
		for _, j := range group {
			if best < 0 || x.at(int(j), c) > x.at(best, c) {
				best = int(j)
			}
		}
		return best
	}
	t.e.MaxPool(dst.Dense, winners.Dense, t.sparse(groups), x.Dense)
	t.expect("winners", winners, func(i, c int) float64 { return float64(winner(i, c)) })
	want := make([]float64, x.Len())
	t.expect("MaxPool", dst, func(i, c int) float64 {
		j := winner(i, c)
		if j < 0 {
			return 0
		}
		want[j*t.cols+c] += grad.at(i, c)
		return x.at(j, c)
	})
	back := t.normal(t.depth, t.cols)
	t.e.MaxPoolGrad(back.Dense, grad.Dense, winners.Dense, t.sparse(groups.Transpose()))
	t.expect("MaxPoolGrad", back, func(j, c int) float64 { return want[j*t.cols+c] })
}

func losses(t *trial) {
	const scale = 0.25
	targets := t.filled(t.rows, t.cols, func(at int) float64 {
		if at/t.cols%t.cols == at%t.cols {
			return 1
		}
		return 0
	})
	for _, spread := range []float64{1, 200} {
		scores := t.filled(t.rows, t.cols, func(int) float64 { return spread * t.random.NormFloat64() })
		perRow, grad := t.normal(t.rows, 1), t.result()
		logSum := func(i int) float64 {
			top := float64(slices.Max(scores.data[i*t.cols:][:t.cols]))
			return top + math.Log(sum(t.cols, func(k int) float64 { return math.Exp(scores.at(i, k) - top) }))
		}
		t.e.Loss(perRow.Dense, grad.Dense, scores.Dense, targets.Dense, tensor.Softmax, scale)
		t.expect("softmax loss", perRow, func(i, _ int) float64 { return scale * (logSum(i) - scores.at(i, i%t.cols)) })
		t.expect("softmax gradient", grad, func(i, j int) float64 { return scale * (math.Exp(scores.at(i, j)-logSum(i)) - targets.at(i, j)) })
		t.e.Loss(perRow.Dense, grad.Dense, scores.Dense, targets.Dense, tensor.Logistic, scale)
		t.expect("logistic loss", perRow, func(i, _ int) float64 {
			return scale * sum(t.cols, func(k int) float64 {
				z := scores.at(i, k) * (1 - 2*targets.at(i, k))
				return max(z, 0) + math.Log1p(math.Exp(-math.Abs(z)))
			})
		})
		t.expect("logistic gradient", grad, func(i, j int) float64 { return scale * (sigmoid(scores.at(i, j)) - targets.at(i, j)) })
	}
}

func adam(t *trial) {
	weights, mean, grad := t.result(), t.result(), t.result()
	square := t.filled(t.rows, t.cols, func(int) float64 { return t.random.Float64() })
	t.e.Adam(weights.Dense, mean.Dense, square.Dense, grad.Dense, tensor.AdamStep{Rate: 0.5, Decay: 0.1, Beta1: 0.8, Beta2: 0.7, Epsilon: 0.01})
	g := func(i, j int) float64 { return grad.at(i, j) + 0.1*weights.at(i, j) }
	m := func(i, j int) float64 { return 0.8*mean.at(i, j) + 0.2*g(i, j) }
	v := func(i, j int) float64 { return 0.7*square.at(i, j) + 0.3*g(i, j)*g(i, j) }
	t.expect("mean", mean, m)
	t.expect("square", square, v)
	t.expect("weights", weights, func(i, j int) float64 { return weights.at(i, j) - 0.5*m(i, j)/(math.Sqrt(v(i, j))+0.01) })
}
