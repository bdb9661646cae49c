package edit

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// merge moves all that one node has to another, and removes the first. What can fail comes first, and only if the
// node that stays was there before. So an error changes nothing.
func (e *Edit) merge(w *store.Writer) error {
	from := w.Number(e.ID)
	if from == csr.None || e.ID == e.Text {
		return nil
	}
	into := w.AddNode(e.Text)
	var moved []store.TypedEdge
	for _, edge := range w.TypedEdges(from, nil) {
		other := edge.Other(from)
		if other == into || w.Expired(edge) {
			continue
		}
		if edge.Source == from {
			edge.Source = into
		} else {
			edge.Target = into
		}
		edge.Weight += w.LiveEdge(edge).Weight
		if edge.Weight > limits.MaxWeight {
			return limits.Sum(e.Text, w.Node(other).ID, edge.Weight)
		}
		moved = append(moved, edge)
	}
	if err := w.SetProperties(into, MergeProperties(w.Properties(from), w.Properties(into))); err != nil {
		return err
	}
	gone, kept := w.Node(from), w.Node(into)
	kept.Kind, kept.Split = cmp.Or(kept.Kind, gone.Kind), cmp.Or(kept.Split, gone.Split)
	kept.Labels = LabelSet(slices.Concat(kept.Labels, gone.Labels))
	w.SetNode(into, kept)
	if len(w.Features(into).Values) == 0 {
		w.SetFeatures(into, w.Features(from))
	}
	w.MoveTypedEdges(moved)
	w.RemoveNode(from)
	return nil
}
