package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// TypedSink is a Sink that also takes edges with a type, a direction or a time, and the properties
// of nodes, as a [query.Loader] does. Any other Sink gets a file's edges without these, and no properties.
type TypedSink interface {
	Sink
	AddTypedEdge(edge query.TypedEdge) error
	SetProperty(id, name string, value any) error
}

// meanings is a Sink that knows what each edge type means.
type meanings interface {
	Meaning(edgeType string) query.Meaning
}

// A side is one end of the edges.
type side int

const (
	sourceSide side = iota
	targetSide
)

// gate stands between every reader and the caller's Sink. A reader gives it what the file says, under
// the file's own ids, and it applies the options Kinds, Kind, Directed, Undirected, Type and IntegerIDs.
type gate struct {
	sink    Sink
	typed   TypedSink // the same sink, or nil
	options *Options
	plain   bool // no option changes an edge
	edges   int
	rated   int  // the edges whose weight the file gives
	dropped bool // the sink could not take something that the file declares

	// Under Kinds, only its edges tell which side a declared node is on, so what is said of it waits for finish.
	sides    map[string]*[2]bool
	waiting  []description
	onlyEnds bool // set by a reader that declares no nodes, so that sides need not be noted
}

type description struct {
	id    string
	apply func(id string) error
}

func newGate(sink Sink, o *Options) (*gate, error) {
	typed, _ := sink.(TypedSink)
	if typed == nil && (o.Directed || o.Type != "" || o.TypeColumn != "" || o.TimeColumn != "" || len(o.Properties) > 0 || o.DislikeBelow != nil) {
		return nil, errors.New("directions, types, times and properties need a TypedSink")
	}
	return &gate{sink: sink, typed: typed, options: o, plain: len(o.Kinds) == 0 && !o.Directed && o.Type == "" && !o.IntegerIDs}, nil
}

// AddEdge takes an edge for which the file declares no direction, type or time.
func (g *gate) AddEdge(a, b string, weight float64) error {
	if !g.plain {
		return g.AddTypedEdge(query.TypedEdge{Source: a, Target: b, Weight: weight})
	}
	g.edges++
	return g.sink.AddEdge(a, b, weight)
}

// AddTypedEdge takes an edge with whatever the file declares of it. The options overrule the file.
func (g *gate) AddTypedEdge(e query.TypedEdge) error {
	e.Type = cmp.Or(g.options.Type, e.Type)
	e.Directed = g.options.Directed || e.Directed && !g.options.Undirected
	return g.passEdge(e)
}

// parseWeight reads a cell, which may be negative if that makes a dislike.
func (g *gate) parseWeight(cell string, decimal table.Decimal) (float64, error) {
	if below := g.options.DislikeBelow; below != nil {
		if weight, err := table.ParseSignedWeight(cell, decimal); err != nil || weight < *below {
			return weight, err
		}
	}
	return table.ParseWeight(cell, decimal)
}

// rate applies DislikeBelow to an edge whose weight the file gives, and whose type is settled.
func (g *gate) rate(e *query.TypedEdge) error {
	g.rated++
	if below := g.options.DislikeBelow; below == nil || e.Weight >= *below {
		return nil
	}
	e.Weight = cmp.Or(math.Abs(e.Weight), 1)
	known, ok := g.sink.(meanings)
	if ok && known.Meaning(e.Type) != query.Interest {
		return nil
	}
	e.Type = string(query.Dislike)
	if ok && known.Meaning(e.Type) != query.Dislike {
		return fmt.Errorf("--dislike-below needs the type %q to have that meaning, and in this graph it means %s", e.Type, known.Meaning(e.Type))
	}
	return nil
}

// addEntry takes a value of a matrix.
func (g *gate) addEntry(a, b string, value float64) error {
	if g.options.DislikeBelow == nil || value == 0 {
		return g.AddEdge(a, b, value)
	}
	e := query.TypedEdge{Source: a, Target: b, Weight: value, Type: g.options.Type, Directed: g.options.Directed}
	if err := g.rate(&e); err != nil {
		return err
	}
	return g.passEdge(e)
}

// passEdge takes an edge whose type and direction are settled.
func (g *gate) passEdge(e query.TypedEdge) (err error) {
	g.edges++
	e.Source, e.Target = g.spell(e.Source), g.spell(e.Target)
	if len(g.options.Kinds) > 0 {
		e.Source, err = g.addEnd(sourceSide, e.Source)
		if err != nil {
			return err
		}
		e.Target, err = g.addEnd(targetSide, e.Target)
		if err != nil {
			return err
		}
	}
	if e.Directed || e.Type != "" || !e.Time.IsZero() {
		if g.typed != nil {
			return g.typed.AddTypedEdge(e)
		}
		g.dropped = true
	}
	return g.sink.AddEdge(e.Source, e.Target, e.Weight)
}

