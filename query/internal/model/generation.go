package model

import (
	"cmp"
	"context"
	"time"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/query/internal/features"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/store"
)

// A Request asks for a model to be brought up to date.
type Request struct {
	Settings embed.Settings // resolved
	Threads  int
	AsLast   bool // reads use this model from now on
	Afresh   bool // trust nothing stored of the model or its summary
	Quiet    bool // the caller reads the features itself, so it needs no warning that the model ignores them
}

// A generation is one training on its way from a snapshot to being published.
type generation struct {
	model     Model
	staged    *stagedSummary // nil if it trains on a live summary
	partition csr.Partition
	trained   embed.Trained
	members   *csr.Graph // of a neural model, under which every supernode with members has a row
}

// row returns a supernode's trained row, or nil if training gave it none.
func (g *generation) row(letter byte, supernode uint32) []float32 {
	row := g.trained.Rows.Row(int(supernode))
	if letter == scoresTable {
		row = g.trained.Scores.Row(int(supernode))
	}
	if g.members == nil && !dense.AllZero(row) || g.members != nil && g.members.Len(supernode) > 0 {
		return row
	}
	return nil
}

// Train carries out a request. No other training, nor a Rewrite, may run on the graph meanwhile.
func (k *Manager) Train(ctx context.Context, request Request) (err error) {
	if request.Settings.Untrained() {
		return k.chooseFeatures(ctx, request)
	}
	area := spill.New(k.Spill)
	defer area.Close()
	upToDate := false
	err = k.Graph.WriteAlone(ctx, func(w *store.Writer) error {
		index.Start(w)
		upToDate = !request.Afresh && k.adoptSettings(w, request)
		if !upToDate {
			k.writes = newWriteSet()
		}
		return nil
	})
	defer k.Graph.WithWriteLock(func() { k.writes = nil })
	if err != nil || upToDate {
		return err
	}
	if err := embed.CheckLinked(request.Settings); err != nil {
		return err
	}
	defer k.Trainings.Record(meter.Now(), &err)
	began := time.Now()
	return WithView(k.Graph, func(then *store.View) error {
		g := &generation{}
		plan, data, err := k.prepare(ctx, area, then, request)
		if err != nil {
			return err
		}
		refreshing := !request.AsLast && Read(then).Find(request.Settings.Model) != nil
		if data == nil && !refreshing && !request.Quiet && features.Any(ctx, then) {
			k.warnOfIgnoredFeatures(request.Settings)
		}
		summary, err := k.loadSummary(ctx, area, then, g, request, plan)
		if g.staged != nil {
			defer g.staged.stage.Close()
		}
		if err == nil && plan.MaxSupernodes > 0 && g.partition.Count > plan.MaxSupernodes { // its components needed more
			err = k.Budget.WithArea(area).TrainingOn(ctx, then, request.Settings, &g.staged.record, data)
		}
		if err = cmp.Or(then.Err(), err); err != nil {
			return err
		}
		head := then.Head()
		if data != nil {
			data.Partition = g.partition
		}
		g.trained, err = embed.Train(ctx, embed.Job{
			Summary: summary, Data: data, Nodes: g.partition.CountMembers(), Edges: head.Edges, Settings: request.Settings, Threads: request.Threads,
			Device: k.Device, Progress: k.Reporter.For(ctx), Logger: k.Logger, Area: area,
		})
		if err != nil {
			return err
		}
		g.model.Device, g.model.GPUFailure = g.trained.Device, g.trained.GPUFailure
		if request.Settings.Neural() {
			g.members = g.partition.Members()
			g.model.Neural = &Neural{Report: g.trained.Report, Perceptron: g.trained.Network.Perceptron != nil, Nodes: head.Nodes, NodeChanges: head.NodeChanges}
		}
		if g.trained.Projection != nil {
			g.model.Blend = &Blend{Nodes: head.Nodes, NodeChanges: head.NodeChanges}
		}
		g.model.Settings, g.model.Loop = request.Settings, head.TypicalWeight()
		g.model.Edges, g.model.EdgeChanges = head.Edges, head.EdgeChanges
		if old := Read(then).Find(request.Settings.Model); old != nil && !request.Afresh {
			if err := g.alignTo(then, old, data, request.Threads); err != nil {
				return err
			}
		}
		if err := k.publish(ctx, then, g, request); err != nil {
			return err
		}
		k.Logger.Info("trained", "graph", k.Name, "model", request.Settings.Model,
			"generation", g.model.Generation, "took", time.Since(began))
		return nil
	})
}

// prepare plans a training within the budget, and loads the data of a model that uses features.
func (k *Manager) prepare(ctx context.Context, area *spill.Area, then *store.View, request Request) (estimate.Plan, *embed.Data, error) {
	budget, stored := k.Budget.WithArea(area), k.storedSummary(then, request)
	plan, err := budget.Training(ctx, then, request.Settings, stored, nil)
	if err != nil || !request.Settings.UsesFeatures() {
		return plan, nil, err
	}
	spilled, data := area.Started(), loadData(ctx, area, then, request.Settings)
	if err := cmp.Or(then.Err(), data.Check(request.Settings)); err != nil {
		return plan, nil, err
	}
	plan, err = budget.Training(ctx, then, request.Settings, stored, data)
	if err == nil && !spilled {
		err = data.Graph.MoveTo(area)
	}
	return plan, data, err
}

