package gnn

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/gelsumm/gelsumm/internal/limits"
)

func TestSignalsOnARing(t *testing.T) {
	const nodes = 32
	var edges []Edge
	for u := range nodes {
		edges = append(edges, Edge{u, (u + 1) % nodes, 1})
	}
	var signals [][]float32
	var classes []int
	for i := range 120 { // slow and fast waves, at any phase
		signal := make([]float32, nodes)
		for u := range signal {
			signal[u] = float32(math.Sin(float64(i) + float64(u*(1+i%2*4))*2*math.Pi/nodes))
		}
		signals, classes = append(signals, signal), append(classes, i%2)
	}
	ctx, options := context.Background(), &SignalOptions{Channels: []int{4, 4}, Hidden: 16, Batch: 10, Rate: 0.01}
	c := must(TrainSignals(ctx, edges, signals[:100], classes[:100], options))
	for i, p := range must(c.Probabilities(ctx, signals[100:])) {
		if p[classes[100+i]] < 0.8 {
			t.Errorf("signal %d of class %d gets %v", 100+i, classes[100+i], p)
		}
	}
	_, short := c.Probabilities(ctx, [][]float32{{1}})
	_, stray := TrainSignals(ctx, []Edge{{0, nodes, 1}}, signals, classes, nil)
	_, unlabelled := TrainSignals(ctx, edges, signals, nil, nil)
	for _, err := range []error{short, stray, unlabelled} {
		if !errors.Is(err, limits.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	}
}
