package edit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// roundingShare is the share of a weight taken away below which what is left is only the rounding of
// earlier sums: 0.1 + 0.2 - 0.3 removes an edge.
const roundingShare = 1e-12

// StoredTime returns an edge's time as the store has it.
func StoredTime(t time.Time) int64 {
	if t.IsZero() {
		return store.NoTime
	}
	return t.UnixMilli()
}

// TimeOf undoes StoredTime, in UTC.
func TimeOf(stored int64) time.Time {
	if stored == store.NoTime {
		return time.Time{}
	}
	return time.UnixMilli(stored).UTC()
}

func (e *Edit) checkEdge(weight float64) error {
	err := cmp.Or(limits.Text("node id", e.Text), limits.Weight(weight), limits.TypeName(e.Type), limits.Time(e.Time))
	if err != nil || e.ID != e.Text {
		return err
	}
	return fmt.Errorf("%w: a self loop on node %.40q", limits.ErrInvalid, e.ID)
}

// setEdge sets an edge's weight, adds to it, or keeps it.
func (e *Edit) setEdge(w *store.Writer) error {
	number, err := w.DeclareType(e.Type, e.Directed || w.Types().Directed(e.Type))
	if err != nil {
		return err
	}
	edge := store.TypedEdge{Source: w.AddNode(e.ID), Target: w.AddNode(e.Text), Type: number, Weight: e.Weight, Time: StoredTime(e.Time)}
	switch e.Kind {
	case EnsureEdge:
		edge.Weight = cmp.Or(w.LiveEdge(edge).Weight, edge.Weight)
	case AddWeight:
		edge.Weight += w.LiveEdge(edge).Weight
		if edge.Weight < max(limits.MinWeight, -e.Weight*roundingShare) {
			edge.Weight = 0
		}
		if err := limits.Sum(e.ID, e.Text, edge.Weight); err != nil {
			return err
		}
	}
	w.SetTypedEdge(edge)
	return nil
}

func (e *Edit) removeEdge(w *store.Writer) {
	number, found := w.Types().Find(e.Type)
	if u, v := w.Number(e.ID), w.Number(e.Text); found && u != csr.None && v != csr.None {
		w.SetTypedEdge(store.TypedEdge{Source: u, Target: v, Type: number, Time: store.NoTime})
	}
}

// disconnect removes the edges between two nodes, unless the caller may well mean only some of them.
func (e *Edit) disconnect(w *store.Writer) error {
	u, v, types := w.Number(e.ID), w.Number(e.Text), w.Types()
	if u == csr.None || v == csr.None {
		return nil
	}
	edges := slices.DeleteFunc(w.EdgesBetween(u, v), func(edge store.TypedEdge) bool {
		return edge.Type == 0 && edge.Source == v && types.At(0).Directed
	})
	untyped := false
	for i, edge := range edges { // those without a type come first
		switch t := types.At(edge.Type); {
		case w.Expired(edge):
		case edge.Type == 0:
			untyped = true
		case t.Meaning() != store.Interest:
			return e.mustNameType(fmt.Sprintf("an edge of type %.40q, which means %s", t.Name, t.Meaning()))
		case untyped:
			return e.mustNameType(fmt.Sprintf("both an edge without a type and one of type %.40q", t.Name))
		}
		edges[i].Weight = 0
	}
	w.SetTypedEdge(edges...)
	return nil
}

func (e *Edit) mustNameType(has string) error {
	return fmt.Errorf(`%w: %.40q and %.40q have %s; name the type to remove, which is "" for none, `+
		`with "type" in a line of JSON or with RemoveTypedEdge`, limits.ErrInvalid, e.ID, e.Text, has)
}
