package model

import (
	"context"
	"runtime"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
)

// A Whole is a model in memory with its graph, from which any vector can be restored without the database.
type Whole struct {
	IDs                []string // by number; empty for a vacant one
	Nodes, Dim         int
	Settings           embed.Settings
	Summary            index.Summary
	Device, GPUFailure string // as in embed.Trained
	Graph              *csr.Graph
	Partition          csr.Partition
	Restore            func(node uint32, vector []float32) embed.Outcome // adds to a zeroed vector; safe for concurrent use
}

// retain makes Restore hold on to the area of the edges, if they are in its files, which are freed when that is garbage.
func (w *Whole) retain(area *spill.Area) {
	if restore := w.Restore; area.Started() {
		w.Restore = func(node uint32, vector []float32) embed.Outcome {
			defer runtime.KeepAlive(area)
			return restore(node, vector)
		}
	}
}

// Close frees the files of the reader's Whole, which must not be used afterwards.
func (r *Reader) Close() { r.area.Close() }

// TakeWhole is Whole for a caller that goes on to use Restore, but not Graph, after the reader is closed.
func (r *Reader) TakeWhole(ctx context.Context) (*Whole, error) {
	whole, err := r.Whole(ctx)
	if err == nil {
		r.loaded, r.area = nil, nil
	}
	return whole, err
}

// Whole loads the reader's whole model, once. It lasts until the reader is closed.
func (r *Reader) Whole(ctx context.Context) (whole *Whole, err error) {
	if r.loaded == nil {
		whole, err = r.loadFromView(ctx)
		if err != nil {
			return nil, err
		}
		r.loaded = whole
	}
	return r.loaded, nil
}

func (r *Reader) loadFromView(ctx context.Context) (_ *Whole, err error) {
	v, summary := r.View, r.Model.SummaryRecord(r.View)
	if err := r.budget().Restoring(r.rule.Settings, estimate.Stored(v.Head()).WithSummary(summary), int(summary.Order)); err != nil {
		return nil, err
	}
	edges := v.LoadGraph(ctx, r.area)
	memory := &embed.Memory{
		Graph: edges.Graph, Partition: summary.Partition(v),
		Rows: dense.New(int(summary.Order), r.rule.Settings.Dim), Missing: make([]bool, summary.Order),
	}
	for node, supernode := range memory.Partition.Supernode {
		if edges.Len(uint32(node)) > 0 && supernode == csr.None {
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
	whole := &Whole{IDs: v.LoadIDs(ctx), Nodes: v.Head().Nodes, Dim: r.rule.Settings.Dim, Summary: *summary}
	whole.Settings, whole.Graph, whole.Partition = r.Model.Settings, memory.Graph, memory.Partition
	whole.Device, whole.GPUFailure = r.Model.Device, r.Model.GPUFailure
	if r.Model.Settings.Inductive() || r.Model.Blend != nil {
		memory.IDs, memory.NodeFeatures = whole.IDs, loadFeatures(ctx, v)
	} else if r.rule.Perceptron != nil {
		memory.NodeFeatures = featuresWithoutRow(ctx, v, memory, edges.Exists)
	}
	if v.Err() != nil {
		return nil, v.Err()
	}
	whole.Restore, err = r.rule.Batch(ctx, memory, r.Env.Threads)
	whole.retain(r.area)
	return whole, err
}
