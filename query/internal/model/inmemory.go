package model

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/store"
	"github.com/gelsumm/gelsumm/summarize"
)

// A MemoryGraph is a graph that is in memory only.
type MemoryGraph struct {
	Data  *embed.Data // the ids and edges, and whatever else the model learns from
	Size  estimate.Size
	Given *csr.Partition // supernodes that came with it, perhaps for some nodes only; may be nil
	Area  *spill.Area    // the result takes it over
	Move  func() error   // puts the edges there, if it has been started
}

// TrainInMemory summarizes, trains and restores as a database would, with none.
func TrainInMemory(ctx context.Context, env *Env, in MemoryGraph, settings embed.Settings) (*Loaded, error) {
	if settings.Untrained() {
		return featuresInMemory(ctx, in.Data, settings)
	}
	scratch := in.Area.Part()
	defer scratch.Close()
	data, ids, g := in.Data, in.Data.IDs, in.Data.Graph
	in.Size.Isolated = g.Order() - g.CountLinked()
	likely := in.Size.LikelySummary(settings)
	if settings.UsesFeatures() {
		if err := data.Check(settings); err != nil {
			return nil, err
		}
		likely = estimate.WithData(likely, data)
	} else if in.Size.Features > 0 {
		env.warnOfIgnoredFeatures(settings)
	}
	likely, most := env.Budget.LoweredToEmbed(settings, in.Size, likely)
	if err := env.Budget.WithArea(scratch).Embed(settings, in.Size, likely); err != nil {
		return nil, err
	}
	if err := in.Move(); err != nil {
		return nil, err
	}
	result, err := in.summarize(ctx, scratch, env, summarySettings(settings), most)
	if err != nil {
		return nil, err
	}
	if most > 0 && result.Partition.Count > most {
		likely.Order = result.Partition.Count
		if err := env.Budget.WithArea(scratch).Embed(settings, in.Size, likely); err != nil {
			return nil, err
		}
	}
	superedges, _, err := g.Contract(scratch, result.Partition, env.Threads)
	if err != nil {
		return nil, err
	}
	members := result.Partition.CountMembers()
	summary := index.Summary{
		Supernodes: result.Partition.Count, Superedges: superedges.CountPairs(), Isolated: len(ids) - members, Built: result.built(g, superedges, 0),
	}
	data.Partition, data.Loop = result.Partition, g.TypicalWeight()
	trained, err := embed.Train(ctx, embed.Job{
		Summary: superedges, Data: data, Nodes: members, Edges: len(g.Targets) / 2, Settings: settings, Threads: env.Threads,
		Device: env.Device, Progress: env.Reporter.For(ctx), Logger: env.Logger, Area: scratch,
	})
	if err != nil {
		return nil, err
	}
	memory := &embed.Memory{Graph: g, Partition: result.Partition, Rows: trained.Rows, Missing: make([]bool, trained.Rows.Rows)}
	for p := range memory.Missing {
		memory.Missing[p] = !settings.Neural() && dense.AllZero(trained.Rows.Row(p))
	}
	rule := embed.Rule{Settings: settings, Loop: data.Loop, Projection: trained.Projection, Perceptron: trained.Network.Perceptron, Sketch: trained.Sketch}
	memory.IDs, memory.NodeFeatures = ids, data.Features
	if settings.Inductive() {
		rule.Encoder, err = embed.NewEncoder(settings, &trained.Network)
		if err != nil {
			return nil, err
		}
	}
	loaded := &Loaded{IDs: ids, Nodes: len(ids), Dim: settings.Dim, Settings: settings, Summary: summary, Device: trained.Device, GPUFailure: trained.GPUFailure}
	loaded.Restore, err = rule.Batch(ctx, memory, env.Threads)
	loaded.retain(in.Area)
	return loaded, err
}

// summarize returns the given partition if there is one and the settings ask for no other.
func (in MemoryGraph) summarize(ctx context.Context, area *spill.Area, env *Env, settings index.Settings, most int) (summarized, error) {
	if in.Given == nil || !settings.TakeImported() {
		return env.partition(ctx, area, in.Data.Graph, settings, most, env.Threads)
	}
	all := store.Lists{Graph: in.Data.Graph, Exists: slices.Repeat([]bool{true}, len(in.Data.IDs))}
	return summarized{Result: summarize.Result{Partition: index.Extend(all, *in.Given, false)}}, nil
}
