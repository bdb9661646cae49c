package svd

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// diagonal is a matrix whose singular values are plain to see.
type diagonal []float32

func (d diagonal) Order() int { return len(d) }

func (d diagonal) Mul(ctx context.Context, dst, b dense.Matrix) error {
	copy(dst.Data, b.Data)
	for i, x := range d {
		simd.Scale(x, dst.Row(i))
	}
	return ctx.Err()
}

func TestLeadingOfLowRank(t *testing.T) {
	for _, order := range []int{4, 9, 200} {
		m := make(diagonal, order)
		m[3], m[0], m[2] = 50, -7, 2
		got, err := Leading(t.Context(), m, Options{Rank: 6, Extra: 3, Passes: 3})
		if err != nil {
			t.Fatal(err)
		}
		want := dense.New(order, 6)
		want.Row(3)[0], want.Row(0)[1], want.Row(2)[2] = 50, 7, 2
		for i, x := range got.Data {
			if !(math.Abs(math.Abs(float64(x))-float64(want.Data[i])) < 0.01) {
				t.Fatalf("order %d: element %d is %v, want ±%v", order, i, x, want.Data[i])
			}
		}
	}
}

func TestLeadingRefusesNaN(t *testing.T) {
	m := make(diagonal, 20)
	m[1] = float32(math.NaN())
	if _, err := Leading(t.Context(), m, Options{Rank: 2, Passes: 1}); err == nil {
		t.Error("no error")
	}
}

func TestLeadingOnTheCPUEngineIsLeading(t *testing.T) {
	for _, order := range []int{4, 9, 200} {
		m, sparse := make(diagonal, order), dense.Sparse{Rows: order, Cols: order, Offsets: []int{0}}
		for i := range m {
			m[i] = 1 / float32(i+1)
			sparse.Offsets, sparse.Indices = append(sparse.Offsets, i+1), append(sparse.Indices, uint32(i))
		}
		sparse.Values = m
		o := Options{Rank: 6, Extra: 3, Passes: 3}
		want, _ := Leading(t.Context(), m, o)
		if got, err := LeadingOn(tensor.NewCPU(1), sparse, o); err != nil || len(got.Data) != 6*order || !slices.Equal(got.Data, want.Data) {
			t.Errorf("order %d: the results differ; error %v", order, err)
		}
	}
}
