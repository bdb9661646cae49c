package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/store"
)

// The tables of a generation's table group. Their letters are part of the format.
const (
	rowsTable       = 'r' // the supernode rows, E_s
	scoresTable     = 's' // the supernodes' class scores
	networkTable    = 'k' // a blob: embed.Network
	projectionTable = 'j' // a blob: embed.Projection
	sketchTable     = 'h' // row 0, if there is one, is embed.Rule's Sketch
)

// A Model is the record of a model's present generation. Its msgpack names are part of the format.
type Model struct {
	Settings   embed.Settings   `msgpack:"settings"`
	Generation uint64           `msgpack:"generation"`
	TableGroup store.TableGroup `msgpack:"space"`   // holds its rows
	Summary    store.TableGroup `msgpack:"summary"` // the summary that it pins
	Device     string           `msgpack:"device"`  // where it was trained
	Loop       float64          `msgpack:"loop"`    // the weight of a self loop in A + I

	GPUFailure string `msgpack:"gpu_failure,omitempty"` // why it was not trained on the GPU that it was meant for
	// Unchosen marks a supervised model that only a read has asked for. Its vectors reveal the labels, so it
	// answers only the reads that name it.
	Unchosen bool `msgpack:"unchosen,omitempty"`

	// The graph's counts when the training began.
	Edges       int     `msgpack:"edges"`
	EdgeChanges float64 `msgpack:"edits"`

	Neural *Neural `msgpack:"neural,omitempty"`
	Blend  *Blend  `msgpack:"blend,omitempty"`

	shape FeatureShape // of the snapshot that a Reader of the model features reads
}

// Drift returns how much has changed since the training, as a share of the graph then.
func (m *Model) Drift(head *store.Head) float64 {
	if m.Settings.Untrained() {
		return 0
	}
	return (head.EdgeChanges-m.EdgeChanges)/float64(max(m.Edges, 1)) + m.Neural.drift(head) + m.Blend.drift(head)
}

// rule returns the model's restoration. A reader's rule also has the model's projection, sketch and network.
func (m *Model) rule() embed.Rule { return embed.Rule{Settings: m.Settings, Loop: m.Loop} }

// tables returns the letters of the model's tables that have a row for each supernode.
func (m *Model) tables() []byte {
	switch {
	case m.Settings.Inductive(), m.Settings.Untrained():
		return nil
	case m.Neural != nil:
		return []byte{rowsTable, scoresTable}
	}
	return []byte{rowsTable}
}

func (m *Model) table(v *store.View, letter byte) store.Rows {
	if letter == scoresTable {
		return v.Rows(m.TableGroup.Table(letter), m.Neural.Report.Classes)
	}
	return v.Rows(m.TableGroup.Table(letter), m.Settings.Dim)
}

// sketch returns the Sketch that the generation was trained with, or 0 if it has none.
func (m *Model) sketch(v *store.View) float32 {
	if m.Settings.Untrained() {
		return 0
	}
	if row := v.Rows(m.TableGroup.Table(sketchTable), 1).At(0); row != nil {
		return row[0]
	}
	return 0
}

// Rows returns the supernode rows, E_s.
func (m *Model) Rows(v *store.View) store.Rows { return m.table(v, rowsTable) }

// SummaryRecord returns the record of the summary that the model pins, or the default one if it pins none.
func (m *Model) SummaryRecord(v *store.View) *index.Summary {
	if m.Settings.Untrained() {
		return defaultSummary(v)
	}
	s := index.Read(v).Find(m.Summary)
	if s == nil {
		v.Damaged("the summary of model %s is missing", m.Settings.Model)
		return &index.Summary{}
	}
	return s
}

// Catalog lists a graph's models.
type Catalog struct {
	Models      []Model `msgpack:"models"` // the one trained last comes last
	Generations uint64  `msgpack:"generations"`
}

// Clone returns a copy that can be changed.
func (c Catalog) Clone() Catalog {
	c.Models = slices.Clone(c.Models)
	return c
}

// catalogSlot holds the Catalog. Its number is part of the format.
const catalogSlot store.Slot = 2

// Read returns the catalog, which the caller must not change.
func Read(v *store.View) *Catalog { return store.Record[Catalog](v, catalogSlot) }

func edit(w *store.Writer) *Catalog { return store.Edit[Catalog](w, catalogSlot) }

// Find returns the named model, or for the empty name the one trained last, or nil.
func (c *Catalog) Find(name string) *Model {
	for i := len(c.Models) - 1; i >= 0; i-- {
		if name == "" && !c.Models[i].Unchosen || c.Models[i].Settings.Model == name {
			return &c.Models[i]
		}
	}
	return nil
}

// put stores a model, and replaces any of the same name. It becomes the one trained last only if last is set, or it is
// unsupervised and there is no other: a read of one model must not change which model other reads use.
func (c *Catalog) put(m Model, last bool) {
	switch old := c.Find(m.Settings.Model); {
	case last:
		c.remove(m.Settings.Model)
		c.Models = append(c.Models, m)
	case old != nil:
		m.Unchosen = old.Unchosen
		*old = m
	case c.Find("") == nil && !m.Settings.Supervised():
		c.Models = append(c.Models, m)
	default:
		m.Unchosen = m.Settings.Supervised()
		c.Models = slices.Insert(c.Models, 0, m)
	}
}

func (c *Catalog) remove(name string) {
	c.Models = slices.DeleteFunc(c.Models, func(m Model) bool { return m.Settings.Model == name })
}

// SettingsOf returns the named model's stored settings, or else its defaults.
func (c *Catalog) SettingsOf(name string) (embed.Settings, error) {
	if m := c.Find(name); m != nil {
		return m.Settings, nil
	}
	return embed.Settings{Model: name}.Resolved()
}

// pruneSummaries drops the summaries that nothing needs any more.
func pruneSummaries(w *store.Writer) {
	var pinned []store.TableGroup
	for _, m := range Read(&w.View).Models {
		pinned = append(pinned, m.Summary)
	}
	index.Prune(w, pinned)
}

// NotTrained returns the ErrNotTrained for a model.
func NotTrained(name string) error {
	return fmt.Errorf("%w: %s", ErrNotTrained, cmp.Or(name, embed.DefaultModel))
}

// CurrentSummary returns the summary of the named model, or nil if that is not stored. The empty name
// means the model trained last, or if there is none the default summary.
func CurrentSummary(v *store.View, name string) *index.Summary {
	if m := Read(v).Find(name); m != nil {
		return m.SummaryRecord(v)
	}
	if name != "" {
		return nil
	}
	return defaultSummary(v)
}

func defaultSummary(v *store.View) *index.Summary {
	catalog := index.Read(v)
	if s := catalog.Find(catalog.Default); s != nil {
		return s
	}
	return &index.Summary{}
}

// Drop removes a stored model, and the summary that only it used.
func Drop(w *store.Writer, m *Model) {
	if !m.Settings.Untrained() {
		w.Drop(m.TableGroup)
	}
	edit(w).remove(m.Settings.Model)
	pruneSummaries(w)
}

// Forget empties the records of the summaries and models, for a graph that is being destroyed.
func Forget(w *store.Writer) {
	*edit(w) = Catalog{}
	index.Forget(w)
}
