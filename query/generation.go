package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/store"
)

// order asks for a model to be brought up to date.
type order struct {
	settings Settings // resolved
	threads  int
	asLast   bool // reads use this model from now on
	afresh   bool // trust nothing stored of the model or its summary
}

// A generation is one training on its way from a snapshot to being published.
type generation struct {
	model     model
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
	if g.members == nil && !allZero(row) || g.members != nil && g.members.Len(supernode) > 0 {
		return row
	}
	return nil
}

func allZero(row []float32) bool {
	return !slices.ContainsFunc(row, func(x float32) bool { return x != 0 })
}

// train carries out an order. It runs in its turn on db.trainings.
func (db *DB) train(ctx context.Context, o order) error {
	upToDate := false
	err := db.graph.WriteAlone(ctx, func(w *store.Writer) error {
		index.Start(w)
		if upToDate = !o.afresh && adoptSettings(w, o); !upToDate {
			db.watch = watch{nodes: numberSet{}, supernodes: map[store.Space]numberSet{}}
		}
		return nil
	})
	defer db.graph.Between(func() { db.watch = watch{} })
	if err != nil || upToDate {
		return err
	}
	if err := embed.CheckLinked(o.settings); err != nil {
		return err
	}
	began := time.Now()
	return db.view(ctx, func(then *store.View) error {
		g := &generation{}
		stored := storedSummary(then, o)
		if err := db.admitOrder(ctx, then, o, stored, nil); err != nil {
			return err
		}
		var data *embed.Data
		if o.settings.Neural() {
			data = loadData(ctx, then)
			if err := cmp.Or(then.Err(), data.Check(o.settings), db.admitOrder(ctx, then, o, stored, data)); err != nil {
				return err
			}
		}
		summary, err := db.loadSummary(ctx, then, g, o, stored)
		if g.staged != nil {
			defer g.staged.stage.Close()
		}
		if err = cmp.Or(then.Err(), err); err != nil {
			return err
		}
		head := then.Head()
		if data != nil {
			data.Partition, g.members = g.partition, g.partition.Members()
		}
		g.trained, err = embed.Train(ctx, embed.Job{
			Summary: summary, Data: data, Nodes: head.Nodes, Settings: o.settings, Threads: o.threads,
			Device: db.options.Device, Progress: db.reporter.For(ctx), Logger: db.options.Logger,
		})
		if err != nil {
			return err
		}
		if g.model.Device = g.trained.Device; data != nil {
			g.model.Neural = &neuralRecord{Fit: g.trained.Fit, Nodes: head.Nodes, NodeChanges: head.NodeChanges}
		}
		g.model.Settings, g.model.Loop = o.settings, head.TypicalWeight()
		g.model.Edges, g.model.EdgeChanges = head.Edges, head.EdgeChanges
		if old := readModels(then).find(o.settings.Model); old != nil && !o.afresh {
			if err := g.alignTo(then, old, data, o.threads); err != nil {
				return err
			}
		}
		if err := db.publish(ctx, then, g, o); err != nil {
			return err
		}
		db.options.Logger.Info("trained", "graph", db.name, "model", o.settings.Model,
			"generation", g.model.Generation, "took", time.Since(began))
		return nil
	})
}

// adoptSettings reports whether the stored model needs no training to meet the order, and if so meets it.
func adoptSettings(w *store.Writer, o order) bool {
	stored := readModels(&w.View).find(o.settings.Model)
	if stored == nil || stored.drift(w.Head()) > 0 {
		return false
	}
	if s := index.Read(&w.View).ImportedFor(summarySettings(o.settings)); s != nil && s.Space != stored.Summary {
		return false
	}
	m := *stored
	if !m.Settings.Neural() { // these then only affect reads
		m.Settings.Refine, m.Settings.Hops = o.settings.Refine, o.settings.Hops
	}
	if m.Settings != o.settings {
		return false
	}
	editModels(w).put(m, o.asLast)
	return true
}

// storedSummary returns the summary to train on, or nil if none will do.
func storedSummary(then *store.View, o order) *index.Summary {
	settings := summarySettings(o.settings)
	if s := index.Read(then).ImportedFor(settings); s != nil || o.afresh {
		return s
	}
	return index.Read(then).Reusable(settings, then.Head())
}

// loadSummary returns the W to train on: the stored summary's, or else a new one's.
func (db *DB) loadSummary(ctx context.Context, then *store.View, g *generation, o order, stored *index.Summary) (*csr.Graph, error) {
	if stored != nil {
		g.model.Summary, g.partition = stored.Space, stored.Partition(then)
		return stored.Load(ctx, then), nil
	}
	edges := then.LoadGraph(ctx)
	if err := then.Err(); err != nil {
		return nil, err
	}
	staged, err := db.summarize(ctx, edges, summarySettings(o.settings), then.Head().EdgeChanges, o.threads)
	if err != nil {
		return nil, err
	}
	g.staged, g.model.Summary, g.partition = staged, staged.record.Space, staged.partition
	superedges := staged.superedges
	staged.superedges = nil // so that it can be freed after the training
	return superedges, nil
}

// alignTo turns the new rows to agree with the old generation's, going by a sample of the nodes.
func (g *generation) alignTo(then *store.View, old *model, data *embed.Data, threads int) error {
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
	const anchors = 8192
	membership, rows := index.Membership(then, old.Summary), old.rows(then)
	var from, to [][]float32
	for node := 0; node < len(g.partition.Supernode); node += 1 + len(g.partition.Supernode)/anchors {
		supernode := g.partition.Supernode[node]
		if supernode == csr.None {
			continue
		}
		if now, before := g.row(rowsTable, supernode), rows.At(membership.At(uint32(node))); now != nil && before != nil {
			from, to = append(from, now), append(to, before)
		}
	}
	g.trained.Rows = dense.Align(g.trained.Rows, from, to, threads)
	return nil
}

// publish stages the rows, and in one commit makes them and their summary current and brings both
// up to date with the writes since the snapshot.
func (db *DB) publish(ctx context.Context, then *store.View, g *generation, o order) error {
	stage, err := db.graph.Stage(ctx)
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
	if g.model.Neural != nil {
		stage.PutBlob(networkTable, &g.trained.Network)
	}
	if err := cmp.Or(then.Err(), stage.Flush()); err != nil {
		return err
	}
	g.model.Space = stage.Space
	return db.graph.WriteAlone(ctx, func(w *store.Writer) error {
		watched := db.watch
		db.watch = watch{}
		w.Adopt(stage)
		models := editModels(w)
		if old := models.find(o.settings.Model); old != nil {
			w.Drop(old.Space)
		}
		models.Generations++
		g.model.Generation = models.Generations
		models.put(g.model, o.asLast)
		if g.staged != nil {
			index.Install(w, g.staged.stage, g.staged.record, g.staged.record.Settings == index.Settings{})
			db.updateSummary(w, g.model.Summary, changesSince(then, &w.View, watched.nodes))
		} else {
			for _, table := range openRows(w, &g.model) {
				catchUpRows(then, w, g, table, watched.nodes, watched.supernodes[g.model.Summary])
			}
		}
		pruneSummaries(w)
		return then.Err()
	})
}
