package query

import (
	"cmp"
	"context"
	"iter"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/summarize"
)

// An Embedding is the vectors of all nodes at one moment. It holds the graph and the supernode rows
// in memory, restores vectors as they are asked for, and needs no database.
type Embedding struct {
	ids     []string // by number; empty for a vacant one
	nodes   int
	dim     int
	restore func(node uint32, vector []float32) embed.Outcome
	summary SummaryStats
	options *Options

	noSignal, notEmbedded atomic.Int64
}

// Export returns the vectors of all nodes, training the model first if it must.
func (db *DB) Export(ctx context.Context, options ...ReadOption) (e *Embedding, err error) {
	err = db.read(ctx, options, nil, func(r *reader) (err error) {
		e, err = r.embedding(ctx, &db.options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (r *reader) embedding(ctx context.Context, options *Options) (*Embedding, error) {
	v, summary := r.view, r.model.summary(r.view)
	edges := v.LoadGraph(ctx)
	memory := &embed.Memory{
		Graph: edges.Graph, Partition: summary.Partition(v),
		Rows: dense.New(int(summary.Order), r.rule.Settings.Dim), Missing: make([]bool, summary.Order),
	}
	for node, supernode := range memory.Partition.Supernode {
		if edges.Exists[node] && supernode == csr.None {
			v.Damaged("node number %d has no supernode", node)
		}
	}
	for p := range memory.Missing {
		memory.Missing[p] = true
	}
	r.rows.Scan(ctx, func(supernode uint32, row []float32) {
		if supernode < summary.Order {
			copy(memory.Rows.Row(int(supernode)), row)
			memory.Missing[supernode] = false
		}
	})
	e := &Embedding{ids: v.LoadIDs(ctx), nodes: v.Head().Nodes, dim: r.rule.Settings.Dim, options: options}
	if r.model.Settings.Inductive() {
		memory.IDs, memory.NodeFeatures = e.ids, loadFeatures(ctx, v)
	}
	if e.summary = summaryStats(summary, v.Head().Nodes); v.Err() != nil {
		return nil, v.Err()
	}
	var err error
	e.restore, err = r.rule.Batch(ctx, memory, options.Threads)
	return e, err
}

// Embed trains a model on whatever load puts in the Loader, with no database. The vectors are those
// that Import, Train and Export would give. Of the options, which may be nil, it uses Threads and Progress.
func Embed(ctx context.Context, load func(*Loader) error, settings Settings, importing *ImportOptions, options *Options) (*Embedding, ImportReport, error) {
	o, err := options.resolved()
	if err != nil {
		return nil, ImportReport{}, err
	}
	settings, err = settings.Resolved()
	if err = cmp.Or(err, settings.CheckLinked()); err != nil {
		return nil, ImportReport{}, err
	}
	in, err := gather(ctx, load, importing)
	if err != nil {
		return nil, ImportReport{}, err
	}
	data, report := &embed.Data{IDs: in.IDs, Graph: in.Graph}, in.Report
	if settings.Neural() {
		data = importedData(&in.Batch)
	}
	e, err := embedData(ctx, data, settings, &o)
	return e, report, err
}

// embedGraph is embedData for a graph without attributes.
func embedGraph(ctx context.Context, ids []string, g *csr.Graph, settings Settings, o *Options) (*Embedding, error) {
	return embedData(ctx, &embed.Data{IDs: ids, Graph: g}, settings, o)
}

// embedData summarizes, trains and restores in memory. It sets the data's partition and loop.
func embedData(ctx context.Context, data *embed.Data, settings Settings, o *Options) (*Embedding, error) {
	if settings.Neural() {
		if err := data.Check(settings); err != nil {
			return nil, err
		}
	}
	ids, g := data.IDs, data.Graph
	result, err := o.partition(ctx, g, summarySettings(settings), o.Threads)
	if err != nil {
		return nil, err
	}
	superedges, _ := g.Contract(result.Partition)
	data.Partition, data.Loop = result.Partition, g.TypicalWeight()
	trained, err := embed.Train(ctx, embed.Job{
		Summary: superedges, Data: data, Nodes: len(ids), Settings: settings, Threads: o.Threads,
		Device: o.Device, Progress: o.Progress, Logger: o.Logger,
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
	quality := summarize.Measure(g, superedges)
	e := &Embedding{ids: ids, nodes: len(ids), dim: settings.Dim, options: o}
	e.summary = summaryStats(&index.Summary{
		Supernodes: result.Partition.Count, Superedges: superedges.CountPairs(),
		Built: index.Built{KL: quality.KL, DescriptionLength: quality.DescriptionLength, StoppedShort: result.StoppedShort},
	}, len(ids))
	e.restore, err = rule.Batch(ctx, memory, o.Threads)
	return e, err
}

// Len returns the number of nodes.
func (e *Embedding) Len() int { return e.nodes }

// Dim returns the length of a vector.
func (e *Embedding) Dim() int { return e.dim }

// Summary describes the summary that the vectors are restored from.
func (e *Embedding) Summary() SummaryStats { return e.summary }

// All yields every node with its vector, which is zeros if the node has none. The order changes
// only with the graph. The vector's memory is reused after each step.
func (e *Embedding) All() iter.Seq2[string, []float32] {
	return func(yield func(string, []float32) bool) {
		const blockNodes, grain = 2048, 128
		block, outcomes := dense.New(min(blockNodes, len(e.ids)), e.dim), make([]embed.Outcome, blockNodes)
		var counts [embed.NotEmbedded + 1]int64
		for first := 0; first < len(e.ids); first += blockNodes {
			ids := e.ids[first:min(first+blockNodes, len(e.ids))]
			clear(block.Data)
			_ = parallel.For(context.Background(), e.options.Threads, len(ids), grain, func(_, lo, hi int) { // never cancelled
				for i := lo; i < hi; i++ {
					outcomes[i] = e.restore(uint32(first+i), block.Row(i))
				}
			})
			for i, id := range ids {
				if id == "" {
					continue
				}
				if counts[outcomes[i]]++; !yield(id, block.Row(i)) {
					return
				}
			}
			progress.Func(e.options.Progress).Report("restore", first+len(ids), len(e.ids))
		}
		e.noSignal.Store(counts[embed.NoSignal])
		e.notEmbedded.Store(counts[embed.NotEmbedded])
	}
}

// Zeros returns how many nodes the last whole pass of All gave zeros: those for which Vector
// returns ErrNoSignal, and those for which it returns ErrNotEmbedded.
func (e *Embedding) Zeros() (noSignal, notEmbedded int) {
	return int(e.noSignal.Load()), int(e.notEmbedded.Load())
}
