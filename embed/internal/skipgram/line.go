package skipgram

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// Proximity is what LINE preserves.
type Proximity string

// The two orders of proximity.
const (
	First  Proximity = "first"  // neighbours get like rows
	Second Proximity = "second" // nodes with like neighbours get like rows
)

// edgesPerStep is how many drawn edges share an end, and its negatives.
const edgesPerStep = 4

// Line trains each end of an edge to predict the other, on the given number of edges drawn by
// weight (Tang et al., 2015). g has an edge, and a node without one gets zeros.
func Line(ctx context.Context, g *csr.Graph, order Proximity, edges int, o Options) (dense.Matrix, error) {
	g, walker, err := withoutLoops(o.Area, g)
	if err != nil {
		return dense.Matrix{}, err
	}
	degrees := g.Degrees()
	m := newModel(o, degrees, 1/float32(o.Dim), order == First)
	steps := (edges + edgesPerStep - 1) / edgesPerStep
	err = m.trainOnEdgeSamples(ctx, "line, "+string(order)+" order", Corpus{
		Walker: walker, Ends: sample.NewAlias(degrees), Size: 1 + edgesPerStep,
		Paths: steps, Distinct: steps, Seed: o.Seed, Streams: streamWalks,
	})
	if err != nil {
		return dense.Matrix{}, err
	}
	return m.finish(), nil
}

func (m *model) trainOnEdgeSamples(ctx context.Context, stage string, c Corpus) error {
	if m.Device != nil {
		return m.trainOnDevice(stage, c, 0)
	}
	return m.train(ctx, stage, c.Paths, 1, func(l *trainer, _ int) {
		// An end drawn by degree and a step from it are an edge drawn by weight.
		target := c.Ends.Draw(&l.random)
		var sources [edgesPerStep]uint32
		for i := range sources {
			sources[i] = c.Walker.Step(&l.random, target)
		}
		l.predict(sources[:], target)
	})
}
