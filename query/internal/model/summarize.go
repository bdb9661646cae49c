package model

import (
	"context"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/progress"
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

func partition(ctx context.Context, g *csr.Graph, settings index.Settings, threads int, report progress.Func) (summarize.Result, error) {
	summarizer := summarize.Summarize
	if settings.Summarizer == "graclus" {
		summarizer = summarize.Graclus
	}
	return summarizer(ctx, g, summarize.Options{
		Ratio: settings.Ratio, Seed: settings.Seed, Threads: threads, Progress: report,
	})
}

// summarize stages a new summary of a graph whose count of edge changes is edgeChanges.
func (k *Keeper) summarize(ctx context.Context, edges store.Lists, settings index.Settings, edgeChanges float64, threads int) (*stagedSummary, error) {
	packed, numbers := edges.Packed()
	result, err := partition(ctx, packed, settings, threads, k.Reporter.For(ctx))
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

// stageImported stages a partition that was computed elsewhere. Writes will keep it near its ratio.
func (k *Keeper) stageImported(ctx context.Context, edges store.Lists, partition csr.Partition, edgeChanges float64) (*stagedSummary, error) {
	packed, _ := edges.Packed()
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
	s := &stagedSummary{stage: stage, partition: partition}
	s.record, s.superedges = index.Build(stage, g, partition, like, threads)
	if err := stage.Flush(); err != nil {
		stage.Close()
		return nil, err
	}
	return s, nil
}
