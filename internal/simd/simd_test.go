package simd

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// conform runs a check under every set of kernels that this CPU can run.
func conform(t *testing.T, check func(t *testing.T, random *rand.Rand)) {
	for _, set := range supported() {
		t.Run(set.name, func(t *testing.T) { using(set, func() { check(t, rand.New(rand.NewPCG(1, 2))) }) })
	}
}

func using(set kernels, f func()) {
	defer func(chosen kernels) { active = chosen }(active)
	active = set
	f()
}

// operand is a slice at a random alignment between guard values, which are large enough to spoil
// any sum that reads them.
type operand struct {
	whole    []float32
	from, to int
}

func newOperand(random *rand.Rand, n int) operand {
	from := 16 + random.IntN(16)
	o := operand{whole: slices.Repeat([]float32{1e9}, from+n+64), from: from, to: from + n}
	for i := range n {
		o.data()[i] = 2*random.Float32() - 1
	}
	return o
}

func (o operand) data() []float32 { return o.whole[o.from:o.to:o.to] }

func (o operand) clone() operand { return operand{slices.Clone(o.whole), o.from, o.to} }

// mustEqual compares the numbers up to rounding, and the guards exactly.
func (o operand) mustEqual(t *testing.T, want operand) {
	t.Helper()
	for i, x := range o.whole {
		if !near(x, want.whole[i]) {
			t.Fatalf("element %d of %d is %v, want %v", i-o.from, o.to-o.from, x, want.whole[i])
		}
	}
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }

func randomIDs(random *rand.Rand, n, below int) []uint32 {
	ids := make([]uint32, n)
	for i := range ids {
		ids[i] = uint32(random.IntN(below))
	}
	return ids
}

// An emulated run names the set that it is for, so that it cannot pass by testing another.
func TestChosenSet(t *testing.T) {
	want := os.Getenv("GELSUMM_TEST_KERNELS")
	if want == "" {
		t.Skipf("GELSUMM_TEST_KERNELS is not set; this CPU runs %s", active.name)
	}
	if active.name != want {
		t.Fatalf("this CPU runs %s, want %s", active.name, want)
	}
}

func TestVectorKernels(t *testing.T) {
	conform(t, func(t *testing.T, random *rand.Rand) {
		for n := range 200 {
			x, y := newOperand(random, n), newOperand(random, n)
			if got, want := Dot(x.data(), y.data()), dotGo(x.data(), y.data()); !near(got, want) {
				t.Fatalf("Dot of %d is %v, want %v", n, got, want)
			}
			want := y.clone()
			Axpy(0.7, x.data(), y.data())
			axpyGo(0.7, x.data(), want.data())
			y.mustEqual(t, want)
			Scale(-1.5, y.data())
			scaleGo(-1.5, want.data())
			y.mustEqual(t, want)
		}
	})
}

func TestGather(t *testing.T) {
	conform(t, func(t *testing.T, random *rand.Rand) {
		for n := range 400 {
			const rowCount = 5
			stride, count := n+random.IntN(3), random.IntN(9)
			rows, dst := newOperand(random, (rowCount-1)*stride+n), newOperand(random, n)
			ids, weights, want := randomIDs(random, count, rowCount), newOperand(random, count), dst.clone()
			Gather(dst.data(), rows.data(), stride, ids, weights.data())
			gatherGo(want.data(), rows.data(), stride, ids, weights.data())
			dst.mustEqual(t, want)
		}
	})
}

