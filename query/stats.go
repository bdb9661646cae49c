package query

import (
	"context"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// Stats describes a graph, and the summary of the model trained last or else its default one.
type Stats struct {
	Graph string     `json:"graph"`
	Nodes int        `json:"nodes"`
	Edges int        `json:"edges"`
	Types []EdgeType `json:"types,omitempty"` // unless the graph has only had plain edges
	SummaryStats
	Models []ModelStats `json:"models"` // the one trained last comes last
}

// SummaryStats describes a summary.
type SummaryStats struct {
	Supernodes int     `json:"supernodes"` // nodes without an edge share one, which takes no memory and no row
	Superedges int     `json:"superedges"` // those from a supernode to itself included
	Ratio      float64 `json:"ratio"`      // supernodes per node, apart from that shared one and its nodes
	Isolated   int     `json:"isolated"`   // the nodes in that shared one

	// These date from when the summarizer made it, and are zero for a summary grown write by write.
	KLError           float64 `json:"kl_error"` // in nats
	DescriptionLength float64 `json:"description_length"`
	StoppedShort      bool    `json:"stopped_short"` // the ratio asked for could not be reached sensibly
	// RatioLowered says that the default ratio was lowered so that the rows fit in memory, which makes the
	// vectors coarser. A training that is allowed more memory makes a new summary.
	RatioLowered bool `json:"ratio_lowered"`
}

// ModelStats describes a stored model.
type ModelStats struct {
	Settings   Settings        `json:"settings"`
	Generation uint64          `json:"generation"`
	Device     string          `json:"device"` // where it was trained
	Drift      float64         `json:"drift"`  // changes since its training, as a share of the graph then
	Stale      bool            `json:"stale"`  // Drift is over Options.MaxDrift
	Summary    SummaryStats    `json:"summary"`
	Fit        *TrainingReport `json:"fit,omitempty"` // of a neural model

	// GPUFailure says why the device "auto" trained on the CPU a model that it meant for a GPU.
	GPUFailure string `json:"gpu_failure,omitempty"`
}

// Stats describes the graph and its models. It reads a few records, and trains nothing.
func (db *DB) Stats() (Stats, error) {
	return statsCall.On(context.Background(), db.handle, none{})
}

var statsCall = backend.Declare(calls, "Stats", backend.Reads, (*localGraph).stats)

func (g *localGraph) stats(_ context.Context, _ none) (stats Stats, err error) {
	err = g.view(func(v *store.View) error {
		head := v.Head()
		stats = Stats{
			Graph: g.name, Nodes: head.Nodes, Edges: v.Types().Total(head),
			SummaryStats: summaryStats(model.CurrentSummary(v, ""), head.Nodes), Models: []ModelStats{},
		}
		if !v.Types().Plain() {
			stats.Types = edgeTypes(v)
		}
		for _, m := range model.Read(v).Models {
			var fit *TrainingReport
			if m.Neural != nil {
				fit = new(TrainingReport(m.Neural.Report))
			}
			stats.Models = append(stats.Models, ModelStats{
				Settings: Settings(m.Settings), Generation: m.Generation, Device: m.Device, Drift: m.Drift(head), Stale: g.stale(v, &m),
				Summary: summaryStats(m.SummaryRecord(v), head.Nodes), Fit: fit, GPUFailure: m.GPUFailure,
			})
		}
		return nil
	})
	return stats, err
}

func summaryStats(s *index.Summary, nodes int) SummaryStats {
	return SummaryStats{
		Supernodes: s.Supernodes + min(s.Isolated, 1), Superedges: s.Superedges,
		Ratio: float64(s.Supernodes) / float64(max(nodes-s.Isolated, 1)), Isolated: s.Isolated,
		KLError: s.Built.KL, DescriptionLength: s.Built.DescriptionLength, StoppedShort: s.Built.StoppedShort, RatioLowered: s.Built.LoweredFor > 0,
	}
}
