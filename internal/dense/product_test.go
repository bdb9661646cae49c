package dense

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func randomMatrix(random *rand.Rand, rows, cols int) Matrix {
	m := New(rows, cols)
	for i := range m.Data {
		m.Data[i] = 2*random.Float32() - 1
	}
	return m
}

// randomSparse returns one matrix in both forms.
func randomSparse(random *rand.Rand, rows, cols int) (Sparse, Matrix) {
	s, m := Sparse{Rows: rows, Cols: cols, Offsets: []int{0}}, New(rows, cols)
	for i := range rows {
		for j := range cols {
			if i%7 != 3 && random.IntN(5) == 0 {
				m.Row(i)[j] = random.Float32()
				s.Indices, s.Values = append(s.Indices, uint32(j)), append(s.Values, m.Row(i)[j])
			}
		}
		s.Offsets = append(s.Offsets, len(s.Indices))
	}
	return s, m
}

func asGonum(m Matrix) *mat.Dense {
	wide := make([]float64, len(m.Data))
	for i, x := range m.Data {
		wide[i] = float64(x)
	}
	return mat.NewDense(m.Rows, m.Cols, wide)
}

func TestProductsEqualGonumOnAnyThreadCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, shape := range [][3]int{{1, 1, 1}, {7, 5, 3}, {250, 33, 17}, {5, 9, 530}, {13, 3100, 19}, {243, 1030, 2}} {
		m, k, n := shape[0], shape[1], shape[2]
		a, at := randomMatrix(random, m, k), randomMatrix(random, k, m)
		b, bt := randomMatrix(random, k, n), randomMatrix(random, n, k)
		s, sFull := randomSparse(random, m, k)
		st, stFull := randomSparse(random, k, m)
		for name, c := range map[string]struct {
			run         func(dst Matrix, threads int)
			left, right mat.Matrix
		}{
			"Mul":       {func(dst Matrix, threads int) { Mul(dst, a, b, threads) }, asGonum(a), asGonum(b)},
			"MulT":      {func(dst Matrix, threads int) { MulT(dst, a, bt, threads) }, asGonum(a), asGonum(bt).T()},
			"TMul":      {func(dst Matrix, threads int) { TMul(dst, at, b, threads) }, asGonum(at).T(), asGonum(b)},
			"SparseMul": {func(dst Matrix, threads int) { SparseMul(dst, s, b, threads) }, asGonum(sFull), asGonum(b)},
			"Transpose": {func(dst Matrix, threads int) { SparseMul(dst, st.Transpose(), b, threads) }, asGonum(stFull).T(), asGonum(b)},
		} {
			t.Run(fmt.Sprint(name, shape), func(t *testing.T) {
				var want mat.Dense
				want.Mul(c.left, c.right)
				alone, shared := randomMatrix(random, m, n), randomMatrix(random, m, n)
				c.run(alone, 1)
				c.run(shared, 5)
				if !mat.EqualApprox(asGonum(alone), &want, 1e-4) {
					t.Error("differs from gonum")
				}
				if !slices.Equal(alone.Data, shared.Data) {
					t.Error("differs between 1 and 5 threads")
				}
			})
		}
	}
}

func TestEmptyProducts(t *testing.T) {
	Mul(New(0, 3), New(0, 2), New(2, 3), 0)
	dst := Matrix{Rows: 1, Cols: 2, Data: []float32{1, 2}}
	TMul(dst, New(0, 1), New(0, 2), 0)
	if !slices.Equal(dst.Data, []float32{0, 0}) {
		t.Errorf("a sum of no terms is %v", dst.Data)
	}
}

func TestWrongShapesPanic(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	Mul(New(2, 2), New(2, 3), New(2, 2), 1)
}
