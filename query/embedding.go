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
// in memory, restores vectors as they are asked for, and needs no database. One that came through the socket
// holds the vectors themselves. What has spilled to disk is freed when the Embedding is garbage.
type Embedding struct {
	loaded *model.Loaded
	env    *model.Env

	noSignal, notEmbedded atomic.Int64
}

// Len returns the number of nodes.
func (e *Embedding) Len() int { return e.loaded.Nodes }

// Dim returns the length of a vector.
func (e *Embedding) Dim() int { return e.loaded.Dim }

// Settings returns those of the model that the vectors are from.
func (e *Embedding) Settings() Settings { return Settings(e.loaded.Settings) }

// Summary describes the summary that the vectors are restored from.
func (e *Embedding) Summary() SummaryStats { return summaryStats(&e.loaded.Summary, e.loaded.Nodes) }

// Device returns what ModelStats has as Device and GPUFailure.
func (e *Embedding) Device() (device, gpuFailure string) { return e.loaded.Device, e.loaded.GPUFailure }

// All yields every node with its vector, which is zeros if the node has none. The order changes
// only with the graph. The vector's memory is reused after each step.
func (e *Embedding) All() iter.Seq2[string, []float32] {
	return func(yield func(string, []float32) bool) {
		var counts [embed.NotEmbedded + 1]int64
		done := 0
		for block := range e.blocks {
			for i, id := range block.ids {
				if id == "" {
					continue
				}
				counts[block.outcomes[i]]++
				if !yield(id, block.vectors.Row(i)) {
					return
				}
			}
			done += len(block.ids)
			e.env.Reporter.For(context.Background()).Report("restore", done, len(e.loaded.IDs))
		}
		e.noSignal.Store(counts[embed.NoSignal])
		e.notEmbedded.Store(counts[embed.NotEmbedded])
	}
}

// blocks yields the vectors of all node numbers in order.
func (e *Embedding) blocks(yield func(*restoredBlock) bool) {
	var blocks [2]restoredBlock // one is restored while the other is yielded
	defer blocks[0].abandon()
	defer blocks[1].abandon()
	e.restore(&blocks[0], 0)
	for first := 0; first < len(e.loaded.IDs); first += blockNodes {
		block := &blocks[first/blockNodes%2]
		block.wait()
		e.restore(&blocks[1-first/blockNodes%2], first+blockNodes)
		if !yield(block) {
			return
		}
	}
}

const blockNodes = 2048

// A restoredBlock is the vectors of consecutive nodes.
type restoredBlock struct {
	ids      []string
	vectors  dense.Matrix
	outcomes [blockNodes]embed.Outcome
	task     *parallel.Task // that fills it, or nil
}

// restore fills the block with the nodes from first on: in the background, if there is a thread to spare.
func (e *Embedding) restore(b *restoredBlock, first int) {
	const grain = 128
	all := e.loaded.IDs
	b.ids, b.task = all[min(first, len(all)):min(first+blockNodes, len(all))], nil
	if len(b.ids) == 0 {
		return
	}
	if b.vectors.Data == nil {
		b.vectors = dense.New(len(b.ids), e.loaded.Dim)
	}
	fill := func() {
		_ = parallel.For(context.Background(), e.env.Threads, len(b.ids), grain, func(_, lo, hi int) { // never cancelled
			for i := lo; i < hi; i++ {
				clear(b.vectors.Row(i))
				b.outcomes[i] = e.loaded.Restore(uint32(first+i), b.vectors.Row(i))
			}
		})
	}
	b.task = parallel.Beside(e.env.Threads, fill)
}

func (b *restoredBlock) wait() {
	if b.task != nil {
		b.task.Wait()
	}
}

func (b *restoredBlock) abandon() {
	if b.task != nil {
		b.task.Abandon()
	}
}

// Zeros returns how many nodes the last whole pass of All gave zeros: those for which Vector
// returns ErrNoSignal, and those for which it returns ErrNotEmbedded.
func (e *Embedding) Zeros() (noSignal, notEmbedded int) {
	return int(e.noSignal.Load()), int(e.notEmbedded.Load())
}
