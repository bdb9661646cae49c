package model

import (
	"context"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
)

// A Whole is a model in memory with its graph, from which any vector can be restored without the database.
type Whole struct {
	IDs        []string // by number; empty for a vacant one
	Nodes, Dim int
	Settings   embed.Settings
	Summary    index.Summary
	Graph      *csr.Graph
	Partition  csr.Partition
	Restore    func(node uint32, vector []float32) embed.Outcome // adds to a zeroed vector; safe for concurrent use
}

// Whole loads the reader's whole model, once.
func (r *Reader) Whole(ctx context.Context) (whole *Whole, err error) {
	if r.whole == nil {
		if whole, err = r.load(ctx); err != nil {
			return nil, err
		}
		r.whole = whole
	}
	return r.whole, nil
}

func (r *Reader) load(ctx context.Context) (*Whole, error) {
	v, summary := r.View, r.Model.SummaryRecord(r.View)
	if err := r.Env.Budget.Restoring(r.rule.Settings, estimate.Stored(v.Head()), int(summary.Order)); err != nil {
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
	whole := &Whole{IDs: v.LoadIDs(ctx), Nodes: v.Head().Nodes, Dim: r.rule.Settings.Dim, Summary: *summary}
	whole.Settings, whole.Graph, whole.Partition = r.Model.Settings, memory.Graph, memory.Partition
	if r.Model.Settings.Inductive() || r.Model.Blend != nil {
		memory.IDs, memory.NodeFeatures = whole.IDs, loadFeatures(ctx, v)
	}
	if v.Err() != nil {
		return nil, v.Err()
	}
	var err error
	whole.Restore, err = r.rule.Batch(ctx, memory, r.Env.Threads)
	return whole, err
}