func TestGatherEach(t *testing.T) {
	conform(t, func(t *testing.T, random *rand.Rand) {
		for width := range 300 {
			const height = 5
			offsets := []int{random.IntN(2)}
			for i := range random.IntN(5) {
				offsets = append(offsets, offsets[i]+random.IntN(4))
			}
			count := offsets[len(offsets)-1]
			rows, dst := newOperand(random, height*width), newOperand(random, (len(offsets)-1)*width)
			ids, weights, want := randomIDs(random, count, height), newOperand(random, count), dst.clone()
			GatherEach(dst.data(), rows.data(), width, offsets, ids, weights.data())
			clear(want.data())
			for i, end := range offsets[1:] {
				gatherGo(want.data()[i*width:][:width], rows.data(), width, ids[offsets[i]:end], weights.data()[offsets[i]:end])
			}
			dst.mustEqual(t, want)
		}
		defer func() {
			if recover() == nil {
				t.Error("an id past the rows did not panic")
			}
		}()
		GatherEach(make([]float32, 3), make([]float32, 6), 3, []int{0, 1}, []uint32{2}, []float32{1})
	})
}

func TestMulAdd(t *testing.T) {
	conform(t, func(t *testing.T, random *rand.Rand) {
		view := func(rows, cols int, transposed bool) (View, operand) {
			if transposed {
				rows, cols = cols, rows
			}
			stride := cols + random.IntN(3)
			o := newOperand(random, (rows-1)*stride+cols)
			v := View{Data: o.data(), Rows: rows, Cols: cols, RowStride: stride, ColStride: 1}
			if transposed {
				v = v.T()
			}
			return v, o
		}
		for round := range 60 {
			m, k, n := 1+random.IntN(20), 1+random.IntN(1+round*round/6), 1+random.IntN(140)
			a, _ := view(m, k, round&1 == 1)
			b, _ := view(k, n, round&2 == 2)
			c, got := view(m, n, false)
			want := got.clone()
			for i := range m {
				for j := range n {
					sum := 0.0
					for p := range k {
						sum += float64(a.Data[i*a.RowStride+p*a.ColStride] * b.Data[p*b.RowStride+j*b.ColStride])
					}
					want.data()[i*c.RowStride+j] += float32(sum)
				}
			}
			MulAdd(c, a, b)
			got.mustEqual(t, want)
		}
	})
}

func TestBadArgumentsPanic(t *testing.T) {
	x := make([]float32, 32)
	square := View{Data: x, Rows: 4, Cols: 4, RowStride: 4, ColStride: 1}
	tooWide, backwards := square, square
	tooWide.RowStride, backwards.ColStride = 10, -1
	one := []float32{1}
	for name, call := range map[string]func(){
		"Dot lengths":     func() { Dot(x, x[:31]) },
		"Axpy lengths":    func() { Axpy(1, x, x[:31]) },
		"DotCodes width":  func() { DotCodes(one, make([]int16, 8), make([]int8, 8), one, one) },
		"DotCodes rows":   func() { DotCodes(one, make([]int16, CodeStep), nil, one, one) },
		"Gather weights":  func() { Gather(x[:4], x, 4, []uint32{0, 1}, one) },
		"Gather last row": func() { Gather(x[:5], x, 4, []uint32{7}, one) },
		"Gather huge id":  func() { Gather(x[:4], x, 4, []uint32{math.MaxUint32}, one) },
		"Gather overflow": func() { Gather(x[:4], x, math.MaxInt/2+1, []uint32{4}, one) },
		"Gather stride":   func() { Gather(x[:4], x, -4, []uint32{1}, one) },
		"MulAdd shapes":   func() { MulAdd(square, square, square.Block(0, 0, 3, 4)) },
		"MulAdd extent":   func() { MulAdd(square, tooWide, square) },
		"MulAdd stride":   func() { MulAdd(square, backwards, square) },
		"Step input":      func() { (&Step{Inputs: []uint32{2}, Rates: one}).Apply(x, x, 16) },
		"Step output":     func() { (&Step{Inputs: []uint32{0}, Rates: one, Outputs: [Outputs]uint32{5: 2}}).Apply(x, x, 16) },
		"Step stride":     func() { (&Step{Inputs: []uint32{0}, Rates: one}).Apply(x, x, 8) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if _, ours := recover().(string); !ours {
					t.Error("the call was not refused")
				}
			}()
			call()
		})
	}
}
