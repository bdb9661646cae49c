package embed

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/svd"
)

const (
	maxExactOrder = 8192    // bounds the exact matrix's memory
	maxExactWork  = 3 << 29 // bounds its time: supernodes × entries of the summary
	denseRow      = 16      // entries a supernode, from which walks spread too fast to be sampled well
)

// trainNetMF factorizes the matrix that DeepWalk implies (Qiu et al., 2018) and polishes the factor.
func trainNetMF(ctx context.Context, job Job) (Trained, error) {
	dim := job.Settings.Dim
	job.Settings.Dim = min(dim, job.Summary.Order()) // the matrix has no greater rank
	rows, err := factorize(ctx, job)
	if err != nil {
		return Trained{}, err
	}
	if rows, err = polish(ctx, job, rows); err != nil || rows.Cols == dim {
		return Trained{Rows: rows}, err
	}
	padded := dense.New(rows.Rows, dim)
	for p := range rows.Rows {
		copy(padded.Row(p), rows.Row(p))
	}
	return Trained{Rows: padded}, nil
}

// factorize returns UΣ of the job's pmi matrix, in the best form that the summary's size allows.
func factorize(ctx context.Context, job Job) (dense.Matrix, error) {
	order, entries := job.Summary.Order(), len(job.Summary.Targets)
	small := order <= maxExactOrder && order*entries <= maxExactWork
	build, passes := sampledPMI, 3
	switch {
	case job.Settings.Samples > 0:
	case job.Settings.Window == 1 || !small && entries >= denseRow*order:
		build, passes = firstStepPMI, 5 // its singular values fall more slowly
	case small:
		build = exactPMI
	}
	m, err := build(ctx, job)
	if err != nil {
		return dense.Matrix{}, err
	}
	options := svd.Options{
		Rank: job.Settings.Dim, Extra: 16, Passes: passes,
		Seed: job.Settings.Seed, Threads: job.Threads, Progress: job.Progress,
	}
	if job.Engine != nil {
		return svd.LeadingOn(job.Engine, m.joined(), options)
	}
	return svd.Leading(ctx, m, options)
}