// addEnd adds a node whose side is known, such as the head of an adjacency list, and returns its id in the graph.
func (g *gate) addEnd(s side, id string) (string, error) {
	id = g.spell(id)
	if len(g.options.Kinds) == 0 {
		return id, g.sink.AddNode(id)
	}
	if !g.onlyEnds {
		g.sidesOf(id)[s] = true
	}
	return g.addOfKind(g.options.Kinds[s], id)
}

func (g *gate) spell(id string) string {
	if g.options.IntegerIDs {
		return integerID(id)
	}
	return id
}

func (g *gate) sidesOf(id string) *[2]bool {
	if g.sides == nil {
		g.sides = map[string]*[2]bool{}
	}
	if g.sides[id] == nil {
		g.sides[strings.Clone(id)] = new([2]bool)
	}
	return g.sides[id]
}

func (g *gate) addOfKind(kind, id string) (string, error) {
	if id == "" {
		return "", errors.New("a node id is empty")
	}
	id = kind + ":" + id
	return id, g.sink.SetKind(id, kind)
}

// holds reports whether what is said of a node has to wait until its side is known.
func (g *gate) holds() bool { return len(g.options.Kinds) > 0 }

// describe calls apply on a node's id in the graph, now or in finish.
func (g *gate) describe(id string, apply func(id string) error) (err error) {
	id = g.spell(id)
	switch {
	case g.holds():
		g.sidesOf(id)
		g.waiting = append(g.waiting, description{strings.Clone(id), apply})
		return nil
	case g.options.Kind != "":
		id, err = g.addOfKind(g.options.Kind, id)
		if err != nil {
			return err
		}
	}
	return apply(id)
}

// keep copies text that has to wait.
func (g *gate) keep(text string) string {
	if g.holds() {
		return strings.Clone(text)
	}
	return text
}

// AddNode takes a node that the file declares, on no side in particular.
func (g *gate) AddNode(id string) error { return g.describe(id, g.sink.AddNode) }

// SetKind takes the kind that the file gives a node. The options overrule it.
func (g *gate) SetKind(id, kind string) error {
	if g.holds() || g.options.Kind != "" {
		return g.AddNode(id)
	}
	return g.sink.SetKind(g.spell(id), kind)
}

func (g *gate) AddLabel(id, label string) error {
	label = g.keep(label)
	return g.describe(id, func(id string) error { return g.sink.AddLabel(id, label) })
}

func (g *gate) SetSplit(id, split string) error {
	split = g.keep(split)
	return g.describe(id, func(id string) error { return g.sink.SetSplit(id, split) })
}

func (g *gate) SetFeatures(id string, indices []uint32, values []float32) error {
	if g.holds() {
		indices, values = slices.Clone(indices), slices.Clone(values)
	}
	return g.describe(id, func(id string) error { return g.sink.SetFeatures(id, indices, values) })
}

// SetProperty takes text, a bool, an int64 or a float64.
func (g *gate) SetProperty(id, name string, value any) error {
	if g.typed == nil {
		g.dropped = true
		return g.AddNode(id)
	}
	if text, ok := value.(string); ok {
		value = g.keep(text)
	}
	name = g.keep(name)
	return g.describe(id, func(id string) error { return g.typed.SetProperty(id, name, value) })
}

// finish describes each node that waited, on every side where an edge has named it.
func (g *gate) finish(note func(format string, args ...any)) error {
	if g.options.DislikeBelow != nil && g.edges > 0 && g.rated == 0 {
		return errors.New("--dislike-below compares weights, and the file gives none; name their column with --weight")
	}
	var lone string
	lones := 0
	for _, d := range g.waiting {
		sides := g.sides[d.id]
		if sides != nil && *sides == [2]bool{} {
			lone, lones, g.sides[d.id] = cmp.Or(lone, d.id), lones+1, nil
		}
		for s, kind := range g.options.Kinds {
			if sides == nil || !sides[s] {
				continue
			}
			if err := d.apply(kind + ":" + d.id); err != nil {
				return fmt.Errorf("node %.40q: %w", d.id, err)
			}
		}
	}
	if lones > 0 {
		note("left out the nodes that have no edge to tell their kind: %d, such as %.40q", lones, lone)
	}
	if g.dropped {
		note("dropped directions, types, times or properties, which only a TypedSink takes")
	}
	return nil
}
