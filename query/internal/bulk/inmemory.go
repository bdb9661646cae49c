package bulk

import (
	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/model"
)

// InMemory returns the batch as a graph on which to train a model with these settings.
func (in *Batch) InMemory(settings embed.Settings) (_ model.MemoryGraph, err error) {
	if in.Graph == nil {
		in.Graph, err = in.types.Graph(in.Area, len(in.IDs), positive(in.typed))
		if err != nil {
			return model.MemoryGraph{}, err
		}
	}
	graph := model.MemoryGraph{Data: &embed.Data{IDs: in.IDs, Graph: in.Graph}, Size: in.Size, Area: in.Area, Move: in.moveEdges}
	if settings.UsesFeatures() {
		graph.Data = in.data()
	}
	if in.Report.Placed > 0 {
		graph.Given = &in.Partition
	}
	return graph, nil
}

// data returns what a model that uses features trains on, but for the partition.
func (in *Batch) data() *embed.Data {
	order := len(in.IDs)
	data := &embed.Data{Graph: in.Graph, IDs: in.IDs, Labels: make([][]string, order), Splits: make([]string, order)}
	entries := 0
	for _, a := range in.Attributes {
		entries += len(a.Indices)
	}
	features := model.FeatureRows{Sparse: dense.Sparse{Indices: make([]uint32, 0, entries), Values: make([]float32, 0, entries)}}
	for number := range uint32(order) {
		if a := in.Attributes[number]; a != nil {
			data.Labels[number], data.Splits[number] = edit.LabelSet(a.Labels), a.Split
			features.Put(number, a.Indices, a.Values)
		}
	}
	data.Features = features.UpTo(order)
	return data
}
