package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/store"
)

// Check verifies the database's files against their checksums, and this graph, its summaries and its
// models against each other. What it finds is an ErrDamaged. Reads and writes go on meanwhile.
func (db *DB) Check(ctx context.Context) error {
	found, err := db.examine(ctx)
	return cmp.Or(err, found.err)
}

// Repair rebuilds the summaries and retrains the models that Check finds damaged, and returns
// how many those were. Damage to the files or to the graph itself needs a backup, and is returned.
func (db *DB) Repair(ctx context.Context) (rebuilt int, err error) {
	if db.connectedTo != "" {
		return db.forward(ctx, request{Verb: "repair"})
	}
	err = db.exclusively(ctx, false, func(ctx context.Context) error {
		found, err := db.examine(ctx)
		if err != nil {
			return err
		}
		if found.defaultSummary {
			if err := db.replaceDefaultSummary(ctx); err != nil {
				return err
			}
			rebuilt++
		}
		for _, settings := range found.models {
			if err := db.train(ctx, order{settings: settings, threads: db.options.Threads, afresh: true}); err != nil {
				return err
			}
			rebuilt++
		}
		return nil
	})
	return rebuilt, err
}

// findings is the damage to what can be derived from the graph.
type findings struct {
	err            error
	defaultSummary bool
	models         []Settings
}

// examine returns as its error whatever cannot be rebuilt.
func (db *DB) examine(ctx context.Context) (found findings, err error) {
	if err := db.store.Verify(ctx); err != nil {
		return found, err
	}
	err = db.view(ctx, func(v *store.View) error {
		edges, catalog, models := v.CheckGraph(ctx), index.Read(v), readModels(v).Models
		if v.Err() != nil || !v.Head().Exists() {
			return nil
		}
		// sound runs a check on a view of its own, so that its failure does not stop the others.
		sound := func(what string, space store.Space, check func(*store.View)) bool {
			own := v.Fork()
			defer own.Close()
			if !slices.Contains(v.Head().Spaces, space) {
				own.Damaged("it is missing")
			} else {
				check(own)
			}
			if own.Err() != nil {
				found.err = errors.Join(found.err, fmt.Errorf("%s: %w", what, own.Err()))
			}
			return own.Err() == nil
		}
		soundSummaries := map[store.Space]bool{}
		for _, s := range catalog.Summaries {
			soundSummaries[s.Space] = sound("summary", s.Space, func(v *store.View) { index.Check(ctx, v, &s, edges) })
		}
		if found.defaultSummary = !soundSummaries[catalog.Default]; catalog.Find(catalog.Default) == nil {
			found.err = errors.Join(found.err, fmt.Errorf("%w: there is no default summary", ErrDamaged))
		}
		for _, m := range models {
			if !sound("model "+m.Settings.Model, m.Space, func(v *store.View) { m.check(ctx, v) }) || !soundSummaries[m.Summary] {
				found.models = append(found.models, m.Settings)
			}
		}
		return ctx.Err()
	})
	return found, err
}

// check verifies that each of the model's rows is finite and belongs to a supernode, and that its network is whole.
func (m *model) check(ctx context.Context, v *store.View) {
	members := m.summary(v).Partition(v).Members()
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
	if m.Neural != nil {
		m.readNetwork(v)
	}
}

func (db *DB) replaceDefaultSummary(ctx context.Context) error {
	var s *stagedSummary
	defer func() {
		if s != nil {
			s.stage.Close()
		}
	}()
	ctx = report.HoldingTurn(ctx)
	return db.graph.WriteAlone(ctx, func(w *store.Writer) (err error) {
		edges := w.LoadGraph(ctx)
		if w.Err() != nil {
			return w.Err()
		}
		if s, err = db.summarize(ctx, edges, index.Settings{}, w.Head().EdgeChanges, db.options.Threads); err != nil {
			return err
		}
		index.Install(w, s.stage, s.record, true)
		pruneSummaries(w)
		return nil
	})
}
