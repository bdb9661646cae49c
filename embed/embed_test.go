package embed

import (
	"context"
	"errors"
	"maps"
	"math"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/summarize"
)

// everyModel returns quick settings for each model and each form of netmf.
func everyModel() map[string]Settings {
	all := maps.Clone(netmfForms)
	all["one dimension"] = Settings{Dim: 1}
	for name, m := range models {
		if s := (Settings{Model: name}); s.Neural() || s.Untrained() { // packages gnn and query test these
			continue
		}
		all[name] = Settings{Model: name, Dim: 48, Walks: min(m.defaults.Walks, 1)}
	}
	return all
}

// withFeatures returns data in which each node that has an edge has one of three features.
func withFeatures(g *csr.Graph, p csr.Partition) *Data {
	features := dense.Sparse{Rows: g.Order(), Cols: 3, Offsets: []int{0}}
	for u := range uint32(g.Order()) {
		if g.Len(u) > 0 {
			features.Indices, features.Values = append(features.Indices, u%3), append(features.Values, 1)
		}
		features.Offsets = append(features.Offsets, len(features.Indices))
	}
	return &Data{Graph: g, Partition: p, Loop: g.TypicalWeight(), Features: features}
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
				job.Data = withFeatures(g, result.Partition)
				trained, err := Train(t.Context(), job)
				if len(g.Targets) == 0 && job.Settings.UsesFeatures() && errors.Is(err, ErrNoFeatures) {
					continue
				}
				if err != nil {
					t.Fatalf("%s at %v, %s: %v", graph, ratio, name, err)
				}
				m := &Memory{Graph: g, Partition: result.Partition, Rows: trained.Rows, NodeFeatures: job.Data.Features}
				for _, job.Settings.Refine = range refinements {
					vectors, outcomes := restoreAll(t, Rule{Settings: job.Settings, Loop: g.TypicalWeight(), Projection: trained.Projection}, m, g.Order())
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
		job := jobOn(t, testgraphs.Clique(9), settings)
		job.Data = withFeatures(job.Summary, csr.Partition{Supernode: []uint32{0, 1, 2, 3, 4, 5, 6, 7, 8}, Count: 9})
		if _, err := Train(ctx, job); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
