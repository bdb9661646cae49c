// Package skipgram trains DeepWalk and LINE by skip-gram with negative sampling (Mikolov et al., 2013).
//
// The nodes that predict one target share its negatives (Ji et al., 2016), which turns the work into
// small matrix products. Threads update the rows without locks, as [simd.Step.Apply] describes, so
// a seed repeats exactly only on one thread.
package skipgram

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// Options are the settings that both models have.
type Options struct {
	Dim       int
	Negatives int     // negative samples per pair
	Rate      float64 // the first learning rate, which falls linearly
	Seed      uint64
	Threads   int // 0 uses every core
	Progress  progress.Func
	Device    Device      // nil trains on the CPU
	Area      *spill.Area // for the arrays that grow with the edges; nil is the heap
}

const (
	lastRateShare = 1e-4 // the rate falls no lower than this share of the first
	noisePower    = 0.75
	blockSteps    = 2048 // steps between reports and checks for cancellation
)

// The bounds of a step, on any device.
const (
	MaxSharing    = 20  // pairs that share negatives; more would add up to too long a step
	MaxRepeatRate = 0.2 // the most that a node's repeats add up to in a step; past it rows can grow without bound
)

// A seed has a separate range of streams for each use.
const (
	streamRows = iota << 60
	streamStarts
	streamPilot
	streamWalks
	streamSteps
)

// model is the rows being trained.
type model struct {
	Options
	in, out dense.Matrix // padded with columns that stay zero
	nodes   []uint32     // those that have a row
	noise   sample.Alias
}

// newModel draws the input rows of the nodes that occur at all from [-spread, spread). With tied
// they are the output rows too; otherwise those start at zero.
func newModel(o Options, frequencies []float64, spread float32, tied bool) *model {
	stride := (o.Dim + simd.RowAlign - 1) / simd.RowAlign * simd.RowAlign
	m := &model{Options: o, in: dense.New(len(frequencies), stride)}
	m.out = m.in
	if !tied {
		m.out = dense.New(len(frequencies), stride)
	}
	random := sample.New(o.Seed, streamRows)
	noise := make([]float64, len(frequencies))
	for u, frequency := range frequencies {
		if frequency > 0 {
			m.nodes, noise[u] = append(m.nodes, uint32(u)), math.Pow(frequency, noisePower)
			for j := range o.Dim {
				m.in.Row(u)[j] = spread * (2*random.Float32() - 1)
			}
		}
	}
	m.noise = sample.NewAlias(noise)
	return m
}

// train calls learn for each of n items, which take about stepsEach steps.
func (m *model) train(ctx context.Context, stage string, n, stepsEach int, learn func(l *trainer, item int)) error {
	var done atomic.Int64
	m.Progress.Report(stage, 0, n)
	return parallel.For(ctx, m.Threads, n, max(1, blockSteps/stepsEach), func(_, lo, hi int) {
		l := &trainer{model: m, random: sample.New(m.Seed, streamSteps|uint64(lo))}
		for range l.upcoming {
			l.negative()
		}
		for item := lo; item < hi; item++ {
			l.rate = float32(m.Rate * max(1-float64(item)/float64(n), lastRateShare))
			learn(l, item)
		}
		m.Progress.Report(stage, int(done.Add(int64(hi-lo))), n)
	})
}

// finish returns the input rows without their padding, and less their mean. Negative sampling pushes
// all rows one way, and on a dense graph that push is as long as what tells them apart.
func (m *model) finish() dense.Matrix {
	rows := dense.Matrix{Rows: m.in.Rows, Cols: m.Dim, Data: m.in.Data[:m.in.Rows*m.Dim]}
	sum := make([]float64, m.Dim)
	for u := range rows.Rows {
		copy(rows.Row(u), m.in.Row(u))
		for j, x := range rows.Row(u) {
			sum[j] += float64(x)
		}
	}
	if len(m.nodes) > 1 { // a lone row is its own mean
		for _, u := range m.nodes {
			for j, x := range sum {
				rows.Row(int(u))[j] -= float32(x / float64(len(m.nodes)))
			}
		}
	}
	return rows
}

// trainer takes one thread's steps.
type trainer struct {
	*model
	random  sample.Random
	rate    float32
	step    simd.Step
	inputs  [MaxSharing]uint32
	rates   [MaxSharing]float32
	places  [256]uint8 // where in inputs a node with this low byte was last put
	scratch []uint32

	upcoming [8]uint32 // negatives that are drawn but not yet used, in a ring
	drawn    uint
}

// negative returns a node drawn some calls ago, and starts fetching the row of one for later. The
// row is likely in another core's cache, or in none.
func (l *trainer) negative() uint32 {
	slot := &l.upcoming[l.drawn%uint(len(l.upcoming))]
	ready := *slot
	*slot, l.drawn = l.noise.Draw(&l.random), l.drawn+1
	simd.Prefetch(l.out.Row(int(*slot)))
	return ready
}

// predict trains each of sources to tell target from noise. A negative that is the target is left out.
func (l *trainer) predict(sources []uint32, target uint32) {
	for part := range slices.Chunk(sources, MaxSharing) {
		l.setInputs(part)
		s := &l.step
		s.Outputs[0], s.Labels[0], s.Weights[0] = target, 1, 1
		for left, j := l.Negatives, 1; left > 0; j = 0 {
			for ; j < simd.Outputs; j, left = j+1, left-1 {
				s.Outputs[j], s.Labels[j], s.Weights[j] = target, 0, 0
				if left > 0 {
					s.Outputs[j] = l.negative()
				}
				if s.Outputs[j] != target {
					s.Weights[j] = 1
				}
			}
			s.Apply(l.in.Data, l.out.Data, l.in.Cols)
		}
	}
}

// setInputs lists a repeated node once, at a multiple of the rate: walks often turn back. A repeat
// that is missed costs only time.
func (l *trainer) setInputs(sources []uint32) {
	n := uint8(0)
	for _, u := range sources {
		place := &l.places[uint8(u)]
		if *place < n && l.inputs[*place] == u {
			l.rates[*place] = min(l.rates[*place]+l.rate, max(l.rate, MaxRepeatRate))
			continue
		}
		*place, l.inputs[n], l.rates[n] = n, u, l.rate
		n++
	}
	l.step.Inputs, l.step.Rates = l.inputs[:n], l.rates[:n]
}

// withoutLoops returns g less its diagonal, and a walker on that. A step that goes nowhere teaches nothing
// about the neighbours. A row that has only a loop keeps it.
func withoutLoops(area *spill.Area, g *csr.Graph) (*csr.Graph, *sample.Walker, error) {
	targets, weights, err := spill.MakePair[uint32, float64](area, len(g.Targets))
	if err != nil {
		return nil, nil, err
	}
	kept := &csr.Graph{Offsets: make([]int, 1, len(g.Offsets)), Targets: targets[:0], Weights: weights[:0]}
	for u := range uint32(g.Order()) {
		targets, weights := g.Neighbors(u)
		for i, v := range targets {
			if v != u || len(targets) == 1 {
				kept.Targets, kept.Weights = append(kept.Targets, v), append(kept.Weights, csr.Weight(weights, i))
			}
		}
		kept.Offsets = append(kept.Offsets, len(kept.Targets))
	}
	walker, err := sample.NewWalker(area, kept)
	return kept, walker, err
}
