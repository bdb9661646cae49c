package embed

import (
	"context"
	"errors"
	"maps"
	"math"
	"testing"

	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/summarize"
)

// everyModel returns quick settings for each model and each form of netmf.
func everyModel() map[string]Settings {
	all := maps.Clone(netmfForms)
	all["one dimension"] = Settings{Dim: 1}
	for name, m := range models {
		if (Settings{Model: name}).Neural() { // package gnn tests these
			continue
		}
		all[name] = Settings{Model: name, Dim: 48, Walks: min(m.defaults.Walks, 1)}
	}
	return all
}

func TestDegenerateGraphs(t *testing.T) {
	for graph, g := range testgraphs.Degenerate() {
		for _, ratio := range []float64{1e-9, 0.3, 1} {
			result, err := summarize.Summarize(t.Context(), g, summarize.Options{Ratio: ratio})
			if err != nil {
				t.Fatal(err)
			}
			summary, _, _ := g.Contract(nil, result.Partition, 0)
			for name, settings := range everyModel() {
				job := jobOn(t, summary, settings)
				job.Nodes = g.Order()
				m := &Memory{Graph: g, Partition: result.Partition, Rows: trainedRows(t, job)}
				for _, job.Settings.Refine = range refinements {
					vectors, outcomes := restoreAll(t, Rule{Settings: job.Settings, Loop: g.TypicalWeight()}, m, g.Order())
					for u, outcome := range outcomes {
						size, want := 0.0, Restored
						for _, x := range vectors.Row(u) {
							size += math.Abs(float64(x))
						}
						if g.Len(uint32(u)) == 0 {
							want = NoSignal
						}
						if outcome != want || (size > 0) != (want == Restored) || !(size < math.Inf(1)) {
							t.Errorf("%s at %v, %s, %s: node %d reads %v with size %v", graph, ratio, name, job.Settings.Refine, u, outcome, size)
							break
						}
					}
				}
			}
		}
	}
}

func TestTrainingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, settings := range everyModel() {
		if _, err := Train(ctx, jobOn(t, testgraphs.Clique(9), settings)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
