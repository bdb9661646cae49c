package mapping

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query"
)

// ErrEnough stops the reader of a Discard that has had its Limit.
var ErrEnough = errors.New("enough edges were read")

// Discard is a Sink that checks text as a loader does, and keeps nothing. It asks Sink only about types.
type Discard struct {
	Sink
	Sums  bool // see the function Sums
	Limit int  // on edges, or 0

	edges int
}

func checkText(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%.40q is %w", text, limits.ErrNotUTF8)
		}
	}
	return nil
}

// AddTypedEdge is part of Sink.
func (d *Discard) AddTypedEdge(e query.TypedEdge) error {
	d.edges++
	if d.edges == d.Limit {
		return ErrEnough
	}
	return checkText(e.Source, e.Target, e.Type)
}

// SetProperty is part of Sink.
func (d *Discard) SetProperty(id, name string, value any) error {
	text, _ := value.(string)
	return checkText(id, name, text)
}

// AddNode is part of Sink.
func (d *Discard) AddNode(id string) error { return checkText(id) }

// SetKind is part of Sink.
func (d *Discard) SetKind(id, kind string) error { return checkText(id, kind) }

// AddLabel is part of Sink.
func (d *Discard) AddLabel(id, label string) error { return checkText(id, label) }

// SetSplit is part of Sink.
func (d *Discard) SetSplit(_, split string) error { return limits.Split(split) }

// SetFeatures is part of Sink.
func (d *Discard) SetFeatures(id string, _ []uint32, _ []float32) error { return checkText(id) }

// SetSupernode is part of Sink.
func (d *Discard) SetSupernode(id, supernode string) error { return checkText(id, supernode) }

// DeclareType is part of Sink.
func (d *Discard) DeclareType(string, bool) error { return nil }

// DeclareMeaning is part of Sink.
func (d *Discard) DeclareMeaning(string, query.Meaning) error { return nil }

// SumsDuplicates serves the function Sums.
func (d *Discard) SumsDuplicates() bool { return d.Sums || Sums(d.Sink) }
