package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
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

// ParseWeight reads an edge's weight. It may be negative if that makes it a dislike, or if weights add up.
// Among ratings it may be missing.
func (m *Mapper) ParseWeight(e *Edge, cell string, decimal table.Decimal) (err error) {
	below := m.options.DislikeBelow
	if below != nil && (cell == "" || table.IsNull(cell)) {
		return nil
	}
	e.Weighted = true
	e.Weight, err = table.ParseSignedWeight(cell, decimal)
	switch {
	case err != nil:
		return m.askWeight(err, false)
	case e.Weight >= 0, below != nil && e.Weight < *below:
		return nil
	case Sums(m.sink):
		m.returns++
		return nil
	}
	return m.askWeight(fmt.Errorf("%w: weight %v is negative", limits.ErrInvalid, e.Weight), true)
}

// askWeight adds to a bad weight the flags that get past it.
func (m *Mapper) askWeight(err error, negative bool) error {
	if _, asked := errors.AsType[*question.Question](err); asked || m.options.DislikeBelow != nil {
		return err
	}
	if m.options.Weight != "" && !negative {
		return fmt.Errorf("%w; correct it, or ignore the weights with --weight none", err)
	}
	q := question.New(err, question.If("the weights are of no use", "--weight none"))
	if negative {
		signed := []question.Suggestion{question.If("negative weights are returns", "--duplicates sum"), question.If("negative weights are dislikes", "--dislike-below 0")}
		if m.options.Weight != "" || len(m.options.Kinds) > 0 {
			q.Suggestions = append(signed, q.Suggestions...)
		} else {
			q.Suggestions = append(q.Suggestions, signed...)
		}
	}
	return q
}

// AddEdge applies the options to an edge, in place, and passes it on.
func (m *Mapper) AddEdge(e *Edge) error {
	m.edges++
	if m.changesEdges || e.Undirected || e.Meaning != "" {
		if err := m.apply(e); err != nil {
			return err
		}
	}
	if !e.Weighted && !e.Time.IsZero() && m.events != nil && !m.options.IgnoreRepeats {
		return m.events.AddEvent(e.TypedEdge)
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
	if loader, ok := m.sink.(interface{ DeclareRatings(string) }); ok && !e.Time.IsZero() && !m.rated[e.Type] {
		m.rated[strings.Clone(e.Type)] = true
		loader.DeclareRatings(e.Type)
	}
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
