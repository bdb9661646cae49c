package embed

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// stripRows is how many rows of the matrix are built, stored and multiplied together.
const stripRows = 64

// minRatio is the least argument of the logarithm that gives an entry. It is above 1 by more than rounding error.
const minRatio = 1 + 1e-5

// pmi is the matrix that DeepWalk implicitly factorizes, with its negative entries dropped:
//
//	log max(1, vol/(bT) Σ_{τ=1..T} (D⁻¹W)^τ D⁻¹)
type pmi struct {
	strips  []dense.Sparse
	order   int
	threads int
}

// Order returns the number of supernodes.
func (m *pmi) Order() int { return m.order }

// Mul sets dst to M·b.
func (m *pmi) Mul(ctx context.Context, dst, b dense.Matrix) error {
	return parallel.For(ctx, m.threads, m.order, stripRows, func(_, lo, hi int) {
		part := dense.Matrix{Rows: hi - lo, Cols: dst.Cols, Data: dst.Data[lo*dst.Cols : hi*dst.Cols]}
		dense.SparseMul(part, m.strips[lo/stripRows], b, 1)
	})
}

// concatenate returns the matrix in one piece, and lets go of the strips.
func (m *pmi) concatenate(area *spill.Area) (dense.Sparse, error) {
	entries := 0
	for _, strip := range m.strips {
		entries += len(strip.Indices)
	}
	all, err := emptySquare(area, m.order, entries)
	if err != nil {
		return all, err
	}
	for _, strip := range m.strips {
		for _, end := range strip.Offsets[1:] {
			all.Offsets = append(all.Offsets, len(all.Indices)+end)
		}
		all.Indices, all.Values = append(all.Indices, strip.Indices...), append(all.Values, strip.Values...)
	}
	m.strips = nil
	return all, nil
}

// emptySquare returns a square matrix with room for these entries. The caller appends its rows.
func emptySquare(area *spill.Area, order, entries int) (dense.Sparse, error) {
	indices, values, err := spill.MakePair[uint32, float32](area, entries)
	return dense.Sparse{Rows: order, Cols: order, Offsets: make([]int, 1, order+1), Indices: indices[:0], Values: values[:0]}, err
}

// stripBuilder appends rows [lo, hi) of the matrix to an empty strip. One goroutine uses it.
type stripBuilder func(strip *dense.Sparse, lo, hi int)

// newPMI builds the matrix from as many builders as there are threads.
func newPMI(ctx context.Context, job Job, newBuilder func() stripBuilder) (*pmi, error) {
	order := job.Summary.Order()
	m := &pmi{strips: make([]dense.Sparse, (order+stripRows-1)/stripRows), order: order, threads: job.Threads}
	builders := make([]stripBuilder, parallel.Threads(job.Threads))
	buffers := make([]dense.Sparse, len(builders))
	var done atomic.Int64
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	err := parallel.For(ctx, job.Threads, order, stripRows, func(worker, lo, hi int) {
		if builders[worker] == nil {
			builders[worker] = newBuilder()
		}
		buffer := dense.Sparse{Offsets: make([]int, 1, stripRows+1), Indices: buffers[worker].Indices[:0], Values: buffers[worker].Values[:0]}
		builders[worker](&buffer, lo, hi)
		buffers[worker] = buffer
		indices, indicesErr := spill.Clone(job.Area, buffer.Indices)
		values, valuesErr := spill.Clone(job.Area, buffer.Values)
		if err := cmp.Or(indicesErr, valuesErr); err != nil {
			fail(err)
			return
		}
		m.strips[lo/stripRows] = dense.Sparse{Rows: hi - lo, Cols: order, Offsets: buffer.Offsets, Indices: indices, Values: values}
		job.Progress.Report("walk", int(done.Add(int64(hi-lo))), order)
	})
	if cause := context.Cause(ctx); errors.Is(cause, spill.ErrFailed) {
		return nil, cause
	}
	return m, err
}

