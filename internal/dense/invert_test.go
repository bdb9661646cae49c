package dense

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAnInverseUndoesItsMatrixOnAnyThreadCount(t *testing.T) {
	for _, order := range []int{1, 96, 211} {
		x, m := randomMatrix(rand.New(rand.NewPCG(1, 2)), 50, order), New(order, order)
		TMul(m, x, x, 1)
		for i := range order {
			m.Row(i)[i] += 10
		}
		invert := func(threads int) Matrix {
			inverse := Matrix{Rows: order, Cols: order, Data: slices.Clone(m.Data)}
			if err := InvertDefinite(t.Context(), inverse, threads); err != nil {
				t.Fatal(err)
			}
			return inverse
		}
		inverse, product := invert(1), New(order, order)
		Mul(product, m, inverse, 1)
		for i, want := range Identity(order).Data {
			if !(math.Abs(float64(product.Data[i]-want)) < 1e-4) {
				t.Fatalf("order %d: entry %d of the product is %v", order, i, product.Data[i])
			}
		}
		if !slices.Equal(inverse.Data, invert(3).Data) {
			t.Errorf("order %d: the threads change the inverse", order)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := InvertDefinite(ended, Identity(5), 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
