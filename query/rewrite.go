package query

import (
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/bulk"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

// rewrite makes a large import by staging a new edition of the graph and of each summary.
func (db *DB) rewrite(ctx context.Context, in *input) error {
	var stages []*store.Stage
	defer func() {
		for _, stage := range stages {
			stage.Close()
		}
	}()
	stage, err := db.graph.Stage(ctx)
	if err != nil {
		return err
	}
	stages = append(stages, stage)
	ctx = report.HoldingTurn(ctx)
	return db.graph.WriteAlone(ctx, func(w *store.Writer) error {
		db.reporter.For(ctx).Report("store", 0, 0)
		old := &w.View
		numbers, order := in.renumber(old.LoadIDs(ctx))
		stored := old.LoadGraph(ctx).Graph
		if err := old.Err(); err != nil {
			return err
		}
		if err := in.checkSums(func(u, v uint32) float64 { return weightIn(stored, numbers[u], numbers[v]) }); err != nil {
			return err
		}
		graph, edgeChanges := in.mergeEdges(stored, numbers, order)
		edition := store.NewEdition(stage, order)
		nodeChanges := in.putNodes(ctx, old, edition, numbers)
		if err := old.Err(); err != nil {
			return err
		}
		edges := edition.PutEdges(graph)
		if err := stage.Flush(); err != nil {
			return err
		}

		catalog := index.Read(old).Clone()
		var s *stagedSummary
		switch changes := old.Head().EdgeChanges + edgeChanges; {
		case in.Report.Placed > 0:
			s, err = db.stageImported(ctx, edges, in.partition(edges, numbers), changes)
		case catalog.Default == 0, edgeChanges > 0 && catalog.ImportedFor(index.Settings{}) == nil:
			s, err = db.summarize(ctx, edges, index.Settings{}, changes, db.options.Threads)
		}
		if err != nil {
			return err
		}
		if s != nil {
			stages = append(stages, s.stage)
			index.Install(w, s.stage, s.record, true)
			pruneSummaries(w)
		}
		for _, summary := range catalog.Summaries {
			if index.Read(old).Find(summary.Space) == nil {
				continue
			}
			partition := index.Extend(edges, summary.Partition(old), summary.Supernodes == old.Head().Nodes)
			if err := old.Err(); err != nil {
				return err
			}
			s, err := db.stageSummary(ctx, graph, partition, summary, db.options.Threads)
			if err != nil {
				return err
			}
			stages = append(stages, s.stage)
			succeed(w, summary.Space, s)
		}
		pruneSummaries(w)
		w.Replace(edition, edgeChanges, nodeChanges)
		return ctx.Err()
	})
}

// succeed puts an extended summary in the place of the old one, under the same models.
func succeed(w *store.Writer, old store.Space, s *stagedSummary) {
	index.Install(w, s.stage, s.record, index.Read(&w.View).Default == old)
	all := make([]uint32, s.partition.Count)
	for p := range all {
		all[p] = uint32(p)
	}
	models := editModels(w).Models
	for i := range models {
		if m := &models[i]; m.Summary == old {
			m.Summary = s.record.Space
			for _, table := range openRows(w, m) {
				table.seed(slices.Clone(all), s.superedges.Neighbors)
			}
		}
	}
}

// renumber gives each imported node its stored number, or else a vacant or new one.
func (in *input) renumber(stored []string) (numbers []uint32, order int) {
	known, vacant := make(map[string]uint32, len(stored)), []uint32(nil)
	for number, id := range slices.Backward(stored) {
		if id == "" {
			vacant = append(vacant, uint32(number))
		} else {
			known[id] = uint32(number)
		}
	}
	numbers, order = make([]uint32, len(in.IDs)), len(stored)
	for i, id := range in.IDs {
		number, found := known[id]
		switch {
		case found:
		case len(vacant) > 0:
			number, vacant = vacant[len(vacant)-1], vacant[:len(vacant)-1]
		default:
			number, order = uint32(order), order+1
		}
		numbers[i] = number
	}
	return numbers, order
}

// putNodes writes the stored and the imported nodes, and counts changes to labels, splits and features.
func (in *input) putNodes(ctx context.Context, old *store.View, edition *store.Edition, numbers []uint32) (changes int) {
	attributes := make(map[uint32]*bulk.Attributes, len(in.Attributes))
	for i, a := range in.Attributes {
		attributes[numbers[i]] = a
	}
	put := func(number uint32, stored store.Node) {
		node := described(stored, attributes[number])
		if !node.SameTarget(stored) {
			changes++
		}
		edition.PutNode(number, node)
	}
	for number, node := range old.Nodes(ctx) {
		put(number, node)
	}
	for i, number := range numbers {
		if !edition.Has(number) {
			put(number, store.Node{ID: in.IDs[i]})
		}
		if a := attributes[number]; a != nil && a.Indices != nil {
			features := store.Features{Indices: a.Indices, Values: a.Values}
			if number >= old.Head().Order || !features.Equal(old.Features(number)) {
				changes++
			}
			edition.PutFeatures(number, features)
		}
	}
	old.ScanFeatures(ctx, func(number uint32, features store.Features) {
		if a := attributes[number]; a == nil || a.Indices == nil {
			edition.PutFeatures(number, features)
		}
	})
	return changes
}

// mergeEdges returns the union of the stored and the imported edges, and how much it differs from the stored.
func (in *input) mergeEdges(stored *csr.Graph, numbers []uint32, order int) (merged *csr.Graph, changes float64) {
	if stored.Order() == 0 {
		return in.Graph, float64(in.Report.Edges)
	}
	var all csr.Edges
	for u := range uint32(stored.Order()) {
		targets, weights := stored.Neighbors(u)
		for i, v := range targets {
			if u < v {
				all.Add(u, v, csr.Weight(weights, i))
			}
		}
	}
	in.edges(numbers, func(u, v uint32, weight float64) {
		all.Add(u, v, weight)
		old := weightIn(stored, u, v)
		changes += math.Abs(1 - old/in.combine(old, weight))
	})
	return all.Graph(order, in.sum), changes
}

// weightIn returns an edge's weight, or 0 if g lacks the edge or its nodes.
func weightIn(g *csr.Graph, u, v uint32) float64 {
	var edges store.List
	if int(u) < g.Order() {
		edges.IDs, edges.Weights = g.Neighbors(u)
	}
	return edges.Find(v)
}
