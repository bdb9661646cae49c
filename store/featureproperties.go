package store

import (
	"reflect"
	"slices"
)

// The store only keeps the names of the feature properties, and treats a change to one as a change of features.
// The names of a graph with nodes change only in a rewrite, so what is derived from one Head.Data has one set of them.

// SetFeatureProperties sets Head.FeatureProperties, and reports false if that needs a Rewrite.
func (w *Writer) SetFeatureProperties(names []string) (done bool) {
	if slices.Equal(names, w.Head().FeatureProperties) {
		return true
	}
	if w.Head().Order > 0 {
		return false
	}
	w.Create()
	Edit[Head](w, headSlot).FeatureProperties = names
	return true
}

// SetFeatureProperties replaces Head.FeatureProperties, which counts as a change to every node.
func (r *Rewrite) SetFeatureProperties(names []string) { r.featureProperties = &names }

// FeaturesDiffer reports whether two sets of a node's properties differ in one that serves as features.
func (h *Head) FeaturesDiffer(a, b map[string]any) bool {
	return slices.ContainsFunc(h.FeatureProperties, func(name string) bool { return !reflect.DeepEqual(a[name], b[name]) })
}
