// Package mapping turns what a file says into what the graph gets. It applies the options that are the same
// for every format: kinds, ids, directions, types and dislikes.
package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// Sink is graphio.Sink, which describes it.
type Sink interface {
	AddNode(id string) error
	AddTypedEdge(edge query.TypedEdge) error
	SetKind(id, kind string) error
	AddLabel(id, label string) error
	SetSplit(id, split string) error
	SetFeatures(id string, indices []uint32, values []float32) error
	SetProperty(id, name string, value any) error
	SetSupernode(id, supernode string) error
	DeclareType(edgeType string, directed bool) error
	DeclareMeaning(edgeType string, meaning query.Meaning) error
	Directed(edgeType string) bool
	Meaning(edgeType string) query.Meaning
}

type eventSink interface{ AddEvent(query.TypedEdge) error }

// Sums reports whether a sink adds up the weights of a repeated edge, and so takes negative ones.
func Sums(sink Sink) bool {
	loader, ok := sink.(interface{ SumsDuplicates() bool })
	return ok && loader.SumsDuplicates()
}

// A Side is one end of the edges.
type Side int

// The sides.
const (
	Source Side = iota
	Target
)

// A Mapper takes what one file says, under the file's own ids, and passes it on to a Sink.
type Mapper struct {
	// OnlyEnds is set by a reader that declares no nodes, so that their sides need not be noted.
	OnlyEnds bool

	sink         Sink
	events       eventSink // the sink, if it counts events
	in           *input.Input
	options      *input.Options
	changesEdges bool // some option does

	edges, weighted int             // all, and those whose weight the file gives
	returns         int             // edges whose weight is negative
	rated           map[string]bool // the types that have been declared as ratings
	undirected      map[string]bool // the types that have been declared so

	// Under Kinds, only its edges tell which side a declared node is on, so what is said of it waits for Finish.
	sides   map[string]*[2]bool
	waiting []description
}

type description struct {
	id    string
	apply func(id string) error
}

// New returns a Mapper that applies a file's options, and adds its notes to the file's report.
func New(in *input.Input, sink Sink) *Mapper {
	m := &Mapper{sink: sink, in: in, options: &in.Options, undirected: map[string]bool{}, rated: map[string]bool{}}
	m.events, _ = sink.(eventSink)
	m.Refresh()
	return m
}

// Refresh takes up what a reader has added to the options, because the file declares it.
func (m *Mapper) Refresh() {
	o := m.options
	m.changesEdges = len(o.Kinds) > 0 || o.IntegerIDs || o.Type != "" || o.Directed || o.Undirected || o.DislikeBelow != nil
}

// AddEnd adds a node whose side is known, such as the head of an adjacency list, and returns its id in the graph.
func (m *Mapper) AddEnd(s Side, id string) (string, error) {
	id = m.spell(id)
	if len(m.options.Kinds) == 0 {
		return id, m.sink.AddNode(id)
	}
	if !m.OnlyEnds {
		m.sidesOf(id)[s] = true
	}
	return m.addOfKind(m.options.Kinds[s], id)
}

func (m *Mapper) spell(id string) string {
	if m.options.IntegerIDs {
		return table.IntegerID(id)
	}
	return id
}

func (m *Mapper) sidesOf(id string) *[2]bool {
	if m.sides == nil {
		m.sides = map[string]*[2]bool{}
	}
	if m.sides[id] == nil {
		m.sides[strings.Clone(id)] = new([2]bool)
	}
	return m.sides[id]
}

func (m *Mapper) addOfKind(kind, id string) (string, error) {
	if id == "" {
		return "", errors.New("a node id is empty")
	}
	id = kind + ":" + id
	return id, m.sink.SetKind(id, kind)
}

// holds reports whether what is said of a node has to wait until its side is known.
func (m *Mapper) holds() bool { return len(m.options.Kinds) > 0 }

// describe calls apply on a node's id in the graph, now or in Finish.
func (m *Mapper) describe(id string, apply func(id string) error) (err error) {
	id = m.spell(id)
	switch {
	case m.holds():
		m.sidesOf(id)
		m.waiting = append(m.waiting, description{strings.Clone(id), apply})
		return nil
	case m.options.Kind != "":
		id, err = m.addOfKind(m.options.Kind, id)
		if err != nil {
			return err
		}
	}
	return apply(id)
}

// keep copies text that has to wait.
func (m *Mapper) keep(text string) string {
	if m.holds() {
		return strings.Clone(text)
	}
	return text
}

// AddNode takes a node that the file declares, on no side in particular.
func (m *Mapper) AddNode(id string) error { return m.describe(id, m.sink.AddNode) }

// SetKind takes the kind that the file gives a node. The options overrule it.
func (m *Mapper) SetKind(id, kind string) error {
	if m.holds() || m.options.Kind != "" {
		return m.AddNode(id)
	}
	return m.sink.SetKind(m.spell(id), kind)
}

// AddLabel takes a label of a node.
func (m *Mapper) AddLabel(id, label string) error {
	label = m.keep(label)
	return m.describe(id, func(id string) error { return m.sink.AddLabel(id, label) })
}

// SetSplit takes a node's split.
func (m *Mapper) SetSplit(id, split string) error {
	split = m.keep(split)
	return m.describe(id, func(id string) error { return m.sink.SetSplit(id, split) })
}

// SetFeatures takes a node's features.
func (m *Mapper) SetFeatures(id string, indices []uint32, values []float32) error {
	if m.holds() {
		indices, values = slices.Clone(indices), slices.Clone(values)
	}
	return m.describe(id, func(id string) error { return m.sink.SetFeatures(id, indices, values) })
}

// SetProperty takes text, a bool, an int64 or a float64.
func (m *Mapper) SetProperty(id, name string, value any) error {
	if text, ok := value.(string); ok {
		value = m.keep(text)
	}
	name = m.keep(name)
	return m.describe(id, func(id string) error { return m.sink.SetProperty(id, name, value) })
}

// SetSupernode puts a node in a supernode.
func (m *Mapper) SetSupernode(id, supernode string) error {
	id = m.spell(id)
	if m.options.Kind != "" {
		id = m.options.Kind + ":" + id
	}
	return m.sink.SetSupernode(id, supernode)
}

// Finish ends a file of edges. It describes each node that waited, on every side where an edge has named it.
func (m *Mapper) Finish() error {
	if m.edges == 0 {
		m.in.Note("warning: the file has no edges")
	} else if m.options.DislikeBelow != nil && m.weighted == 0 {
		return errors.New("--dislike-below compares weights, and the file gives none; name their column with --weight")
	}
	if m.returns > 0 {
		m.in.Note("took the negative weights off their edges' sums: %d; an edge whose sum is not above 0 is dropped", m.returns)
	}
	var lone string
	lones := 0
	for _, d := range m.waiting {
		sides := m.sides[d.id]
		if sides != nil && *sides == [2]bool{} {
			lone, lones, m.sides[d.id] = cmp.Or(lone, d.id), lones+1, nil
		}
		for s, kind := range m.options.Kinds {
			if sides == nil || !sides[s] {
				continue
			}
			if err := d.apply(kind + ":" + d.id); err != nil {
				return fmt.Errorf("node %.40q: %w", d.id, err)
			}
		}
	}
	if lones > 0 {
		m.in.Note("left out the nodes that have no edge to tell their kind: %d, such as %.40q", lones, lone)
	}
	return nil
}
