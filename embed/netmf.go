package embed

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/svd"
)

const (
	maxExactOrder = 8192    // bounds the exact matrix's memory
	maxExactWork  = 3 << 29 // bounds its time: supernodes × entries of the summary
	denseRow      = 16      // entries per supernode, from which walks spread too fast to be sampled well
	extraRank     = 16      // further directions that the SVD carries along
)

// trainNetMF factorizes the matrix that DeepWalk implies (Qiu et al., 2018) and postprocesses the factor.
func trainNetMF(ctx context.Context, job Job) (Trained, error) {
	dim := job.Settings.Dim
	job.Progress = job.Progress.Within(job.Settings.Model)
	job.Settings.Dim = min(dim, job.Summary.Order()) // the matrix has no greater rank
	form := formOf(job.Settings, job.Summary.Order(), len(job.Summary.Targets))
	if form == firstStep && job.isCoarse() {
		thinned, err := dropWeakEdges(job.Area, job.Summary)
		if err != nil {
			return Trained{}, err
		}
		job.Summary = thinned
	}
	rows, err := factorize(ctx, job, form)
	if err != nil {
		return Trained{}, err
	}
	rows, err = postprocess(ctx, job, rows)
	if err != nil || rows.Cols == dim {
		return Trained{Rows: rows}, err
	}
	return Trained{Rows: padColumns(rows, dim)}, nil
}

// A form is a way to build the pmi matrix.
type form int

const (
	exact form = iota
	firstStep
	sampled
)

// formOf returns the best form that a summary's size allows.
func formOf(s Settings, order, entries int) form {
	small := order <= maxExactOrder && order*entries <= maxExactWork
	switch {
	case s.Samples > 0:
		return sampled
	case s.Window == 1 || !small && entries >= denseRow*order:
		return firstStep
	case small:
		return exact
	}
	return sampled
}

// factorize returns UΣ of the job's pmi matrix.
func factorize(ctx context.Context, job Job, f form) (dense.Matrix, error) {
	build, passes := sampledPMI, 3
	switch f {
	case firstStep:
		build = firstStepPMI
		if !job.isCoarse() {
			passes = 5 // its singular values fall more slowly
		}
	case exact:
		build = exactPMI
	}
	m, err := build(ctx, job)
	if err != nil {
		return dense.Matrix{}, err
	}
	options := svd.Options{
		Rank: job.Settings.Dim, Extra: extraRank, Passes: passes,
		Seed: job.Settings.Seed, Threads: job.Threads, Progress: job.Progress,
	}
	if job.Engine != nil {
		joined, err := m.concatenate(job.Area)
		if err != nil {
			return dense.Matrix{}, err
		}
		return svd.LeadingOn(job.Engine, joined, options)
	}
	return svd.Leading(ctx, m, options)
}
