package embed

import (
	"context"
	"math"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/svd"
)

const (
	maxExactOrder = 8192    // bounds the exact matrix's memory
	maxExactWork  = 4 << 30 // bounds its time: supernodes × entries of the summary
)

// trainNetMF factorizes the matrix that DeepWalk implies (Qiu et al., 2018); see pmi.
func trainNetMF(ctx context.Context, job Job) (Trained, error) {
	step := transitions(job.Summary)
	rows, values, err := factorize(ctx, job, step)
	if err != nil {
		return Trained{}, err
	}
	gains := make([]float32, len(values))
	for j, value := range values {
		if value > 1e-4*values[0] {
			gains[j] = float32(1 / math.Sqrt(value))
		}
	}
	for p := range rows.Rows {
		if job.Summary.Len(uint32(p)) == 0 {
			continue
		}
		row := rows.Row(p)
		for j := range row {
			row[j] *= gains[j]
		}
		if simd.Dot(row, row) < 1e-30 {
			random := sample.New(job.Settings.Seed, uint64(p))
			for j := range row {
				row[j] = random.Float32()
			}
		}
	}
	return Trained{Rows: rows}, nil
}

// factorize returns UΣ and Σ for the job's matrix.
func factorize(ctx context.Context, job Job, step dense.Sparse) (dense.Matrix, []float64, error) {
	var m *pmi
	var err error
	if samples := samplesFor(job); samples == 0 {
		m, err = exactPMI(ctx, job, step)
	} else {
		m, err = sampledPMI(ctx, job, samples)
	}
	if err != nil {
		return dense.Matrix{}, nil, err
	}
	return svd.Leading(ctx, m, svd.Options{Rank: job.Settings.Dim, Extra: 16, Passes: 3, Seed: job.Settings.Seed, Threads: job.Threads})
}

// samplesFor returns the steps of walks that estimate a row, or 0 to compute it exactly.
func samplesFor(job Job) int {
	order, entries := job.Summary.Order(), len(job.Summary.Targets)
	switch {
	case job.Settings.Samples > 0:
		return job.Settings.Samples
	case order <= maxExactOrder && order*entries <= maxExactWork:
		return 0
	}
	return min(max((32<<20)/order, 200), 2000)
}
