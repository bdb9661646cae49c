package model

import (
	"cmp"
	"context"
	"fmt"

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
	stage      *store.StagingArea
	record     index.Summary
	partition  csr.Partition
	superedges *csr.Graph
}

func summarySettings(s embed.Settings) index.Settings {
	return index.Settings{Summarizer: s.Summarizer, Ratio: s.Ratio, Seed: s.Seed}
}

// A summarized is a new partition.
type summarized struct {
	summarize.Result
	loweredFor int // as in index.Built
}

// partition summarizes g. most, unless it is 0, bounds the supernodes of the default ratio.
func (e *Env) partition(ctx context.Context, area *spill.Area, g *csr.Graph, settings index.Settings, most, threads int) (s summarized, err error) {
	summarizer, options := summarize.Summarize, summarize.Options{Ratio: settings.Ratio, Seed: settings.Seed, Threads: threads, Progress: e.Reporter.For(ctx), Area: area}
	nodes, edges := g.CountLinked(), len(g.Targets)/2
	wanted := options.Target(nodes, edges)
	if settings.Summarizer == "graclus" {
		summarizer, wanted = summarize.Graclus, summarize.Target(settings.Ratio, nodes, edges)
	}
	if most > 0 && most < wanted {
		options.MaxSupernodes, s.loweredFor = most, e.Budget.Limit()
		e.Logger.Warn(fmt.Sprintf("the ratio is lowered to %.3g, so that the rows fit in memory", float64(most)/float64(nodes)))
	}
	s.Result, err = summarizer(ctx, g, options)
	return s, err
}

// built describes the summary of g that has these superedges. edgeChanges is the graph's count.
func (s summarized) built(g, superedges *csr.Graph, edgeChanges float64) index.Built {
	quality := summarize.Measure(g, superedges)
	return index.Built{
		Nodes: g.CountLinked(), Edges: len(g.Targets) / 2, EdgeChanges: edgeChanges,
		KL: quality.KL, DescriptionLength: quality.DescriptionLength, StoppedShort: s.StoppedShort, LoweredFor: s.loweredFor,
	}
}

// summarize stages a new summary of a graph whose count of edge changes is edgeChanges.
func (k *Manager) summarize(ctx context.Context, area *spill.Area, edges store.Lists, settings index.Settings, most int, edgeChanges float64, threads int) (*stagedSummary, error) {
	result, err := k.partition(ctx, area, edges.Graph, settings, most, threads)
	if err != nil {
		return nil, err
	}
	s, err := k.stageSummary(ctx, area, edges, result.Partition, index.Summary{Settings: settings, Price: result.Price}, threads)
	if err != nil {
		return nil, err
	}
	built := result.built(edges.Graph, s.superedges, edgeChanges)
	if result.Target < summarize.Target(settings.Ratio, built.Nodes, built.Edges) {
		built.Ratio = float64(result.Target) / float64(built.Nodes)
	}
	s.record.Built = built
	return s, nil
}

// summarizeByDefault stages a graph's default summary, no larger than the default model can be trained on.
func (k *Manager) summarizeByDefault(ctx context.Context, area *spill.Area, edges store.Lists, edgeChanges float64) (*stagedSummary, error) {
	size := estimate.Size{Nodes: edges.Order(), Isolated: edges.Order() - edges.CountLinked(), Edges: len(edges.Targets) / 2}
	return k.summarize(ctx, area, edges, index.Settings{}, k.Budget.MaxSupernodes(size), edgeChanges, k.Threads)
}

// stageImported stages a partition that was computed elsewhere. Writes will keep it near its ratio.
func (k *Manager) stageImported(ctx context.Context, area *spill.Area, edges store.Lists, partition csr.Partition, edgeChanges float64) (*stagedSummary, error) {
	settings := index.Settings{Summarizer: index.Imported, Ratio: float64(partition.Count) / float64(partition.CountMembers())}
	s, err := k.stageSummary(ctx, area, edges, partition, index.Summary{Settings: settings}, k.Threads)
	if err != nil {
		return nil, err
	}
	s.record.Built = summarized{}.built(edges.Graph, s.superedges, edgeChanges)
	return s, nil
}

func (k *Manager) stageSummary(ctx context.Context, area *spill.Area, g store.Lists, partition csr.Partition, like index.Summary, threads int) (*stagedSummary, error) {
	stage, err := k.Graph.NewStagingArea(ctx)
	if err != nil {
		return nil, err
	}
	s := &stagedSummary{stage: stage, partition: partition}
	s.record, s.superedges, err = index.Build(area, stage, g, partition, like, threads)
	if err = cmp.Or(err, stage.Flush()); err != nil {
		stage.Close()
		return nil, err
	}
	return s, nil
}
