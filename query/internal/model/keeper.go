package model

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/gelsumm/gelsumm/index"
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
	Logger   *slog.Logger
	Reporter *report.Reporter

	Trainings meter.Meter
}

// A Keeper keeps the summaries and models of one graph in step with it.
type Keeper struct {
	*Env
	Name  string // the graph's
	Graph *store.Graph

	watch watch // the graph's turn guards it
}

// Follow carries a transaction's changes into every summary and model.
func (k *Keeper) Follow(w *store.Writer) {
	index.Start(w)
	k.watch.sawNodes(w.Changes())
	for _, summary := range index.Read(&w.View).Summaries {
		k.updateSummary(w, summary.Space, w.Changes())
	}
}

// Look runs read on a snapshot of a graph. An error in storage comes first, as it may have misled read.
func Look(ctx context.Context, graph *store.Graph, read func(*store.View) error) error {
	v, err := graph.ViewContext(ctx)
	if err != nil {
		return err
	}
	defer v.Close()
	err = read(v)
	return cmp.Or(v.Err(), err)
}