// adoptSettings reports whether the stored model needs no training to meet the request, and if so meets it.
func (k *Manager) adoptSettings(w *store.Writer, request Request) bool {
	stored := Read(&w.View).Find(request.Settings.Model)
	if stored == nil || stored.Drift(w.Head()) > 0 || stored.SummaryRecord(&w.View).LoweredBelow(k.Budget.Limit()) {
		return false
	}
	if s := index.Read(&w.View).ImportedFor(summarySettings(request.Settings)); s != nil && s.TableGroup != stored.Summary {
		return false
	}
	m := *stored
	if !m.Settings.Neural() { // these then only affect reads
		m.Settings.Refine, m.Settings.Hops = request.Settings.Refine, request.Settings.Hops
	}
	if m.Settings != request.Settings {
		return false
	}
	edit(w).put(m, request.AsLast)
	return true
}

// storedSummary returns the summary to train on, or nil if none will do.
func (k *Manager) storedSummary(then *store.View, request Request) *index.Summary {
	settings := summarySettings(request.Settings)
	if s := index.Read(then).ImportedFor(settings); s != nil || request.Afresh {
		return s
	}
	if s := index.Read(then).Reusable(settings, then.Head()); s != nil && !s.LoweredBelow(k.Budget.Limit()) {
		return s
	}
	return nil
}

// loadSummary returns the W to train on: the stored summary's, or else a new one's.
func (k *Manager) loadSummary(ctx context.Context, area *spill.Area, then *store.View, g *generation, request Request, plan estimate.Plan) (*csr.Graph, error) {
	if stored := plan.Stored; stored != nil {
		g.model.Summary, g.partition = stored.TableGroup, stored.Partition(then)
		return stored.Load(ctx, area, then)
	}
	edges := then.LoadGraph(ctx, area)
	if err := then.Err(); err != nil {
		return nil, err
	}
	staged, err := k.summarize(ctx, area, edges, summarySettings(request.Settings), plan.MaxSupernodes, then.Head().EdgeChanges, request.Threads)
	if err != nil {
		return nil, err
	}
	g.staged, g.model.Summary, g.partition = staged, staged.record.TableGroup, staged.partition
	superedges := staged.superedges
	staged.superedges = nil // so that it can be freed after the training
	return superedges, nil
}

// anchors is about how many nodes an alignment goes by: many for each dimension, at a cost that does not grow with the graph.
const anchors = 8192

// alignTo turns the new rows to agree with the old generation's, going by a sample of the nodes.
func (g *generation) alignTo(then *store.View, old *Model, data *embed.Data, threads int) error {
	dim := g.model.Settings.Dim
	if old.Settings.Dim != dim {
		return nil
	}
	if old.Settings.Inductive() {
		if encoder := old.network(then).encoder; encoder != nil {
			return g.trained.Network.Align(g.model.Settings, encoder, data, threads)
		}
		return then.Err()
	}
	membership, rows := index.Membership(then, old.Summary), old.Rows(then)
	var from, to [][]float32
	supernodes := g.partition.Supernode
	for _, node := range sample.Spaced(len(supernodes), anchors, func(node uint32) bool { return supernodes[node] != csr.None }) {
		was := membership.At(node)
		if was == csr.None {
			continue
		}
		if now, before := g.row(rowsTable, supernodes[node]), rows.At(was); now != nil && before != nil {
			from, to = append(from, now), append(to, before)
		}
	}
	if p := g.trained.Projection; p != nil {
		now, before := projectionPairs(p, old.projection(then), data)
		from, to = append(from, now...), append(to, before...)
		g.trained.Projection = p.Transformed(dense.Align(dense.Identity(dim), from, to, threads), threads)
	}
	if p := g.trained.Network.Perceptron; p != nil {
		now, before := perceptronPairs(p, old.network(then).perceptron, data)
		from, to = append(from, now...), append(to, before...)
		g.trained.Network.Perceptron = p.Rotated(dense.Align(dense.Identity(dim), from, to, threads))
	}
	g.trained.Rows = dense.Align(g.trained.Rows, from, to, threads)
	return nil
}

// publish stages the rows, brings them and their summary up to date with the writes since the snapshot,
// and in one commit makes both current.
func (k *Manager) publish(ctx context.Context, then *store.View, g *generation, request Request) error {
	stage, err := k.Graph.NewStagingArea(ctx)
	if err != nil {
		return err
	}
	defer stage.Close()
	for _, letter := range g.model.tables() {
		for supernode := range uint32(g.trained.Rows.Rows) {
			if row := g.row(letter, supernode); row != nil {
				stage.PutRow(letter, supernode, row)
			}
		}
	}
	if g.trained.Sketch > 0 {
		stage.PutRow(sketchTable, 0, []float32{g.trained.Sketch})
	}
	if g.model.Neural != nil {
		stage.PutBlob(networkTable, &g.trained.Network)
	}
	if g.model.Blend != nil {
		stage.PutBlob(projectionTable, g.trained.Projection)
	}
	if err := cmp.Or(then.Err(), stage.Flush()); err != nil {
		return err
	}
	g.model.TableGroup = stage.TableGroup
	return k.replayAndPublish(ctx, then, g, stage, func(w *store.Writer) {
		w.Adopt(stage)
		models := edit(w)
		if old := models.Find(request.Settings.Model); old != nil {
			w.Drop(old.TableGroup)
		}
		models.Generations++
		g.model.Generation = models.Generations
		models.put(g.model, request.AsLast)
		if g.staged != nil {
			index.Install(w, g.staged.stage, g.staged.record, g.staged.record.Settings == index.Settings{})
		}
	})
}
