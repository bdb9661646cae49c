package query

import (
	"iter"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/bulk"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

// A TypedEdge is an edge with all that it can carry. Two nodes have at most one for each type and direction.
// The edges of SetEdge and AddEdge are those with no Type and no Time.
type TypedEdge struct {
	Source string `json:"source"`
	Target string `json:"target"`
	// Type is declared by its first use, and is Directed or not for good. Later edges need not say
	// Directed: they go as their type does. The empty name is a type too.
	Type     string    `json:"type,omitempty"`
	Directed bool      `json:"directed,omitempty"`
	Weight   float64   `json:"weight"`
	Time     time.Time `json:"time,omitzero"` // kept to the millisecond, and read in UTC; zero is none
}

// A Direction chooses among a node's directed edges. An undirected edge goes in both.
type Direction int

// The directions.
const (
	Both Direction = iota
	Out            // the node is the source
	In             // the node is the target
)

func typedEdge(e store.TypedEdge, types *store.Types, source, target string) TypedEdge {
	t := types.At(e.Type)
	return TypedEdge{Source: source, Target: target, Type: t.Name, Directed: t.Directed, Weight: e.Weight, Time: edit.TimeOf(e.Time)}
}

func (tx *Tx) editEdge(kind edit.Kind, e TypedEdge) error {
	return tx.make(edit.Edit{Kind: kind, ID: e.Source, Text: e.Target, Weight: e.Weight, Type: e.Type, Directed: e.Directed, Time: e.Time})
}

// DeclareType settles whether a type is directed, so that none of its edges need say. It returns
// ErrInvalid if that is settled the other way.
func (tx *Tx) DeclareType(edgeType string, directed bool) error {
	return tx.make(edit.Edit{Kind: edit.DeclareType, Type: edgeType, Directed: directed})
}

// SetTypedEdge adds an edge between two different nodes, or changes its weight, which is positive.
// The edge keeps the later of its stored time and e's. To every write, an edge that has expired is absent.
func (tx *Tx) SetTypedEdge(e TypedEdge) error { return tx.editEdge(edit.SetEdge, e) }

// AddWeight is SetTypedEdge, but adds e's weight to the stored one. A negative weight takes away,
// and an edge that is left with none is removed.
func (tx *Tx) AddWeight(e TypedEdge) error { return tx.editEdge(edit.AddWeight, e) }

// EnsureEdge is SetTypedEdge, but an edge that is there keeps its weight.
func (tx *Tx) EnsureEdge(e TypedEdge) error { return tx.editEdge(edit.EnsureEdge, e) }

// RemoveTypedEdge removes the edge of this type from source to target, if it is there. Its nodes stay.
func (tx *Tx) RemoveTypedEdge(source, target, edgeType string) error {
	return tx.editEdge(edit.RemoveEdge, TypedEdge{Source: source, Target: target, Type: edgeType})
}

// TypedEdge returns the edge of this type from source to target, and whether there is one.
func (tx *Tx) TypedEdge(source, target, edgeType string) (TypedEdge, bool) {
	return tx.reads().TypedEdge(source, target, edgeType)
}

// EdgesOf yields a node's edges as Snapshot.EdgesOf does, as they are when the loop starts.
func (tx *Tx) EdgesOf(id string, direction Direction, types ...string) iter.Seq[TypedEdge] {
	return tx.reads().EdgesOf(id, direction, types...)
}

// AddTypedEdge adds an edge as AddEdge does. A repeated edge keeps its latest time.
func (l *Loader) AddTypedEdge(e TypedEdge) error { return l.bulk.Add(bulk.Edge(e)) }

// DeclareType is as Tx.DeclareType, but stores the type only if the import has an edge of it.
func (l *Loader) DeclareType(edgeType string, directed bool) error {
	return l.bulk.DeclareType(edgeType, directed)
}

// Meaning returns what the edges of a type will mean once they are imported.
func (l *Loader) Meaning(edgeType string) Meaning {
	return Meaning(l.bulk.Stored.Named(edgeType).Meaning())
}

// TypedEdge returns the edge of this type from source to target, and whether there is one.
func (l *lookups) TypedEdge(source, target, edgeType string) (TypedEdge, bool) {
	e := typedEdgeLookup.On(l.handle, [3]string{source, target, edgeType})
	e.Time = e.Time.UTC()
	return e, e.Weight > 0
}

var typedEdgeLookup = declareLookup("TypedEdge", func(l *localView, names [3]string) TypedEdge {
	source, target, edgeType := names[0], names[1], names[2]
	u, v := l.view.Number(source), l.view.Number(target)
	if u == csr.None || v == csr.None {
		return TypedEdge{}
	}
	number, found := l.view.Types().Find(edgeType)
	if e := l.view.TypedEdge(store.TypedEdge{Source: u, Target: v, Type: number}); found && e.Weight > 0 {
		return typedEdge(e, l.view.Types(), source, target)
	}
	return TypedEdge{}
})

// inUTC restores the time zone, which does not cross the socket.
func inUTC(edges iter.Seq[TypedEdge]) iter.Seq[TypedEdge] {
	return func(yield func(TypedEdge) bool) {
		edges(func(e TypedEdge) bool {
			e.Time = e.Time.UTC()
			return yield(e)
		})
	}
}

// EdgesOf yields a node's edges in a direction, of these types or if none is named of all. An
// undirected edge has the node as its Source, or with In as its Target. An unknown node has none.
func (l *lookups) EdgesOf(id string, direction Direction, types ...string) iter.Seq[TypedEdge] {
	return inUTC(edgesOfSeq.On(l.handle, edgesQuery{id, direction, types}))
}

type edgesQuery struct {
	ID        string
	Direction Direction
	Types     []string
}

var edgesOfSeq = declareSeq("EdgesOf", func(l *localView, q edgesQuery, yield func(TypedEdge) bool) {
	id, direction, types := q.ID, q.Direction, q.Types
	node := l.view.Number(id)
	if node == csr.None {
		return
	}
	var edges []TypedEdge // gathered before the loop's body can reuse a number
	known := l.view.Types()
	for _, e := range l.view.TypedEdges(node, nil) {
		t, inbound := known.At(e.Type), direction == In
		if t.Directed {
			inbound = e.Target == node
		}
		if direction != Both && inbound != (direction == In) || len(types) > 0 && !slices.Contains(types, t.Name) {
			continue
		}
		source, target := id, l.view.Node(e.Other(node)).ID
		if inbound {
			source, target = target, source
		}
		edges = append(edges, typedEdge(e, known, source, target))
	}
	if l.view.Err() == nil {
		slices.Values(edges)(yield)
	}
})

// TypedEdges yields every edge once, of these types or if none is named of all. If the graph has never had one of
// them it yields nothing, and View returns ErrNoMatch.
func (s *Snapshot) TypedEdges(types ...string) iter.Seq[TypedEdge] {
	return inUTC(typedEdgesSeq.On(s.handle, types))
}

var typedEdgesSeq = declareSeq("TypedEdges", func(l *localView, types []string, yield func(TypedEdge) bool) {
	if err := checkTypes(l.view, types...); err != nil {
		l.failure = err
		return
	}
	var edges []store.TypedEdge
	l.eachNumber(func(node uint32, ids []string) bool {
		known := l.view.Types()
		edges = l.view.TypedEdges(node, edges)
		for _, e := range edges {
			wanted := e.Source == node && (len(types) == 0 || slices.Contains(types, known.At(e.Type).Name))
			if wanted && !yield(typedEdge(e, known, ids[node], ids[e.Target])) {
				return false
			}
		}
		return true
	})
})
