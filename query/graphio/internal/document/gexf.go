package document

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

type gexf struct {
	*xmlWalker
	nodeAttributes, edgeAttributes declarations
	edgeType                       string         // of an edge that states none
	zone                           *time.Location // of times that have no offset
	graphs                         int
}

// GEXF parses GEXF 1.0 to 1.3. Of the values that an attribute takes over time, the latest holds.
func GEXF(g *Graph) error {
	var p gexf
	g.Captions = true
	err := walkXML(g, "gexf", func(w *xmlWalker, e element) error {
		if e.Name.Local != "graph" {
			return nil
		}
		p.graphs++
		if p.graphs > 1 {
			return errSeveralGraphs
		}
		p.xmlWalker, p.edgeType = w, strings.ToLower(cmp.Or(e.get("defaultedgetype"), "undirected"))
		if !isDirection(p.edgeType) {
			return fmt.Errorf("defaultedgetype is %.40q, not directed, undirected or mutual", p.edgeType)
		}
		var err error
		p.zone, err = parseZone(e.get("timezone"))
		if err != nil {
			return err
		}
		return p.children(p.part)
	})
	if err == nil && p.graphs == 0 {
		return errors.New("the file has no <graph> element")
	}
	return err
}

// parseZone reads a name such as Asia/Tokyo, or an offset such as +09:00 or UTC+09:00. The empty name is UTC.
func parseZone(name string) (*time.Location, error) {
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.ParseInLocation(layout, strings.TrimLeft(name, "UTCGM"), time.UTC); err == nil {
			return t.Location(), nil
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("the timezone %.40q is not known here; write an offset such as +09:00", name)
	}
	return zone, nil
}

// times returns an element's times, and gives those that are dates the graph's zone.
func (p *gexf) times(e element) []Attribute {
	times := stated(e, "start", "end", "timestamp")
	for i, a := range times {
		if t, err := table.ParseTimeIn(Text(a.Value), p.zone); err == nil && p.zone != time.UTC && !table.IsNumber(Text(a.Value)) {
			times[i].Value = t.Format(time.RFC3339Nano)
		}
	}
	return times
}

// latest holds, by attribute, the start of the latest value so far.
type latest map[string]time.Time

// takes reports whether an element starts no earlier than those before it that have this key.
func (l latest) takes(key string, e element) bool {
	start, _ := table.ParseTime(cmp.Or(e.get("start"), e.get("timestamp"))) // without one it is the earliest
	if start.Before(l[key]) {
		return false
	}
	l[key] = start
	return true
}

func isDirection(word string) bool {
	return word == "directed" || word == "undirected" || word == "mutual"
}

// part reads a child of the graph, or of a node that holds others.
func (p *gexf) part(e element) error {
	switch e.Name.Local {
	case "attributes":
		return p.declarations(e)
	case "nodes", "edges":
		return p.children(p.part)
	case "node":
		return p.node(e)
	case "edge":
		return p.edge(e)
	}
	return nil
}

func (p *gexf) declarations(e element) error {
	declared, used := &p.nodeAttributes, len(p.Nodes)
	if e.get("class") == "edge" {
		declared, used = &p.edgeAttributes, len(p.Edges)
	}
	if used > 0 {
		return errors.New("<attributes> follows what it describes; move it before <nodes>")
	}
	return p.children(func(e element) error {
		fallback, err := p.fallback()
		name := cmp.Or(e.get("title"), e.get("id"))
		if declared == &p.edgeAttributes && e.get("id") == "weight" { // the edge's own weight, over time
			name = "weight"
		}
		declared.declare(e.get("id"), declaration{name, e.get("type")}, fallback)
		return err
	})
}

func (p *gexf) node(e element) error {
	add := func(attributes ...Attribute) error { return p.addNode(e.get("id"), attributes...) }
	if err := cmp.Or(add(p.nodeAttributes.defaults...), add(stated(e, "label", "pid", "start", "end")...)); err != nil {
		return err
	}
	return p.children(func(e element) error {
		switch e.Name.Local {
		case "attvalues":
			return p.values(&p.nodeAttributes, add)
		case "position":
			position := stated(e, "x", "y", "z")
			for i, a := range position {
				position[i].Value = typed(Text(a.Value), "double")
			}
			return add(position...)
		}
		return p.part(e)
	})
}

func (p *gexf) edge(e element) error {
	direction, attributes := strings.ToLower(e.get("type")), append(stated(e, "weight", "kind", "label"), p.times(e)...)
	if !isDirection(direction) { // networkx writes an edge's own "type" here
		direction, attributes = p.edgeType, append(attributes, stated(e, "type")...)
	}
	first := len(p.Edges)
	if err := p.addEdgeElement(e, direction != "undirected", p.edgeAttributes.defaults); err != nil {
		return err
	}
	if direction == "mutual" {
		if err := p.addEdge(e.get("target"), e.get("source"), true, p.edgeAttributes.defaults...); err != nil {
			return err
		}
	}
	describe := func(attributes ...Attribute) (err error) {
		for edge := first; edge < len(p.Edges) && err == nil; edge++ {
			err = p.describeEdge(edge, attributes)
		}
		return err
	}
	if err := describe(attributes...); err != nil {
		return err
	}
	return p.children(func(e element) error {
		switch e.Name.Local {
		case "attvalues":
			return p.values(&p.edgeAttributes, describe)
		case "spells", "slices":
			spells := latest{}
			return p.children(func(e element) error {
				if !spells.takes("", e) {
					return nil
				}
				return describe(p.times(e)...)
			})
		}
		return nil
	})
}

func (p *gexf) values(declared *declarations, use func(...Attribute) error) error {
	starts := latest{}
	return p.children(func(e element) error {
		if e.get("start") != "" || e.get("timestamp") != "" {
			p.note("took the latest value of each attribute that changes over time")
		}
		if a := declared.value(cmp.Or(e.get("for"), e.get("id")), e.get("value")); a.Name != "networkx_key" && starts.takes(a.Name, e) {
			return use(a)
		}
		return nil
	})
}

// stated returns those of these XML attributes that an element has.
func stated(e element, names ...string) (attributes []Attribute) {
	for _, name := range names {
		if value := e.get(name); value != "" {
			attributes = append(attributes, Attribute{name, value})
		}
	}
	return attributes
}