// columnScales returns the diagonal of vol/(b·visits) D⁻¹, with 0 for a supernode without edges.
func columnScales(job Job, visits int) []float64 {
	scales, volume := job.Summary.Degrees(), 0.0
	for _, degree := range scales {
		volume += degree
	}
	for p, degree := range scales {
		if degree > 0 {
			scales[p] = volume / degree / float64(job.Settings.Negatives*visits)
		}
	}
	return scales
}

// transitions returns D⁻¹W. It shares the summary's structure.
func transitions(area *spill.Area, summary *csr.Graph) (dense.Sparse, error) {
	values, err := spill.Make[float32](area, len(summary.Targets))
	if err != nil {
		return dense.Sparse{}, err
	}
	step := dense.Sparse{Rows: summary.Order(), Cols: summary.Order(), Offsets: summary.Offsets, Indices: summary.Targets, Values: values}
	for p := range summary.Order() {
		_, weights := summary.Neighbors(uint32(p))
		_, chances := step.Row(p)
		degree := summary.Degree(uint32(p))
		for i := range chances {
			chances[i] = float32(csr.Weight(weights, i) / degree)
		}
	}
	return step, nil
}

// exactPMI computes every entry, in time T × supernodes × superedges. A strip's columns come from
// T sparse products, and by symmetry they are its rows.
func exactPMI(ctx context.Context, job Job) (*pmi, error) {
	order, scales := job.Summary.Order(), columnScales(job, job.Settings.Window)
	step, err := transitions(job.Area, job.Summary)
	if err != nil {
		return nil, err
	}
	degrees := job.Summary.Degrees()
	return newPMI(ctx, job, func() stripBuilder {
		sum, next := dense.New(order, stripRows), dense.New(order, stripRows)
		return func(strip *dense.Sparse, lo, hi int) {
			clear(sum.Data)
			for q := lo; q < hi; q++ {
				targets, weights := job.Summary.Neighbors(uint32(q))
				for i, p := range targets {
					sum.Row(int(p))[q-lo] = float32(csr.Weight(weights, i) / degrees[p])
				}
			}
			for range job.Settings.Window - 1 { // Horner's rule: S ← D⁻¹W (S + I)
				for q := lo; q < hi; q++ {
					sum.Row(q)[q-lo]++
				}
				dense.SparseMul(next, step, sum, 1)
				sum, next = next, sum
			}
			transpose(next.Data, sum)
			for q := lo; q < hi; q++ {
				appendRow(strip, next.Data[(q-lo)*order:][:order], scales[q])
			}
		}
	})
}

// transpose writes mᵀ to dst, a cache line of each column at a time.
func transpose(dst []float32, m dense.Matrix) {
	const tile = 16
	for lo := 0; lo < m.Rows; lo += tile {
		rows := m.Data[lo*m.Cols:]
		for j := range m.Cols {
			column := dst[j*m.Rows:][lo:min(lo+tile, m.Rows)]
			for i := range column {
				column[i] = rows[i*m.Cols+j]
			}
		}
	}
}

// appendRow appends the positive entries of log(scale · row) to the strip, as its next row.
func appendRow(strip *dense.Sparse, row []float32, scale float64) {
	first := len(strip.Indices)
	kept := slices.Grow(strip.Indices, len(row))[:first+len(row)]
	end, least := first, float32(minRatio/scale)
	for p, x := range row { // written so that it compiles without a branch
		kept[end] = uint32(p)
		if x > least {
			end++
		}
	}
	strip.Indices = kept[:end]
	for _, p := range kept[first:end] {
		strip.Values = append(strip.Values, quickLog(scale*float64(row[p])))
	}
	strip.Offsets = append(strip.Offsets, end)
}

