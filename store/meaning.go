package store

import (
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// A Meaning says what an edge type's edges say about their nodes. Its values are part of the format.
type Meaning string

// The meanings. Only Interest shapes vectors.
const (
	Interest Meaning = "interest"
	Dislike  Meaning = "dislike" // the target is never offered to the source
	Hide     Meaning = "hide"    // neither end is offered to the other
)

// Check returns an error unless m is one of the meanings.
func (m Meaning) Check() error {
	if m != Interest && m != Dislike && m != Hide {
		return fmt.Errorf("%w: the meaning %.40q; give interest, dislike or hide", limits.ErrInvalid, string(m))
	}
	return nil
}

// Meaning returns what the type means. If that was never set, it is Hide at factor 0 and else Interest.
func (t EdgeType) Meaning() Meaning {
	switch {
	case t.Stated != "":
		return t.Stated
	case t.Factor == 0:
		return Hide
	}
	return Interest
}

// EffectiveFactor returns the factor by which the type's weights shape the vectors: 0 unless it is an Interest.
func (t EdgeType) EffectiveFactor() float64 {
	if t.Stated != "" && t.Stated != Interest {
		return 0
	}
	return t.Factor
}

// Excluded returns, in ascending order, the nodes that must never be offered to a node: those that a
// Hide joins it to, and those that it dislikes. An undirected Dislike counts for both ends. An Interest
// between the same nodes changes nothing. It reads nothing if the graph has no such edges.
func (v *View) Excluded(node uint32) (others []uint32) {
	types := v.Types()
	if !slices.ContainsFunc(types.List, func(t EdgeType) bool { return t.Edges > 0 && t.Meaning() != Interest }) {
		return nil
	}
	for _, e := range v.readTyped(node, nil) {
		t := &types.List[e.Type]
		if meaning := t.Meaning(); meaning == Hide || meaning == Dislike && (!t.Directed || e.Source == node) {
			others = append(others, e.Other(node))
		}
	}
	return slices.Compact(others)
}
