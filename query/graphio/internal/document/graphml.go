package document

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// igraphSignature is in a comment of the GraphML and DOT that igraph writes. It numbers the nodes,
// and keeps their names in the attribute "name".
const igraphSignature = "Created by igraph"

// UndirectedKey is the id of the GraphML key that marks an undirected edge in a directed graph.
// GraphML's own way to do so is one that networkx refuses.
const UndirectedKey = "gelsumm.undirected"

type graphML struct {
	*xmlWalker
	nodeKeys, edgeKeys declarations
	graphs             int
}

// GraphML parses GraphML. The nodes and edges of nested graphs join the outermost one.
func GraphML(g *Graph) error {
	var p graphML
	err := walkXML(g, "graphml", func(w *xmlWalker, e element) error {
		p.xmlWalker = w
		switch e.Name.Local {
		case "key":
			return p.key(e)
		case "graph":
			p.graphs++
			if p.graphs > 1 {
				return errSeveralGraphs
			}
			return p.graph(e, false)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case p.graphs == 0:
		return errors.New("the file has no <graph> element")
	case p.byIgraph || p.nodeKeys.byID["v_name"].name == "name":
		g.NamedBy = []string{"name"}
	}
	_, byGephi := p.nodeKeys.byID["label"]
	g.Captions = g.Captions || byGephi
	return nil
}

func (p *graphML) key(e element) error {
	if p.graphs > 0 {
		return errors.New("a <key> follows the graph that it describes; move it before <graph>")
	}
	id, scope := e.get("id"), cmp.Or(e.get("for"), "all")
	declared := declaration{cmp.Or(e.get("attr.name"), e.get("yfiles.type"), id), e.get("attr.type")}
	fallback, err := p.fallback()
	if scope == "node" || scope == "all" {
		p.nodeKeys.declare(id, declared, fallback)
	}
	if scope == "edge" || scope == "all" {
		p.edgeKeys.declare(id, declared, fallback)
	}
	return err
}

func (p *graphML) graph(e element, directed bool) error {
	switch stated := e.get("edgedefault"); strings.ToLower(stated) {
	case "":
	case "directed", "undirected":
		directed = strings.EqualFold(stated, "directed")
	default:
		return fmt.Errorf("edgedefault is %.40q, not directed or undirected", stated)
	}
	return p.children(func(e element) error {
		switch e.Name.Local {
		case "node":
			return p.node(e, directed)
		case "edge":
			return p.edge(e, directed)
		case "hyperedge":
			return errors.New("a hyperedge, which joins any number of nodes; make it a node with an edge to each")
		case "locator":
			return errors.New("a <locator> puts the graph in another file, and is not followed; import that file")
		}
		return nil
	})
}

func (p *graphML) node(e element, directed bool) error {
	if err := p.addNode(e.get("id"), p.nodeKeys.defaults...); err != nil {
		return err
	}
	return p.contents(&p.nodeKeys, directed, func(_ string, a Attribute) error { return p.addNode(e.get("id"), a) })
}

func (p *graphML) edge(e element, inherited bool) (err error) {
	directed := inherited
	if stated := e.get("directed"); stated != "" {
		directed, err = strconv.ParseBool(stated)
		if err != nil {
			return fmt.Errorf("directed is %.40q, not true or false", stated)
		}
	}
	edge := len(p.Edges)
	if err := p.addEdgeElement(e, directed, p.edgeKeys.defaults); err != nil {
		return err
	}
	if label := e.get("label"); label != "" { // Neo4j and TinkerPop 2 put the type here
		if err := p.describeEdge(edge, []Attribute{{"labelE", label}}); err != nil {
			return err
		}
	}
	return p.contents(&p.edgeKeys, inherited, func(key string, a Attribute) error {
		if key == UndirectedKey {
			p.Edges[edge].Directed = a.Value != true
			return nil
		}
		return p.describeEdge(edge, []Attribute{a})
	})
}

// contents reads the data and the nested graph of the open node or edge.
func (p *graphML) contents(keys *declarations, directed bool, use func(key string, a Attribute) error) error {
	return p.children(func(e element) error {
		if e.Name.Local == "graph" {
			return p.graph(e, directed)
		} else if e.Name.Local != "data" {
			return nil
		}
		key, drawn, caption := e.get("key"), false, ""
		text, err := p.content(true, func(e element) error {
			drawn = true
			return p.findCaption(e, &caption)
		})
		switch {
		case err != nil:
			return err
		case caption != "":
			p.Captions = true
			return use(key, Attribute{"label", caption})
		case drawn:
			return nil
		}
		return use(key, keys.value(key, text))
	})
}

// findCaption looks in yEd's description of a shape for the first text that it shows.
func (p *graphML) findCaption(e element, caption *string) error {
	if e.Name.Local != "NodeLabel" && e.Name.Local != "EdgeLabel" {
		return p.children(func(e element) error { return p.findCaption(e, caption) })
	}
	text, err := p.content(true, nil)
	*caption = cmp.Or(*caption, strings.TrimSpace(text))
	return err
}
