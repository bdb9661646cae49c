package bulk

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

// Rewrite stores a large import by writing the graph and each summary again. No training may run meanwhile.
func (in *Batch) Rewrite(ctx context.Context, models *model.Manager) error {
	if err := in.moveEdges(); err != nil {
		return err
	}
	staging, err := models.Graph.NewStagingArea(ctx)
	if err != nil {
		return err
	}
	defer staging.Close()
	summaries := models.NewRebuild()
	defer summaries.Close()
	ctx = report.HoldingWriteLock(ctx)
	return models.Graph.WriteAlone(ctx, func(w *store.Writer) error {
		models.Reporter.For(ctx).Report("store", 0, 0)
		old := &w.View
		numbers, exists := in.renumber(old.LoadIDs(ctx))
		order := len(exists)
		stored := old.LoadGraph(ctx, in.Area).Graph
		if err := old.Err(); err != nil {
			return err
		}
		rewrite := store.NewRewrite(staging, order)
		graph, edgeChanges, err := in.merge(ctx, old, stored, rewrite, numbers, order)
		if err != nil {
			return err
		}

		// Badger's one writing goroutine bounds the storing, so the summaries are made meanwhile.
		nodeChanges, fork := 0, old.Fork()
		defer fork.Close()
		storing := parallel.Beside(models.Threads, func() {
			nodeChanges = in.putNodes(ctx, fork, rewrite, numbers) + in.putProperties(ctx, fork, rewrite, numbers)
			for name, value := range fork.Values(ctx) {
				rewrite.PutValue(name, value)
			}
			rewrite.PutEdges(graph)
		})
		defer storing.Abandon()

		edges := store.Lists{Graph: graph, Exists: exists}
		var given *csr.Partition
		if in.Report.Placed > 0 {
			given = new(in.partition(edges, numbers))
		}
		if err := summaries.Follow(ctx, in.Area, w, edges, given, edgeChanges); err != nil {
			return err
		}
		storing.Wait()
		if err := cmp.Or(fork.Err(), staging.Flush()); err != nil {
			return err
		}
		w.Replace(rewrite, edgeChanges, nodeChanges)
		return ctx.Err()
	})
}

// renumber gives each imported node its stored number, or else a vacant or new one. It also returns which numbers
// then have a node.
func (in *Batch) renumber(stored []string) (numbers []uint32, exists []bool) {
	exists = make([]bool, len(stored))
	known, vacant := make(map[string]uint32, len(stored)), []uint32(nil)
	for number, id := range slices.Backward(stored) {
		if id == "" {
			vacant = append(vacant, uint32(number))
		} else {
			known[id], exists[number] = uint32(number), true
		}
	}
	numbers = make([]uint32, len(in.IDs))
	for i, id := range in.IDs {
		number, found := known[id]
		switch {
		case found:
		case len(vacant) > 0:
			number, vacant = vacant[len(vacant)-1], vacant[:len(vacant)-1]
		default:
			number, exists = uint32(len(exists)), append(exists, true)
		}
		numbers[i], exists[number] = number, true
	}
	return numbers, exists
}

// putNodes writes the stored and the imported nodes, and counts changes to labels, splits and features.
func (in *Batch) putNodes(ctx context.Context, old *store.View, rewrite *store.Rewrite, numbers []uint32) (changes int) {
	attributes := make(map[uint32]*Attributes, len(in.Attributes))
	for i, a := range in.Attributes {
		attributes[numbers[i]] = a
	}
	put := func(number uint32, stored store.Node) {
		node := described(stored, attributes[number])
		if !node.SameLabelsAndSplit(stored) {
			changes++
		}
		rewrite.PutNode(number, node)
	}
	for number, node := range old.Nodes(ctx) {
		put(number, node)
	}
	for i, number := range numbers {
		if !rewrite.Has(number) {
			put(number, store.Node{ID: in.IDs[i]})
		}
		if a := attributes[number]; a != nil && a.Indices != nil {
			features := store.Features{Indices: a.Indices, Values: a.Values}
			if number >= old.Head().Order || !features.Equal(old.Features(number)) {
				changes++
			}
			rewrite.PutFeatures(number, features)
		}
	}
	old.ScanFeatures(ctx, func(number uint32, features store.Features) {
		if a := attributes[number]; a == nil || a.Indices == nil {
			rewrite.PutFeatures(number, features)
		}
	})
	return changes
}

// putProperties writes the stored and the imported properties, and counts changes to those that serve as features.
func (in *Batch) putProperties(ctx context.Context, old *store.View, rewrite *store.Rewrite, numbers []uint32) (changes int) {
	if in.FeatureProperties != nil {
		rewrite.SetFeatureProperties(*in.FeatureProperties)
	}
	changed := map[uint32]bool{}
	for i, a := range in.Attributes {
		if number := numbers[i]; a.Properties != nil {
			changed[number] = true
			stored := old.Properties(number)
			merged := edit.MergeProperties(maps.Clone(stored), a.Properties)
			if old.Head().FeaturesDiffer(stored, merged) {
				changes++
			}
			rewrite.PutProperties(number, in.IDs[i], merged)
		}
	}
	old.ScanProperties(ctx, func(number uint32, properties map[string]any) {
		if !changed[number] {
			rewrite.PutProperties(number, "", properties)
		}
	})
	return changes
}
