package model

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store"
)

// A Rebuild brings a graph's summaries and models over to a rewritten graph.
type Rebuild struct {
	manager *Manager
	stages  []*store.StagingArea
}

// NewRebuild returns a rebuild, which its user closes after the transaction.
func (k *Manager) NewRebuild() *Rebuild { return &Rebuild{manager: k} }

// Close ends the rebuild. What the transaction did not commit is deleted in the background.
func (r *Rebuild) Close() {
	for _, stage := range r.stages {
		stage.Close()
	}
}

// Follow makes a new default summary of the rewrite's edges, or takes the given partition for it, and
// extends the summaries that models use. Call it before the rewrite replaces the graph, from which it differs by edgeChanges.
func (r *Rebuild) Follow(ctx context.Context, area *spill.Area, w *store.Writer, edges store.Lists, given *csr.Partition, edgeChanges float64) error {
	k, old := r.manager, &w.View
	catalog := index.Read(old).Clone()
	var s *stagedSummary
	var err error
	switch changes := old.Head().EdgeChanges + edgeChanges; {
	case given != nil:
		s, err = k.stageImported(ctx, area, edges, *given, changes)
	case catalog.Default == 0, edgeChanges > 0 && catalog.ImportedFor(index.Settings{}) == nil:
		s, err = k.summarizeByDefault(ctx, area, edges, changes)
	}
	if err != nil {
		return err
	}
	if s != nil {
		r.stages = append(r.stages, s.stage)
		index.Install(w, s.stage, s.record, true)
		pruneSummaries(w)
	}
	for _, summary := range catalog.Summaries {
		if index.Read(old).Find(summary.TableGroup) == nil {
			continue
		}
		partition := index.Extend(edges, summary.Partition(old), summary.Supernodes == summary.Members(old.Head()))
		if err := old.Err(); err != nil {
			return err
		}
		s, err := k.stageSummary(ctx, area, edges, partition, summary, k.Threads)
		if err != nil {
			return err
		}
		r.stages = append(r.stages, s.stage)
		replaceSummary(w, summary.TableGroup, s)
	}
	pruneSummaries(w)
	return nil
}

// replaceSummary puts an extended summary in the place of the old one, under the same models.
func replaceSummary(w *store.Writer, old store.TableGroup, s *stagedSummary) {
	index.Install(w, s.stage, s.record, index.Read(&w.View).Default == old)
	all := make([]uint32, s.partition.Count)
	for p := range all {
		all[p] = uint32(p)
	}
	models := edit(w).Models
	for i := range models {
		if m := &models[i]; m.Summary == old {
			m.Summary = s.record.TableGroup
			for _, table := range openRows(w, m) {
				table.fillMissing(slices.Clone(all), s.superedges.Neighbors)
			}
		}
	}
}
