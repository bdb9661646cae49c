// Package document parses the formats that describe a whole graph: GraphML, GEXF, GML, Pajek, DOT,
// SIF, N-Quads and JSON. Each parser fills a [Graph] with what the file says, and leaves the meaning
// of attributes to its caller.
//
// The text streams by, but the nodes and edges are held until it ends, since most of these formats
// may name a node, or state the direction, after the edges that depend on it.
package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// The limits on a document.
const (
	maxDepth = 100     // elements, lists or subgraphs within each other; drawing programs reach about 20
	maxNames = 1 << 12 // names of attributes on one element, or of all edges' attributes

	// Defaults, DOT's subgraphs and Pajek's counts let a few bytes stand for many nodes, edges and
	// values. A file may come to freeItems of them, and itemsPerByte more for each of its bytes.
	freeItems    = 1 << 21
	itemsPerByte = 4
)

var errTooDeep = fmt.Errorf("the file is nested deeper than the limit of %d levels", maxDepth)

// An Attribute has a Value that is a string, a bool, an int64, a float64 or a Compound.
type Attribute struct {
	Name  string
	Value any
}

// Compound is a value that has parts: the JSON text of a list or an object, or else empty.
type Compound string

// A Node has the Key by which the file's edges refer to it. Of two attributes with one name, the later holds.
type Node struct {
	Key        string
	Attributes []Attribute
	declared   bool
}

// Value returns the value of an attribute, or nil.
func (n *Node) Value(name string) any { return valueOf(n.Attributes, name) }

// An Edge joins two positions in Graph.Nodes.
type Edge struct {
	Source, Target uint32
	Line           uint32 // 0 if it is not known
	Directed       bool
}

// Graph is what a document says.
type Graph struct {
	Nodes []Node
	Edges []Edge
	// EdgeValues has an entry for every attribute of edges. For one that Settings.Keep asks for, it
	// holds each edge's value as text, and ends at the last edge that has one.
	EdgeValues map[string][]string

	NamedBy  []string // attributes that by the writer's custom hold the nodes' names, likeliest first
	Captions bool     // a node's "label" is the text that a drawing shows
	Notes    []string // what was skipped or assumed

	keep      func(name string) bool
	kept      map[string]bool
	positions map[string]uint32
	items     int64
	text      *text
}

// spend counts nodes, edges and values against what a file of this size may hold.
func (g *Graph) spend(items int) error {
	g.items += int64(items)
	if g.items > freeItems+itemsPerByte*g.text.read {
		return fmt.Errorf("the file expands to more nodes, edges and values than the limit of %d and %d for each of its bytes", freeItems, itemsPerByte)
	}
	return nil
}

// mention returns the position of a node, which it adds if it is new.
func (g *Graph) mention(key string) (uint32, error) {
	if position, known := g.positions[key]; known {
		return position, nil
	}
	if err := limits.Text("node id", key); err != nil {
		return 0, err
	}
	position := uint32(len(g.Nodes))
	key = strings.Clone(key)
	g.positions[key], g.Nodes = position, append(g.Nodes, Node{Key: key})
	return position, g.spend(1)
}

// addNode declares a node, or gives more attributes to one that is declared.
func (g *Graph) addNode(key string, attributes ...Attribute) error {
	position, err := g.mention(key)
	if err != nil {
		return err
	}
	node := &g.Nodes[position]
	node.declared, node.Attributes = true, append(node.Attributes, attributes...)
	return g.spend(len(attributes))
}

// addNewNode is addNode for a format in which two nodes with one key are a fault.
func (g *Graph) addNewNode(key string, attributes ...Attribute) error {
	if g.declares(key) {
		return fmt.Errorf("two nodes have the id %.40q", key)
	}
	return g.addNode(key, attributes...)
}

func (g *Graph) declares(key string) bool {
	position, known := g.positions[key]
	return known && g.Nodes[position].declared
}

func (g *Graph) addEdge(source, target string, directed bool, attributes ...Attribute) error {
	u, err := g.mention(source)
	if err != nil {
		return err
	}
	v, err := g.mention(target)
	if err != nil {
		return err
	}
	g.Edges = append(g.Edges, Edge{Source: u, Target: v, Line: uint32(g.text.line()), Directed: directed})
	return g.describeEdge(len(g.Edges)-1, attributes)
}

func (g *Graph) describeEdge(edge int, attributes []Attribute) error {
	for _, a := range attributes {
		values, known := g.EdgeValues[a.Name]
		if !known {
			if len(g.EdgeValues) == maxNames {
				return fmt.Errorf("the edges have more than the limit of %d different attributes", maxNames)
			}
			g.EdgeValues[a.Name], g.kept[a.Name] = nil, g.keep(a.Name)
		}
		if !g.kept[a.Name] {
			continue
		}
		if missing := edge + 1 - len(values); missing > 0 {
			if err := g.spend(missing); err != nil {
				return err
			}
			values = append(values, make([]string, missing)...)
		}
		values[edge] = Text(a.Value)
		g.EdgeValues[a.Name] = values
	}
	return g.spend(1 + len(attributes))
}

func (g *Graph) directAll(directed bool) {
	for i := range g.Edges {
		g.Edges[i].Directed = directed
	}
}

// undeclared returns the key of a node that only edges name, if there is one.
func (g *Graph) undeclared() (key string, found bool) {
	if i := slices.IndexFunc(g.Nodes, func(n Node) bool { return !n.declared }); i >= 0 {
		return g.Nodes[i].Key, true
	}
	return "", false
}

func (g *Graph) note(text string) {
	if !slices.Contains(g.Notes, text) {
		g.Notes = append(g.Notes, text)
	}
}

// Text spells a value; nil is empty.
func Text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case Compound:
		if value == "" {
			return "[…]"
		}
	}
	return fmt.Sprint(value)
}

func valueOf(attributes []Attribute, name string) any {
	for _, a := range slices.Backward(attributes) {
		if a.Name == name {
			return a.Value
		}
	}
	return nil
}

// take removes an attribute, and returns its value as text.
func take(attributes *[]Attribute, name string) string {
	value := valueOf(*attributes, name)
	*attributes = slices.DeleteFunc(*attributes, func(a Attribute) bool { return a.Name == name })
	return Text(value)
}

// numberOrText types a value that its format leaves untyped. 007, and digits too many for an int64, stay text.
func numberOrText(word string) any {
	if strings.Trim(word, "+-0123456789") == "" {
		if n, err := strconv.ParseInt(word, 10, 64); err == nil && strconv.FormatInt(n, 10) == word {
			return n
		}
		return word
	}
	if x, err := strconv.ParseFloat(word, 64); err == nil && !strings.ContainsAny(word, "_xX") && (x != 0 || !strings.ContainsAny(word, "eE")) {
		return x
	}
	return word
}

// typed reads a value under the name that XML Schema, GraphML or GEXF gives its type. One that does not fit stays text.
func typed(value, typeName string) any {
	word := strings.TrimSpace(value)
	switch strings.ToLower(typeName) {
	case "boolean":
		if truth, err := strconv.ParseBool(word); err == nil {
			return truth
		}
	case "int", "integer", "long", "short", "byte", "nonnegativeinteger", "positiveinteger":
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			return n
		}
	case "float", "double", "decimal":
		if x, err := strconv.ParseFloat(word, 64); err == nil && !strings.ContainsAny(word, "_xX") {
			return x
		}
	}
	return value
}
