package simd

import (
	"math/rand/v2"
	"testing"
	"time"
)

// peakRate returns the best rate of bare multiply-adds in a few short trials, in flops a second.
func peakRate(set kernels) float64 {
	best := 0.0
	for range 20 {
		start := time.Now()
		flops := set.peak(500_000)
		best = max(best, float64(flops)/time.Since(start).Seconds())
	}
	return best
}

// BenchmarkKernels gives each kernel's rate on one core, on data that fits its caches, and that
// rate as a share of the core's peak under the widest set.
func BenchmarkKernels(b *testing.B) {
	const dim, rows, terms, inputs = 128, 240, 32, 10
	random := rand.New(rand.NewPCG(1, 2))
	matrix := func(rows int) View {
		return View{Data: append([]float32(nil), newOperand(random, rows*dim).data()...), Rows: rows, Cols: dim, RowStride: dim, ColStride: 1}
	}
	left, right, result := matrix(rows), matrix(dim), matrix(rows)
	x, y := left.Data[:dim], result.Data[:dim]
	ids, step := randomIDs(random, terms, rows), randomStep(random, inputs, rows)
	pointer, codes := make([]int16, dim), make([]int8, rows*dim)
	for _, set := range supported() {
		for _, kernel := range []struct {
			name  string
			flops int
			run   func()
		}{
			{"Dot", 2 * dim, func() { Dot(x, y) }},
			{"Axpy", 2 * dim, func() { Axpy(1e-9, x, y) }},
			{"Gather", 2 * terms * dim, func() { Gather(y, left.Data, dim, ids, x[:terms]) }},
			{"DotCodes", 2 * rows * dim, func() { DotCodes(result.Data[:rows], pointer, codes, left.Data[:rows], left.Data[:rows]) }},
			{"MulAdd", 2 * rows * dim * dim, func() { MulAdd(result, left, right) }},
			{"Step", 6 * inputs * Outputs * dim, func() { step.Apply(left.Data, result.Data, dim) }},
		} {
			b.Run(set.name+"/"+kernel.name, func(b *testing.B) {
				result.Data = matrix(rows).Data
				using(set, func() {
					for b.Loop() {
						kernel.run()
					}
				})
				rate := float64(kernel.flops) * float64(b.N) / b.Elapsed().Seconds()
				b.ReportMetric(rate/1e9, "GFLOP/s")
				if active.peak != nil {
					b.ReportMetric(100*rate/peakRate(active), "%peak")
				}
			})
		}
	}
}
