package query

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
)

// An Embedding is the vectors of all nodes at one moment. It holds the graph and the supernode rows
// in memory, restores vectors as they are asked for, and needs no database.
type Embedding struct {
	whole *model.Whole
	env   *model.Env

	noSignal, notEmbedded atomic.Int64
}

// Export returns the vectors of all nodes, training the model first if it must.
func (db *DB) Export(ctx context.Context, options ...ReadOption) (e *Embedding, err error) {
	err = db.read(ctx, options, nil, func(r *model.Reader) error {
		whole, err := r.Whole(ctx)
		e = &Embedding{whole: whole, env: db.env}
		return err
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Len returns the number of nodes.
func (e *Embedding) Len() int { return e.whole.Nodes }

// Dim returns the length of a vector.
func (e *Embedding) Dim() int { return e.whole.Dim }

// Settings returns those of the model that the vectors are from.
func (e *Embedding) Settings() Settings { return e.whole.Settings }

// Summary describes the summary that the vectors are restored from.
func (e *Embedding) Summary() SummaryStats { return summaryStats(&e.whole.Summary, e.whole.Nodes) }

// All yields every node with its vector, which is zeros if the node has none. The order changes
// only with the graph. The vector's memory is reused after each step.
func (e *Embedding) All() iter.Seq2[string, []float32] {
	return func(yield func(string, []float32) bool) {
		const blockNodes, grain = 2048, 128
		block, outcomes := dense.New(min(blockNodes, len(e.whole.IDs)), e.whole.Dim), make([]embed.Outcome, blockNodes)
		var counts [embed.NotEmbedded + 1]int64
		for first := 0; first < len(e.whole.IDs); first += blockNodes {
			ids := e.whole.IDs[first:min(first+blockNodes, len(e.whole.IDs))]
			clear(block.Data)
			_ = parallel.For(context.Background(), e.env.Threads, len(ids), grain, func(_, lo, hi int) { // never cancelled
				for i := lo; i < hi; i++ {
					outcomes[i] = e.whole.Restore(uint32(first+i), block.Row(i))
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
			e.env.Reporter.For(context.Background()).Report("restore", first+len(ids), len(e.whole.IDs))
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
