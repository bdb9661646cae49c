package skipgram

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// Walks describes DeepWalk's corpus.
type Walks struct {
	Count  int // walks that start at each node
	Length int // steps per walk
	Window int // the greatest radius of a context
	Epochs int // passes over the walks
}

// DeepWalk trains each node of a weighted random walk to predict those near it (Perozzi, Al-Rfou and
// Skiena, 2014). A node's row is the sum of its input and output rows, which is less noisy than
// either. g has an edge, and a node without one gets zeros. No walk is stored: each is made again
// from its number.
func DeepWalk(ctx context.Context, g *csr.Graph, walks Walks, o Options) (dense.Matrix, error) {
	g, walker, err := withoutLoops(o.Area, g)
	if err != nil {
		return dense.Matrix{}, err
	}
	starts := shuffledStarts(g, o.Seed)
	corpus := Corpus{
		Walker: walker, Starts: starts, Size: walks.Length + 1,
		Paths: walks.Epochs * walks.Count * len(starts), Distinct: walks.Count * len(starts), Seed: o.Seed, Streams: streamWalks,
	}
	visits, err := estimateVisits(ctx, corpus, g.Order(), o.Device)
	if err != nil {
		return dense.Matrix{}, err
	}
	// From word2vec's much shorter first rows, a dense graph's weaker directions do not grow in one epoch.
	m := newModel(o, visits, float32(1/math.Sqrt(2*float64(o.Dim))), false)
	if err := m.trainOnWalks(ctx, corpus, walks.Window); err != nil {
		return dense.Matrix{}, err
	}
	simd.Axpy(1, m.out.Data, m.in.Data)
	return m.finish(), nil
}

// estimateVisits estimates how often the corpus holds each node, by one walk from each start.
func estimateVisits(ctx context.Context, c Corpus, order int, device Device) ([]float64, error) {
	if device != nil {
		c.Paths, c.Streams = len(c.Starts), streamPilot
		return device.Visits(c)
	}
	visits, path := make([]float64, order), make([]uint32, c.Size)
	return visits, parallel.For(ctx, 1, len(c.Starts), 256, func(_, lo, hi int) {
		random := sample.New(c.Seed, streamPilot|uint64(lo))
		for _, start := range c.Starts[lo:hi] {
			c.Walker.Walk(&random, start, path)
			for _, u := range path {
				visits[u]++
			}
		}
	})
}

func (m *model) trainOnWalks(ctx context.Context, c Corpus, window int) error {
	const stage = "deepwalk"
	if m.Device != nil {
		return m.trainOnDevice(stage, c, window)
	}
	return m.train(ctx, stage, c.Paths, c.Size, func(l *trainer, item int) {
		random := sample.New(c.Seed, c.Streams|uint64(item%c.Distinct))
		l.scratch = slices.Grow(l.scratch[:0], c.Size+2*window)
		walk, around := l.scratch[:c.Size], l.scratch[c.Size:c.Size]
		c.Walker.Walk(&random, c.Starts[item%len(c.Starts)], walk)
		for i, u := range walk {
			if ahead := i + window + 1; ahead < len(walk) {
				simd.Prefetch(m.in.Row(int(walk[ahead])))
			}
			if ahead := i + 2; ahead < len(walk) {
				simd.Prefetch(m.out.Row(int(walk[ahead])))
			}
			radius := 1 + l.random.IntN(window)
			before, after := walk[max(0, i-radius):i], walk[i+1:min(len(walk), i+1+radius)]
			l.predict(append(append(around, before...), after...), u)
		}
	})
}

// shuffledStarts returns the nodes that have an edge, in random order.
func shuffledStarts(g *csr.Graph, seed uint64) []uint32 {
	var starts []uint32
	for u := range uint32(g.Order()) {
		if g.Len(u) > 0 {
			starts = append(starts, u)
		}
	}
	random := sample.New(seed, streamStarts)
	rand.New(&random).Shuffle(len(starts), func(i, j int) { starts[i], starts[j] = starts[j], starts[i] })
	return starts
}
