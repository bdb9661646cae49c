package mapping

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// An Edge is what a file says of an edge.
type Edge struct {
	query.TypedEdge
	Weighted   bool          // the file gives the weight; otherwise it is 1
	Undirected bool          // the file says so; if it says neither this nor Directed, the edge goes as its type does
	Meaning    query.Meaning // of its type, if the file says
}

// Between returns an edge of which a file gives only the ends.
func Between(source, target string) Edge {
	return Edge{TypedEdge: query.TypedEdge{Source: source, Target: target, Weight: 1}}
}

// ParseWeight reads an edge's weight, which may be negative if that makes it a dislike.
func (m *Mapper) ParseWeight(e *Edge, cell string, decimal table.Decimal) (err error) {
	e.Weighted = true
	if below := m.options.DislikeBelow; below != nil {
		e.Weight, err = table.ParseSignedWeight(cell, decimal)
		if err != nil || e.Weight < *below {
			return err
		}
	}
	e.Weight, err = table.ParseWeight(cell, decimal)
	return err
}

// AddEdge applies the options to an edge, in place, and passes it on.
func (m *Mapper) AddEdge(e *Edge) error {
	m.edges++
	if m.changesEdges || e.Undirected || e.Meaning != "" {
		if err := m.apply(e); err != nil {
			return err
		}
	}
	return m.sink.AddTypedEdge(e.TypedEdge)
}

// apply applies the options to an edge, and declares what the file says of its type.
func (m *Mapper) apply(e *Edge) error {
	o := m.options
	if o.Type != "" {
		e.Type = o.Type
	}
	if o.Undirected {
		e.Directed, e.Undirected = false, true
	} else if o.Directed && !e.Undirected {
		e.Directed = true
	}
	if e.Meaning != "" {
		if err := m.sink.DeclareMeaning(e.Type, e.Meaning); err != nil {
			return err
		}
	}
	if e.Weighted && o.DislikeBelow != nil {
		if err := m.applyDislike(e); err != nil {
			return err
		}
	}
	if e.Undirected && !m.undirected[e.Type] {
		if err := m.sink.DeclareType(e.Type, false); err != nil {
			return err
		}
		m.undirected[strings.Clone(e.Type)] = true
	}
	if len(o.Kinds) > 0 {
		return m.addEnds(e)
	}
	e.Source, e.Target = m.spell(e.Source), m.spell(e.Target)
	return nil
}

// applyDislike makes a dislike of an edge whose weight is below the threshold.
func (m *Mapper) applyDislike(e *Edge) error {
	m.weighted++
	if e.Weight >= *m.options.DislikeBelow {
		return nil
	}
	e.Weight = cmp.Or(math.Abs(e.Weight), 1)
	if m.sink.Meaning(e.Type) != query.Interest {
		return nil
	}
	e.Directed = e.Directed || !e.Undirected && m.sink.Directed(e.Type)
	e.Type = string(query.Dislike)
	if meaning := m.sink.Meaning(e.Type); meaning != query.Dislike {
		return fmt.Errorf("--dislike-below needs the type %q to have that meaning, and in this graph it means %s", e.Type, meaning)
	}
	return nil
}

// addEnds adds an edge's ends with their kinds, and gives it their ids in the graph.
func (m *Mapper) addEnds(e *Edge) (err error) {
	e.Source, err = m.AddEnd(Source, e.Source)
	if err == nil {
		e.Target, err = m.AddEnd(Target, e.Target)
	}
	return err
}
