package query

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/report"
)

// An Embedding is the vectors of all nodes at one moment. It holds the graph and the supernode rows
// in memory, restores vectors as they are asked for, and needs no database.
type Embedding struct {
	ids      []string // by number; empty for a vacant one
	nodes    int
	dim      int
	restore  func(node uint32, vector []float32) embed.Outcome
	summary  SummaryStats
	options  *Options
	reporter *report.Reporter

	noSignal, notEmbedded atomic.Int64
}

// Export returns the vectors of all nodes, training the model first if it must.
func (db *DB) Export(ctx context.Context, options ...ReadOption) (e *Embedding, err error) {
	err = db.read(ctx, options, nil, func(r *reader) (err error) {
		if e, err = r.embedding(ctx, &db.options); err == nil {
			e.reporter = db.reporter
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

// embedding loads the reader's whole model, once.
func (r *reader) embedding(ctx context.Context, options *Options) (e *Embedding, err error) {
	if r.loaded == nil {
		if e, err = r.load(ctx, options); err != nil {
			return nil, err
		}
		r.loaded = e
	}
	return r.loaded, nil
}

func (r *reader) load(ctx context.Context, options *Options) (*Embedding, error) {
	v, summary := r.view, r.model.summary(r.view)
	if err := options.admitRestoring(r.rule.Settings, storedSize(v.Head()), int(summary.Order)); err != nil {
		return nil, err
	}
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
			e.reporter.For(context.Background()).Report("restore", first+len(ids), len(e.ids))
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
