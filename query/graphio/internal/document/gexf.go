package document

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

type gexf struct {
	*xmlWalker
	nodeAttributes, edgeAttributes declarations
	edgeType                       string // of an edge that states none
	graphs                         int
}

// GEXF parses GEXF 1.0 to 1.3. Of the values that an attribute takes over time, the last holds.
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
		return p.children(p.part)
	})
	if err == nil && p.graphs == 0 {
		return errors.New("the file has no <graph> element")
	}
	return err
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
		declared.declare(e.get("id"), declaration{cmp.Or(e.get("title"), e.get("id")), e.get("type")}, fallback)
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
	direction, attributes := strings.ToLower(e.get("type")), stated(e, "weight", "kind", "label", "start", "end", "timestamp")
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
			return p.children(func(e element) error { return describe(stated(e, "start", "end", "timestamp")...) })
		}
		return nil
	})
}

func (p *gexf) values(declared *declarations, use func(...Attribute) error) error {
	return p.children(func(e element) error {
		if e.get("start") != "" || e.get("timestamp") != "" {
			p.note("took the last value of each attribute that changes over time")
		}
		if a := declared.value(cmp.Or(e.get("for"), e.get("id")), e.get("value")); a.Name != "networkx_key" {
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
