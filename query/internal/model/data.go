package model

import (
	"context"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/features"
	"github.com/gelsumm/gelsumm/store"
)

// loadData reads what a model that uses features trains on, but for the partition.
func loadData(ctx context.Context, area *spill.Area, v *store.View, settings embed.Settings) *embed.Data {
	head := v.Head()
	data := &embed.Data{
		Graph: v.LoadGraph(ctx, area).Graph, Loop: head.TypicalWeight(), Features: loadFeatures(ctx, v, settings),
	}
	if !settings.Neural() {
		return data
	}
	data.IDs, data.Labels, data.Splits = make([]string, head.Order), make([][]string, head.Order), make([]string, head.Order)
	for number, node := range v.Nodes(ctx) {
		data.IDs[number], data.Labels[number], data.Splits[number] = node.ID, node.Labels, node.Split
	}
	return data
}

func (e *Env) warnOfIgnoredFeatures(settings embed.Settings) {
	e.Logger.Warn("the vectors of " + settings.Model + " leave out the nodes' features, which the recommender and the model blend use")
}

// loadFeatures returns what Reader.Features gives for each node.
func loadFeatures(ctx context.Context, v *store.View, settings embed.Settings) dense.Sparse {
	var rows FeatureRows
	put := func(number uint32, f store.Features) { rows.Put(number, f.Indices, f.Values) }
	if settings.Untrained() {
		v.ScanFeatures(ctx, put)
	} else {
		features.Scan(ctx, v, put)
	}
	return rows.UpTo(int(v.Head().Order))
}

// featuresWithoutRow returns the features that a perceptron may read: those of the nodes that have no row.
func featuresWithoutRow(ctx context.Context, v *store.View, m *embed.Memory, exists []bool) dense.Sparse {
	rowless, needed := make([]bool, len(exists)), false
	for node, supernode := range m.Partition.Supernode {
		rowless[node] = exists[node] && (supernode == csr.None || m.Missing[supernode])
		needed = needed || rowless[node]
	}
	var rows FeatureRows
	if needed {
		features.Scan(ctx, v, func(number uint32, f store.Features) {
			if rowless[number] {
				rows.Put(number, f.Indices, f.Values)
			}
		})
	}
	return rows.UpTo(len(exists))
}

// FeatureRows collects the features of nodes in the order of their numbers.
type FeatureRows struct{ dense.Sparse }

// Put adds the row of a node whose number is above all so far.
func (f *FeatureRows) Put(number uint32, indices []uint32, values []float32) {
	f.UpTo(int(number))
	f.Indices, f.Values = append(f.Indices, indices...), append(f.Values, values...)
	if len(indices) > 0 {
		f.Cols = max(f.Cols, int(indices[len(indices)-1])+1)
	}
}

// UpTo ends every row below rows, and returns the matrix of those.
func (f *FeatureRows) UpTo(rows int) dense.Sparse {
	for f.Rows = rows; len(f.Offsets) <= rows; {
		f.Offsets = append(f.Offsets, len(f.Indices))
	}
	return f.Sparse
}
