package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/store"
	"github.com/gelsumm/gelsumm/summarize"
)

// Embed trains a model on whatever load puts in the Loader, with no database. The vectors are those
// that Import, Train and Export would give. Of the options, which may be nil, it uses Threads, Device,
// MemoryBytes, Progress and Logger.
func Embed(ctx context.Context, load func(*Loader) error, settings Settings, importing *ImportOptions, options *Options) (*Embedding, ImportReport, error) {
	o, err := options.resolved()
	if err != nil {
		return nil, ImportReport{}, err
	}
	settings, err = settings.Resolved()
	if err = cmp.Or(err, embed.CheckLinked(settings)); err != nil {
		return nil, ImportReport{}, err
	}
	// Training is judged on the whole input only: a part of it says little about the model's form.
	in, err := o.gather(ctx, load, importing, func(in size) error { return o.admitLoading(in, size{}, 0) })
	if err != nil {
		return nil, ImportReport{}, err
	}
	var e *Embedding
	reporter := o.reporter()
	err = reporter.Run(ctx, func(ctx context.Context) (err error) {
		if e, err = in.embed(ctx, settings, &o, reporter.For(ctx)); err == nil {
			e.reporter = reporter
		}
		return err
	})
	return e, ImportReport(in.Report), err
}

// embed summarizes, trains and restores in memory.
func (in *input) embed(ctx context.Context, settings Settings, o *Options, report progress.Func) (*Embedding, error) {
	ids, g := in.IDs, in.Graph
	data, likely := &embed.Data{IDs: ids, Graph: g}, size(in.Size).likelySummary(settings)
	if settings.Neural() {
		data = importedData(&in.Batch)
		if err := data.Check(settings); err != nil {
			return nil, err
		}
		likely = withData(likely, data)
	}
	if err := o.admitEmbed(settings, size(in.Size), likely); err != nil {
		return nil, err
	}
	result, err := in.summarize(ctx, summarySettings(settings), o.Threads, report)
	if err != nil {
		return nil, err
	}
	superedges, _ := g.Contract(result.Partition, o.Threads)
	summary := index.Summary{Supernodes: result.Partition.Count, Superedges: superedges.CountPairs(), Built: built(g, superedges, 0)}
	summary.Built.StoppedShort = result.StoppedShort
	data.Partition, data.Loop = result.Partition, g.TypicalWeight()
	trained, err := embed.Train(ctx, embed.Job{
		Summary: superedges, Data: data, Nodes: len(ids), Settings: settings, Threads: o.Threads,
		Device: o.Device, Progress: report, Logger: o.Logger,
	})
	if err != nil {
		return nil, err
	}
	memory := &embed.Memory{Graph: g, Partition: result.Partition, Rows: trained.Rows, Missing: make([]bool, trained.Rows.Rows)}
	for p := range memory.Missing {
		memory.Missing[p] = !settings.Neural() && allZero(trained.Rows.Row(p))
	}
	rule := embed.Rule{Settings: settings, Loop: data.Loop}
	if settings.Inductive() {
		memory.IDs, memory.NodeFeatures = ids, data.Features
		if rule.Encoder, err = embed.NewEncoder(settings, &trained.Network); err != nil {
			return nil, err
		}
	}
	e := &Embedding{ids: ids, nodes: len(ids), dim: settings.Dim, summary: summaryStats(&summary, len(ids)), options: o}
	e.restore, err = rule.Batch(ctx, memory, o.Threads)
	return e, err
}

// summarize returns the input's own partition if it has one and the settings ask for no other.
func (in *input) summarize(ctx context.Context, settings index.Settings, threads int, report progress.Func) (summarize.Result, error) {
	if in.Report.Placed == 0 || !settings.TakeImported() {
		return partition(ctx, in.Graph, settings, threads, report)
	}
	all := store.Lists{Graph: in.Graph, Exists: slices.Repeat([]bool{true}, len(in.IDs))}
	return summarize.Result{Partition: index.Extend(all, in.Partition, false)}, nil
}
