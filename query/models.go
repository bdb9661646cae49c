package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/store"
)

// rowsTable is the letter of a generation's supernode rows, E_s. It is part of the format.
const rowsTable = 'r'

// model is the record of a model's present generation. Its msgpack names are part of the format.
type model struct {
	Settings   Settings    `msgpack:"settings"`
	Generation uint64      `msgpack:"generation"`
	Space      store.Space `msgpack:"space"`   // holds its rows
	Summary    store.Space `msgpack:"summary"` // the summary that it pins
	Device     string      `msgpack:"device"`  // where it was trained
	Loop       float64     `msgpack:"loop"`    // the weight of a self loop in A + I

	// The graph's counts when the training began.
	Edges       int     `msgpack:"edges"`
	EdgeChanges float64 `msgpack:"edits"`
}

// drift returns how much has changed since the training, as a share of the graph then.
func (m *model) drift(head *store.Head) float64 {
	return (head.EdgeChanges - m.EdgeChanges) / float64(max(m.Edges, 1))
}

func (m *model) rule() embed.Rule { return embed.Rule{Settings: m.Settings, Loop: m.Loop} }

func (m *model) rows(v *store.View) store.Rows {
	return v.Rows(m.Space.Table(rowsTable), m.Settings.Dim)
}

// summary returns the record of the summary that the model pins.
func (m *model) summary(v *store.View) *index.Summary {
	s := index.Read(v).Find(m.Summary)
	if s == nil {
		v.Damaged("the summary of model %s is missing", m.Settings.Model)
		return &index.Summary{}
	}
	return s
}

// modelCatalog lists a graph's models.
type modelCatalog struct {
	Models      []model `msgpack:"models"` // the one trained last comes last
	Generations uint64  `msgpack:"generations"`
}

func (c modelCatalog) Clone() modelCatalog {
	c.Models = slices.Clone(c.Models)
	return c
}

func readModels(v *store.View) *modelCatalog { return store.Record[modelCatalog](v, store.ModelsSlot) }

func editModels(w *store.Writer) *modelCatalog { return store.Edit[modelCatalog](w, store.ModelsSlot) }

// find returns the named model, or for the empty name the one trained last, or nil.
func (c *modelCatalog) find(name string) *model {
	for i := len(c.Models) - 1; i >= 0; i-- {
		if name == "" || c.Models[i].Settings.Model == name {
			return &c.Models[i]
		}
	}
	return nil
}

// put stores a model in place of its namesake; with last, or if it is new, as the one trained last.
func (c *modelCatalog) put(m model, last bool) {
	if old := c.find(m.Settings.Model); old != nil && !last {
		*old = m
		return
	}
	c.remove(m.Settings.Model)
	c.Models = append(c.Models, m)
}

func (c *modelCatalog) remove(name string) {
	c.Models = slices.DeleteFunc(c.Models, func(m model) bool { return m.Settings.Model == name })
}

// settings returns the named model's stored settings, or else its defaults.
func (c *modelCatalog) settings(name string) (Settings, error) {
	if m := c.find(name); m != nil {
		return m.Settings, nil
	}
	return Settings{Model: name}.Resolved()
}

// pruneSummaries drops the summaries that nothing needs any more.
func pruneSummaries(w *store.Writer) {
	var pinned []store.Space
	for _, m := range readModels(&w.View).Models {
		pinned = append(pinned, m.Summary)
	}
	index.Prune(w, pinned)
}

// Settings returns a model's stored settings, or its defaults if it has not been trained.
// The empty name means the model trained last.
func (db *DB) Settings(model string) (settings Settings, err error) {
	err = db.view(func(v *store.View) error {
		settings, err = readModels(v).settings(model)
		return err
	})
	return settings, err
}

// DropModel deletes a stored model.
func (db *DB) DropModel(ctx context.Context, name string) error {
	return db.rebuild(ctx, func() error {
		return db.graph.WriteAlone(ctx, func(w *store.Writer) error {
			m := readModels(&w.View).find(name)
			if m == nil || name == "" {
				return fmt.Errorf("%w: %q", ErrNotTrained, name)
			}
			w.Drop(m.Space)
			editModels(w).remove(name)
			pruneSummaries(w)
			return nil
		})
	})
}

func notTrained(name string) error {
	return fmt.Errorf("%w: %s", ErrNotTrained, cmp.Or(name, embed.DefaultModel))
}
