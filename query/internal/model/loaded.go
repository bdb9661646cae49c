package model

import (
	"context"
	"runtime"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/store"
)

// Loaded is a model in memory with its graph. Any vector can be restored from it without the database.
type Loaded struct {
	IDs                []string // by number; empty for a vacant one
	Nodes, Dim         int
	Settings           embed.Settings
	Summary            index.Summary
	Device, GPUFailure string // as in embed.Trained
	Graph              *csr.Graph
	Partition          csr.Partition
	Restore            func(node uint32, vector []float32) embed.Outcome // adds to a zeroed vector; safe for concurrent use

	missing []bool // by supernode: it has no row
}

// LacksVectors reports whether some node has edges but touches nothing that the model was trained on.
func (w *Loaded) LacksVectors() bool {
	vector := make([]float32, w.Dim)
	for node, supernode := range w.Partition.Supernode {
		if supernode != csr.None && w.missing[supernode] && w.Restore(uint32(node), vector) == embed.NotEmbedded {
			return true
		}
	}
	return false
}

// retain makes Restore keep the area alive if the edges are in its files. The files are freed when the area is garbage
// collected.
func (w *Loaded) retain(area *spill.Area) {
	if restore := w.Restore; area.Started() {
		w.Restore = func(node uint32, vector []float32) embed.Outcome {
			defer runtime.KeepAlive(area)
			return restore(node, vector)
		}
	}
}

// Close frees the files of the loaded model, which must not be used afterwards.
func (r *Reader) Close() {
	r.area.Close()
	if r.reserved > 0 {
		r.Env.Loads.Release(r.reserved)
		r.reserved = 0
	}
}

// LoadShares is the size of Env.Loads, which stands for the whole budget.
const LoadShares = 1024

// reserve waits until the models that other readers have loaded leave room for one of this size. It reserves twice
// that, since the work on a loaded model needs memory too, but never more than there is.
func (r *Reader) reserve(ctx context.Context, bytes int) error {
	limit := r.Env.Budget.Limit()
	if limit == 0 || r.reserved > 0 {
		return nil
	}
	share := int64(min(1+LoadShares*2*bytes/max(limit-budget.Base, 1), LoadShares))
	if err := r.Env.Loads.Acquire(ctx, share); err != nil {
		return err
	}
	r.reserved = share
	return nil
}

// LoadDetached is Load for a caller that uses Restore, but not Graph, after the reader is closed.
func (r *Reader) LoadDetached(ctx context.Context) (*Loaded, error) {
	loaded, err := r.Load(ctx)
	if err == nil {
		r.loaded, r.area = nil, nil
	}
	return loaded, err
}

// Load reads the model and its graph into memory, once. The result is valid until the reader is closed.
func (r *Reader) Load(ctx context.Context) (loaded *Loaded, err error) {
	if r.loaded == nil {
		loaded, err = r.loadFromView(ctx)
		if err != nil {
			return nil, err
		}
		r.loaded = loaded
	}
	return r.loaded, nil
}

func (r *Reader) loadFromView(ctx context.Context) (_ *Loaded, err error) {
	v, summary := r.View, r.Model.SummaryRecord(r.View)
	size, rows := r.size()
	if err := r.budget().Restoring(r.rule.Settings, size, rows); err != nil {
		return nil, err
	}
	if err := r.reserve(ctx, estimate.LoadedBytes(r.rule.Settings, size, rows)); err != nil {
		return nil, err
	}
	var edges store.Lists
	fork := v.Fork()
	defer fork.Close()
	loading := parallel.Beside(r.Env.Threads, func() { edges = fork.LoadGraph(ctx, r.area) })
	defer loading.Abandon()
	memory := &embed.Memory{Partition: summary.Partition(v), Rows: dense.New(rows, r.rule.Settings.Dim), Missing: make([]bool, rows)}
	for p := range memory.Missing {
		memory.Missing[p] = true
	}
	r.rows.Scan(ctx, func(supernode uint32, row []float32) {
		if int(supernode) < rows {
			copy(memory.Rows.Row(int(supernode)), row)
			memory.Missing[supernode] = false
		}
	})
	loaded := &Loaded{IDs: v.LoadIDs(ctx), Nodes: v.Head().Nodes, Dim: r.rule.Settings.Dim, Summary: *summary, missing: memory.Missing}
	loading.Wait()
	if err := fork.Err(); err != nil {
		return nil, err
	}
	memory.Graph = edges.Graph
	for node, supernode := range memory.Partition.Supernode {
		if edges.Len(uint32(node)) > 0 && supernode == csr.None {
			v.Damaged("node number %d has no supernode", node)
		}
	}
	loaded.Settings, loaded.Graph, loaded.Partition = r.Model.Settings, memory.Graph, memory.Partition
	loaded.Device, loaded.GPUFailure = r.Model.Device, r.Model.GPUFailure
	if r.Model.Settings.Inductive() || r.Model.Settings.Untrained() || r.Model.Blend != nil {
		memory.IDs, memory.NodeFeatures = loaded.IDs, loadFeatures(ctx, v, r.Model.Settings)
	} else if r.rule.Perceptron != nil {
		memory.NodeFeatures = featuresWithoutRow(ctx, v, memory, edges.Exists)
	}
	if v.Err() != nil {
		return nil, v.Err()
	}
	loaded.Restore, err = r.rule.Batch(ctx, memory, r.Env.Threads)
	loaded.retain(r.area)
	return loaded, err
}

// budget returns a budget under which the loaded model may spill, unless it is in memory already.
func (r *Reader) budget() estimate.Budget {
	if r.area == nil {
		r.area = spill.New(r.Env.Spill)
	}
	b := r.Env.Budget
	if r.loaded == nil || r.area.Started() {
		b.Area = r.area
	}
	return b
}

// CheckMemory returns an error if the loaded model and this many more bytes exceed the budget. work names the task in
// the error.
func (r *Reader) CheckMemory(work string, bytes int) error {
	size, rows := r.size()
	return r.budget().Analysing(work, r.Model.Settings, size, rows, bytes)
}

// size returns what Load reads: the graph, and this many rows.
func (r *Reader) size() (size estimate.Size, rows int) {
	summary := r.Model.SummaryRecord(r.View)
	size = estimate.Stored(r.View.Head()).WithSummary(summary)
	if r.Model.Settings.Untrained() {
		size.Features = r.Model.shape.Values
		return size, 0
	}
	return size, int(summary.Order)
}
