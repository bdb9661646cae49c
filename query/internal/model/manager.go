package model

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

// Env is what the application has allowed for long work, and where that work is reported.
type Env struct {
	Threads  int
	Device   string
	Budget   estimate.Budget
	Loads    *semaphore.Weighted // shares the budget among the readers that load a whole graph
	Spill    spill.Place
	Logger   *slog.Logger
	Reporter *report.Reporter

	Trainings meter.Meter
}

// A Manager keeps the summaries and models of one graph up to date with it.
type Manager struct {
	*Env
	Name  string // the graph's
	Graph *store.Graph

	// The graph's write lock guards the field writes, and the content of both sets.
	writes     *writeSet                // of a running training
	concurrent atomic.Pointer[writeSet] // of the writes during a long transaction
}

// Follow carries a transaction's changes into every summary and model.
func (k *Manager) Follow(w *store.Writer) {
	index.Start(w)
	k.writes.record(w.Changes())
	for _, summary := range index.Read(&w.View).Summaries {
		updateSummary(w, summary.TableGroup, w.Changes(), k.writes.supernodesOf(summary.TableGroup), k.concurrent.Load().supernodesOf(summary.TableGroup))
	}
}

// WriteOptimistic runs a long transaction while others go on, as [store.Graph.WriteOptimistic] does, and follows its changes.
func (k *Manager) WriteOptimistic(ctx context.Context, change func(*store.Writer) error, redo func(*store.Writer, store.Conflicts) error) error {
	var fork *Manager
	var concurrent *writeSet
	defer func() { k.concurrent.CompareAndSwap(concurrent, nil) }()
	follow := func(w *store.Writer, err error) error {
		if err = cmp.Or(err, ctx.Err()); err == nil {
			fork.Follow(w)
		}
		return err
	}
	return k.Graph.WriteOptimistic(ctx, store.OptimisticTx{
		Maintains: index.CatalogSlot,
		Began: func() {
			fork, concurrent = &Manager{writes: newWriteSet()}, newWriteSet()
			k.concurrent.Store(concurrent)
		},
		Change: func(w *store.Writer) error { return follow(w, change(w)) },
		Redo: func(w *store.Writer, now *store.View, parts store.Conflicts) error {
			index.AdvanceSteps(w, now)
			return follow(w, redo(w, parts))
		},
		Ending: func() {
			// The transaction's summaries take the place of the others', so a training must look where either has changed.
			k.concurrent.Store(nil)
			if k.writes != nil {
				k.writes.others = append(k.writes.others, fork.writes, concurrent)
			}
		},
	})
}

// WithView runs read on a snapshot of a graph. A storage error takes precedence over read's, which it may have caused.
func WithView(graph *store.Graph, read func(*store.View) error) error {
	v, err := graph.View()
	if err != nil {
		return err
	}
	defer v.Close()
	err = read(v)
	return cmp.Or(v.Err(), err)
}