// firstStepPMI computes a walk's first step exactly and takes the later ones at their limit, where
// each adds 1 to the sum. It has an entry only where the summary has one, and at T = 1 it is exact.
func firstStepPMI(ctx context.Context, job Job) (*pmi, error) {
	window, scales := job.Settings.Window, columnScales(job, job.Settings.Window)
	later := float64(window-1) / float64(window*job.Settings.Negatives)
	build := func(strip *dense.Sparse, lo, hi int) {
		for p := uint32(lo); p < uint32(hi); p++ {
			targets, weights := job.Summary.Neighbors(p)
			degree := job.Summary.Degree(p)
			for i, q := range targets {
				appendLog(strip, q, scales[q]*(csr.Weight(weights, i)/degree)+later)
			}
			strip.Offsets = append(strip.Offsets, len(strip.Indices))
		}
	}
	return newPMI(ctx, job, func() stripBuilder { return build })
}

// appendLog appends an entry to the strip's last row, if it is positive.
func appendLog(strip *dense.Sparse, column uint32, ratio float64) {
	if ratio > minRatio {
		strip.Indices, strip.Values = append(strip.Indices, column), append(strip.Values, quickLog(ratio))
	}
}

// sampledPMI estimates each row from the steps of random walks that start at its supernode.
// Every walk has a random stream of its own, so a change to the summary leaves most walks as they were.
func sampledPMI(ctx context.Context, job Job) (*pmi, error) {
	window, samples := job.Settings.Window, samplesOf(job.Settings, job.Summary.Order(), len(job.Summary.Targets))
	walks := (samples + window - 1) / window
	scales := columnScales(job, walks*window)
	walker, err := sample.NewWalker(job.Area, job.Summary)
	if err != nil {
		return nil, err
	}
	return newPMI(ctx, job, func() stripBuilder {
		visits := make([]uint32, job.Summary.Order())
		var reached []uint32
		return func(strip *dense.Sparse, lo, hi int) {
			for p := uint32(lo); p < uint32(hi); p++ {
				reached = visit(walker, job.Settings.Seed, p, walks, window, visits, reached[:0])
				for _, q := range reached {
					appendLog(strip, q, scales[q]*float64(visits[q]))
					visits[q] = 0
				}
				strip.Offsets = append(strip.Offsets, len(strip.Indices))
			}
		}
	})
}

// samplesOf returns how many steps to take from each supernode. The default is 100 per superedge, within a bound on
// memory.
func samplesOf(s Settings, order, entries int) int {
	if s.Samples > 0 {
		return s.Samples
	}
	return max(min(100*entries, 64<<20)/max(order, 1), 200)
}

// visit counts where walks from p go, and appends to reached each supernode on its first visit.
// Walks advance side by side so that their cache misses overlap.
func visit(walker *sample.Walker, seed uint64, p uint32, walks, window int, visits, reached []uint32) []uint32 {
	const together = 32
	var randoms [together]sample.Random
	var places [together]uint32
	for first := 0; first < walks; first += together {
		at := places[:min(together, walks-first)]
		for i := range at {
			randoms[i], at[i] = sample.New(seed, uint64(first+i+1)<<32|uint64(p)), p
		}
		for range window {
			for i := range at {
				at[i] = walker.Step(&randoms[i], at[i])
			}
			for _, q := range at {
				visits[q]++
				if visits[q] == 1 {
					reached = append(reached, q)
				}
			}
		}
	}
	return reached
}

// quickLog returns ln x within 1e-5 for a positive normal x, several times as fast as math.Log.
func quickLog(x float64) float32 {
	const lowBits = 52 - 8
	bits := math.Float64bits(x)
	knot := &logKnots[bits>>lowBits&255]
	return float32(int(bits>>52)-1023)*math.Ln2 + knot[0] + knot[1]*float32(int64(bits&(1<<lowBits-1)))
}

// logKnots holds, for each 256th of [1, 2), the logarithm at its start and the rise per unit in the last place.
var logKnots = func() (knots [256][2]float32) {
	for i := range knots {
		lo, hi := math.Log1p(float64(i)/256), math.Log1p(float64(i+1)/256)
		knots[i] = [2]float32{float32(lo), float32((hi - lo) / (1 << 44))}
	}
	return knots
}()
