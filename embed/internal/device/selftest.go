package device

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/embed/internal/skipgram"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

const (
	// testOrder is the side of the self-test's matrices. It is odd and more than a warp, so that threads
	// must work together and some fall past the end. Skip-gram on so few rows has no races.
	testOrder = 37
	// testTolerance allows for another order of sums, and for the CPU's approximate sigmoid.
	testTolerance = 1e-3
)

// A result is what one operation of the self-test gave.
type result struct {
	operation string
	numbers   []float32
}

// SelfTest runs every operation on a tiny input, and returns an error if the device fails or its result
// is not the CPU's.
func SelfTest(s Session) error {
	want, _ := testResults(tensor.NewCPU(1), skipgram.Reference{}) // the CPU never fails
	got, err := testResults(s, s)
	if err != nil {
		return err
	}
	for i, r := range got {
		for j, x := range r.numbers {
			y := want[i].numbers[j]
			if near := math.Abs(float64(x-y)) <= testTolerance*max(1, math.Abs(float64(y))); !near { // NaN is not near
				return fmt.Errorf("%s failed its test: %s gave %v where the CPU gives %v", s, r.operation, x, y)
			}
		}
	}
	return nil
}

func testResults(e tensor.Engine, d skipgram.Device) ([]result, error) {
	edges := csr.Edges{Threads: 1}
	for u := range uint32(testOrder) {
		edges.Add(u, (u+1)%testOrder, 1)
		edges.Add(u, (u+5)%testOrder, float64(2+u%3))
	}
	g := edges.Graph(testOrder, false)
	results := tensorResults(e, g)
	learned, err := skipGramResults(d, g)
	return append(results, learned...), cmp.Or(e.Err(), err)
}

// randomRows returns numbers from least to least + 1.
func randomRows(stream uint64, cols int, least float32) dense.Matrix {
	m, random := dense.New(testOrder, cols), sample.New(1, stream)
	for i := range m.Data {
		m.Data[i] = least + random.Float32()
	}
	return m
}

func tensorResults(e tensor.Engine, g *csr.Graph) (results []result) {
	const n = testOrder
	x, y, positive, out, other, row := e.New(n, n), e.New(n, n), e.New(n, n), e.New(n, n), e.New(n, n), e.New(1, n)
	e.Upload(x, randomRows(0, n, -0.5).Data)
	e.Upload(y, randomRows(1, n, -0.5).Data)
	e.Upload(positive, randomRows(2, n, 0).Data)
	newSparse := func() tensor.Sparse {
		return e.NewSparse(dense.Sparse{Rows: n, Cols: n, Offsets: g.Offsets, Indices: g.Targets, Values: randomRows(3, len(g.Targets)/n, 0).Data})
	}
	links, dropped, dropout := newSparse(), newSparse(), tensor.Dropout{Rate: 0.25, Seed: 1}
	for _, step := range []struct {
		operation string
		run       func()
		result    tensor.Dense
	}{
		{"the product A·B", func() { e.Mul(out, x, y, tensor.AB) }, out},
		{"the product A·Bᵀ", func() { e.Mul(out, x, y, tensor.ABt) }, out},
		{"the product Aᵀ·B", func() { e.Mul(out, x, y, tensor.AtB) }, out},
		{"a sparse product", func() { e.SparseMul(out, links, x) }, out},
		{"a sparse dropout", func() { e.DropEntries(dropped, links, dropout, false); e.SparseMul(out, dropped, x) }, out},
		{"a sum of rows", func() { e.SumRows(row, x) }, row},
		{"a sum", func() { e.Combine(out, 2, x, -3, y) }, out},
		{"an element-wise product", func() { e.Hadamard(out, x, y) }, out},
		{"an activation", func() { e.Activate(other, x, row, tensor.Tanh, dropout) }, other},
		{"an activation's gradient", func() { e.ActivateGrad(out, y, other, tensor.Tanh, dropout) }, out},
		{"a normalization", func() { e.Normalize(out, x) }, out},
		{"a normalization's gradient", func() { e.NormalizeGrad(out, y, x) }, out},
		{"a pooling", func() { e.MaxPool(out, other, links, x) }, out},
		{"a pooling's gradient", func() { e.MaxPoolGrad(out, y, other, links) }, out},
		{"the logistic loss", func() { e.Loss(column(row), out, x, positive, tensor.Logistic, 1) }, out},
		{"the softmax loss", func() {
			e.Upload(other, slices.Repeat([]float32{1.0 / n}, n*n))
			e.Loss(column(row), out, x, other, tensor.Softmax, 1)
		}, row},
		{"a step of Adam", func() { e.Adam(x, out, positive, y, tensor.AdamStep{Rate: 1, Beta1: 0.5, Beta2: 0.5, Epsilon: 0.1}) }, x},
	} {
		step.run()
		numbers := make([]float32, step.result.Len())
		e.Download(numbers, step.result)
		results = append(results, result{step.operation, numbers})
	}
	for _, memory := range []any{x.Memory, y.Memory, positive.Memory, out.Memory, other.Memory, row.Memory, links.Memory, dropped.Memory} {
		e.Free(memory)
	}
	return results
}

func column(row tensor.Dense) tensor.Dense {
	return tensor.Dense{Rows: row.Cols, Cols: 1, Memory: row.Memory}
}

func skipGramResults(d skipgram.Device, g *csr.Graph) (results []result, err error) {
	const stride = 16                     // the least that a row is padded to
	walker, _ := sample.NewWalker(nil, g) // the heap does not fail
	for window, name := range []string{"edge samples", "walks"} {
		byDegree := sample.NewAlias(g.Degrees())
		l := skipgram.Job{
			Corpus: skipgram.Corpus{Walker: walker, Ends: byDegree, Size: 4, Paths: 3, Distinct: 3, Seed: 1},
			Window: window, In: randomRows(4, stride, -0.5), Out: randomRows(5, stride, -0.5), Noise: byDegree, Negatives: 2,
			Rate: 0.05, LastRate: 0.02, StepStreams: 1 << 60, Report: func(int) {},
		}
		if window > 0 {
			l.Starts = []uint32{0, testOrder / 2, testOrder - 1}
		}
		visits, err := d.Visits(l.Corpus)
		if err := cmp.Or(err, d.Learn(l)); err != nil {
			return nil, err
		}
		counts := make([]float32, len(visits))
		for u, count := range visits {
			counts[u] = float32(count)
		}
		results = append(results, result{"a count of " + name, counts}, result{"skip-gram on " + name, slices.Concat(l.In.Data, l.Out.Data)})
	}
	return results, nil
}
