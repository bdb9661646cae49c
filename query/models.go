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

// The tables of a generation's space. Their letters are part of the format.
const (
	rowsTable    = 'r' // the supernode rows, E_s
	scoresTable  = 's' // the supernodes' class scores
	networkTable = 'k' // a blob: embed.Network
)

// Off turns off a setting, such as Dropout, whose zero would mean its default.
const Off = embed.Off

// Models returns the names of the models, the default first. gcn, chebnet and sage need package
// embed/gnn imported.
func Models() []string { return embed.Models() }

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

	Neural *neuralRecord `msgpack:"neural,omitempty"`
}

// drift returns how much has changed since the training, as a share of the graph then.
func (m *model) drift(head *store.Head) float64 {
	return (head.EdgeChanges-m.EdgeChanges)/float64(max(m.Edges, 1)) + m.Neural.drift(head)
}

// rule returns the model's restoration. A reader's rule has an inductive model's weights too.
func (m *model) rule() embed.Rule { return embed.Rule{Settings: m.Settings, Loop: m.Loop} }

// tables returns the letters of the model's tables that have a row a supernode.
func (m *model) tables() []byte {
	switch {
	case m.Settings.Inductive():
		return nil
	case m.Neural != nil:
		return []byte{rowsTable, scoresTable}
	}
	return []byte{rowsTable}
}

func (m *model) table(v *store.View, letter byte) store.Rows {
	if letter == scoresTable {
		return v.Rows(m.Space.Table(letter), m.Neural.Fit.Classes)
	}
	return v.Rows(m.Space.Table(letter), m.Settings.Dim)
}

func (m *model) rows(v *store.View) store.Rows { return m.table(v, rowsTable) }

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

// put stores a model in place of its namesake. Only with last, or as the only one, does it become the
// one trained last: a read of one model must not change what other reads use.
func (c *modelCatalog) put(m model, last bool) {
	switch old := c.find(m.Settings.Model); {
	case last:
		c.remove(m.Settings.Model)
		c.Models = append(c.Models, m)
	case old != nil:
		*old = m
	default:
		c.Models = slices.Insert(c.Models, 0, m)
	}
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
	err = db.view(context.Background(), func(v *store.View) error {
		settings, err = readModels(v).settings(model)
		return err
	})
	return settings, err
}

func notTrained(name string) error {
	return fmt.Errorf("%w: %s", ErrNotTrained, cmp.Or(name, embed.DefaultModel))
}
