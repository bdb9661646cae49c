// Package features reads what describes a node: its stored features, and those that the graph's feature properties
// give it. Nothing is stored for the latter, so they follow every write.
//
// Stored features keep their indices, which are below [First]. A property becomes terms, which are hashed to indices
// from First on, and so need no dictionary.
package features

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// The indices of properties are from First, and below Limit.
const (
	First     = limits.MaxFeatureIndex
	firstTerm = First + MaxProperties
	Limit     = firstTerm + buckets

	buckets = 1 << 20
)

// MaxProperties is the most feature properties that a graph may have.
const MaxProperties = 256

// Of returns a node's features. Those from properties are positive counts, which suit TF-IDF and cosines.
func Of(v *store.View, node uint32) store.Features { return Encoder{}.Of(v, node) }

// Scan visits the committed features of every node that has any, by ascending number. Their memory is reused.
func Scan(ctx context.Context, v *store.View, visit func(node uint32, f store.Features)) {
	Encoder{}.Scan(ctx, v, visit)
}

// Any reports whether nodes have stored features, or the graph has feature properties.
func Any(ctx context.Context, v *store.View) bool {
	return len(v.Head().FeatureProperties) > 0 || v.HasFeatures(ctx)
}

// IsExact reports whether an index is that of a number's or a time's exact value.
func IsExact(index uint32) bool { return First <= index && index < firstTerm }

// An Encoder is [Of] and [Scan] with options.
type Encoder struct {
	// Exact gives a number or a time one feature with its value, in place of terms for the ranges that it is in.
	Exact bool
	// Name, if set, is told what each index stands for. The term is empty for an exact value.
	Name func(index uint32, property, term string)
}

// Of returns a node's features.
func (e Encoder) Of(v *store.View, node uint32) store.Features {
	f := v.Features(node)
	if names := v.Head().FeatureProperties; len(names) > 0 {
		return join(f, e.encode(names, v.Properties(node)))
	}
	return f
}

// Scan visits the features of every node that has any.
func (e Encoder) Scan(ctx context.Context, v *store.View, visit func(node uint32, f store.Features)) {
	type row struct {
		node  uint32
		terms []term
	}
	var rows []row
	if names := v.Head().FeatureProperties; len(names) > 0 {
		v.ScanProperties(ctx, func(node uint32, properties map[string]any) {
			if terms := e.encode(names, properties); len(terms) > 0 {
				rows = append(rows, row{node, terms})
			}
		})
	}
	visitBelow := func(limit uint32) {
		for ; len(rows) > 0 && rows[0].node < limit && !v.Stopped(ctx); rows = rows[1:] {
			visit(rows[0].node, join(store.Features{}, rows[0].terms))
		}
	}
	v.ScanFeatures(ctx, func(node uint32, f store.Features) {
		visitBelow(node)
		if len(rows) > 0 && rows[0].node == node {
			f, rows = join(f, rows[0].terms), rows[1:]
		}
		visit(node, f)
	})
	visitBelow(v.Head().Order)
}

// join returns f followed by the terms. It leaves f's memory as it is.
func join(f store.Features, terms []term) store.Features {
	f.Indices, f.Values = slices.Grow(slices.Clip(f.Indices), len(terms)), slices.Grow(slices.Clip(f.Values), len(terms))
	for _, t := range terms {
		f.Indices, f.Values = append(f.Indices, t.index), append(f.Values, t.value)
	}
	return f
}
