package model

import (
	"context"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/store"
	"github.com/gelsumm/gelsumm/summarize"
)

// stagedSummary is a summary that is written but not yet installed. Its user closes the stage.
type stagedSummary struct {
	stage      *store.Stage
	record     index.Summary
	partition  csr.Partition
	superedges *csr.Graph
}

func summarySettings(s embed.Settings) index.Settings {
	return index.Settings{Summarizer: s.Summarizer, Ratio: s.Ratio, Seed: s.Seed}
}

// partition summarizes g. most, unless it is 0, bounds the supernodes of the default ratio.
func (e *Env) partition(ctx context.Context, g *csr.Graph, settings index.Settings, most, threads int) (summarize.Result, error) {
	if most > 0 {
		e.warnOfLoweredRatio(most, g.Order())
	}
	summarizer := summarize.Summarize
	if settings.Summarizer == "graclus" {
		summarizer = summarize.Graclus
	}
	return summarizer(ctx, g, summarize.Options{
		Ratio: settings.Ratio, Seed: settings.Seed, Threads: threads, Progress: e.Reporter.For(ctx), MostSupernodes: most,
	})
}

// summarize stages a new summary of a graph whose count of edge changes is edgeChanges.
func (k *Keeper) summarize(ctx context.Context, edges store.Lists, settings index.Settings, most int, edgeChanges float64, threads int) (*stagedSummary, error) {
	packed, numbers := edges.PackedIn(spill.From(ctx))
	result, err := k.partition(ctx, packed, settings, most, threads)
	if err != nil {
		return nil, err
	}
	partition := result.Partition
	if numbers != nil {
		partition.Supernode = make([]uint32, edges.Order())
		for u := range partition.Supernode {
			partition.Supernode[u] = csr.None
		}
		for i, u := range numbers {
			partition.Supernode[u] = result.Partition.Supernode[i]
		}
	}
	s, err := k.stageSummary(ctx, edges.Graph, partition, index.Summary{Settings: settings, Price: result.Price}, threads)
	if err != nil {
		return nil, err
	}
	s.record.Built = built(packed, s.superedges, edgeChanges)
	s.record.Built.StoppedShort = result.StoppedShort
	if result.Target < summarize.Target(settings.Ratio, packed.Order(), s.record.Built.Edges) {
		s.record.Built.Ratio = float64(result.Target) / float64(packed.Order())
	}
	return s, nil
}

// summarizeByDefault stages a graph's default summary, no larger than the default model can be trained on.
func (k *Keeper) summarizeByDefault(ctx context.Context, edges store.Lists, edgeChanges float64) (*stagedSummary, error) {
	most := k.Budget.MostSupernodes(estimate.Size{Nodes: edges.Order(), Edges: len(edges.Targets) / 2})
	return k.summarize(ctx, edges, index.Settings{}, most, edgeChanges, k.Threads)
}

// stageImported stages a partition that was computed elsewhere. Writes will keep it near its ratio.
func (k *Keeper) stageImported(ctx context.Context, edges store.Lists, partition csr.Partition, edgeChanges float64) (*stagedSummary, error) {
	packed, _ := edges.PackedIn(spill.From(ctx))
	settings := index.Settings{Summarizer: index.Imported, Ratio: float64(partition.Count) / float64(packed.Order())}
	s, err := k.stageSummary(ctx, edges.Graph, partition, index.Summary{Settings: settings}, k.Threads)
	if err != nil {
		return nil, err
	}
	s.record.Built = built(packed, s.superedges, edgeChanges)
	return s, nil
}

// built describes a new summary of g.
func built(g, superedges *csr.Graph, edgeChanges float64) index.Built {
	quality := summarize.Measure(g, superedges)
	return index.Built{Edges: len(g.Targets) / 2, EdgeChanges: edgeChanges, KL: quality.KL, DescriptionLength: quality.DescriptionLength}
}

func (k *Keeper) stageSummary(ctx context.Context, g *csr.Graph, partition csr.Partition, like index.Summary, threads int) (*stagedSummary, error) {
	stage, err := k.Graph.Stage(ctx)
	if err != nil {
		return nil, err
	}
	s, staged := &stagedSummary{stage: stage, partition: partition}, false
	defer func() {
		if !staged { // by an error, or by a failure to spill
			stage.Close()
		}
	}()
	s.record, s.superedges = index.BuildIn(spill.From(ctx), stage, g, partition, like, threads)
	if err := stage.Flush(); err != nil {
		return nil, err
	}
	staged = true
	return s, nil
}
