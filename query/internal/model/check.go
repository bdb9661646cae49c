package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

// Findings is the damage to what can be derived from the graph.
type Findings struct {
	Err            error
	DefaultSummary bool
	Models         []embed.Settings
}

// Examine checks a graph, and its summaries and models against it. Damage to the graph itself goes to the view's Err.
// The error is a failure to spill, which says nothing about damage.
func Examine(ctx context.Context, area *spill.Area, v *store.View) (found Findings, err error) {
	edges, catalog, models := v.CheckGraph(ctx, area), index.Read(v), Read(v).Models
	if v.Err() != nil || !v.Head().Exists() {
		return found, nil
	}
	// sound runs a check on a view of its own, so that its failure does not stop the others.
	sound := func(what string, space store.TableGroup, check func(*store.View) error) bool {
		own := v.Fork()
		defer own.Close()
		if !slices.Contains(v.Head().TableGroups, space) {
			own.Damaged("it is missing")
		} else {
			err = cmp.Or(err, check(own))
		}
		if errors.Is(own.Err(), spill.ErrFailed) {
			err = own.Err()
		} else if own.Err() != nil {
			found.Err = errors.Join(found.Err, fmt.Errorf("%s: %w", what, own.Err()))
		}
		return own.Err() == nil
	}
	soundSummaries := map[store.TableGroup]bool{}
	for _, s := range catalog.Summaries {
		soundSummaries[s.TableGroup] = sound("summary", s.TableGroup, func(v *store.View) error { return index.Check(ctx, area, v, &s, edges) })
	}
	found.DefaultSummary = !soundSummaries[catalog.Default]
	if catalog.Find(catalog.Default) == nil {
		found.Err = errors.Join(found.Err, fmt.Errorf("%w: there is no default summary", store.ErrDamaged))
	}
	for _, m := range models {
		check := func(v *store.View) error {
			m.check(ctx, v)
			return nil
		}
		if !m.Settings.Untrained() && (!sound("model "+m.Settings.Model, m.TableGroup, check) || !soundSummaries[m.Summary]) {
			found.Models = append(found.Models, m.Settings)
		}
	}
	return found, err
}

// check verifies that each of the model's rows is finite and belongs to a supernode, and that its network or projection is complete.
func (m *Model) check(ctx context.Context, v *store.View) {
	members := m.SummaryRecord(v).Partition(v).Members()
	checkRow := func(supernode uint32, row []float32) {
		if int(supernode) >= members.Order() || members.Len(supernode) == 0 {
			v.Damaged("supernode %d has a row but no members", supernode)
		}
		if !dense.Finite(row) {
			v.Damaged("the row of supernode %d is not finite", supernode)
		}
	}
	for _, letter := range m.tables() {
		m.table(v, letter).Scan(ctx, checkRow)
	}
	if share := m.sketch(v); !(share >= 0 && share <= 1) {
		v.Damaged("the sketch has a share of %v", share)
	}
	if m.Neural != nil {
		m.readNetwork(v)
	}
	if m.Blend != nil {
		m.readProjection(v)
	}
}

// ReplaceDefaultSummary summarizes the graph anew, and blocks writes until it is done.
func (k *Manager) ReplaceDefaultSummary(ctx context.Context) error {
	area := spill.New(k.Spill)
	defer area.Close()
	var s *stagedSummary
	defer func() {
		if s != nil {
			s.stage.Close()
		}
	}()
	ctx = report.HoldingWriteLock(ctx)
	return k.Graph.WriteAlone(ctx, func(w *store.Writer) (err error) {
		k.Budget.WithArea(area).Scanning(estimate.Stored(w.Head()))
		edges := w.LoadGraph(ctx, area)
		if w.Err() != nil {
			return w.Err()
		}
		s, err = k.summarizeByDefault(ctx, area, edges, w.Head().EdgeChanges)
		if err != nil {
			return err
		}
		index.Install(w, s.stage, s.record, true)
		pruneSummaries(w)
		return nil
	})
}
