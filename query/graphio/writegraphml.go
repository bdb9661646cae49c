package graphio

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/document"
)

// GraphMLOptions add to the nodes what a graph does not store. A node that a map lacks gets no value.
type GraphMLOptions struct {
	Clusters    map[string]int        // the attribute cluster
	Coordinates map[string][2]float64 // the attributes x and y, at which Gephi draws the node
}

// WriteGraphML writes a graph for Gephi, networkx and [ReadEdges]. Nodes have the attributes kind,
// label, split and their properties, and edges weight, type and time. If a node has several labels,
// every node has labels, a JSON list, in place of label. A property gets "property." before its name
// if one of these attributes, or of the options', has that name.
func WriteGraphML(ctx context.Context, w io.Writer, graph *query.Snapshot, options GraphMLOptions) error {
	g := graphMLWriter{Writer: bufio.NewWriterSize(w, 64<<10), graph: graph, options: options, keys: map[graphMLKey]string{}}
	for node := range graph.Nodes() {
		g.severalLabels = len(node.Labels) > 1
		if g.severalLabels {
			break
		}
	}
	for node := range graph.Nodes() {
		for _, a := range g.attributes(node) {
			g.keys[keyOf(a)] = ""
		}
	}
	g.writeHead()
	for node := range graph.Nodes() {
		if err := cmp.Or(g.err, ctx.Err()); err != nil {
			return err
		}
		g.writeNode(node)
	}
	for edge := range graph.TypedEdges() {
		if err := cmp.Or(g.err, ctx.Err()); err != nil {
			return err
		}
		g.writeEdge(edge)
	}
	g.markup("  </graph>\n</graphml>\n")
	if err := cmp.Or(g.err, ctx.Err()); err != nil {
		return err
	}
	return g.Flush()
}

type graphMLWriter struct {
	*bufio.Writer
	graph         *query.Snapshot
	options       GraphMLOptions
	keys          map[graphMLKey]string // the ids of the nodes' keys
	severalLabels bool
	directed      bool // some type is
	err           error
}

// A graphMLKey declares an attribute. As in networkx, a name has one for each type of its values.
type graphMLKey struct{ name, typeName string }

func keyOf(a document.Attribute) graphMLKey {
	switch a.Value.(type) {
	case bool:
		return graphMLKey{a.Name, "boolean"}
	case int:
		return graphMLKey{a.Name, "int"}
	case int64:
		return graphMLKey{a.Name, "long"}
	case float64:
		return graphMLKey{a.Name, "double"}
	}
	return graphMLKey{a.Name, "string"}
}

func (g *graphMLWriter) attributes(node query.Node) (attributes []document.Attribute) {
	add := func(name string, value any, present bool) {
		if present {
			attributes = append(attributes, document.Attribute{Name: name, Value: value})
		}
	}
	add("kind", node.Kind, node.Kind != "")
	if len(node.Labels) > 0 && g.severalLabels {
		list, _ := json.Marshal(node.Labels) // any text has a spelling
		add("labels", string(list), true)
	} else if len(node.Labels) > 0 {
		add("label", node.Labels[0], true)
	}
	add("split", node.Split, node.Split != "")
	cluster, clustered := g.options.Clusters[node.ID]
	add("cluster", cluster, clustered)
	point, placed := g.options.Coordinates[node.ID]
	add("x", point[0], placed)
	add("y", point[1], placed)
	properties := g.graph.Properties(node.ID)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		value, bare := properties[name], withoutPropertyPrefixes(name)
		if isRoleName(bare) || bare == "cluster" && g.options.Clusters != nil || (bare == "x" || bare == "y") && g.options.Coordinates != nil {
			name = propertyPrefix + name
		}
		add(name, value, true)
	}
	return attributes
}

// propertyPrefix keeps a property apart from the attribute that has its name.
const propertyPrefix = "property."

func withoutPropertyPrefixes(name string) string {
	for strings.HasPrefix(name, propertyPrefix) {
		name = name[len(propertyPrefix):]
	}
	return name
}

func isRoleName(name string) bool {
	return slices.Contains([]string{"kind", "label", "labels", "split"}, name)
}

func (g *graphMLWriter) writeHead() {
	g.markup(xml.Header, `<graphml xmlns="http://graphml.graphdrawing.org/xmlns">`, "\n")
	byName := func(a, b graphMLKey) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.typeName, b.typeName))
	}
	for i, key := range slices.SortedFunc(maps.Keys(g.keys), byName) {
		g.keys[key] = "d" + strconv.Itoa(i)
		g.writeKey(g.keys[key], "node", key)
	}
	var named, timed, undirected bool
	for _, t := range g.graph.Types() {
		if t.Edges > 0 {
			named, timed = named || t.Name != "", timed || t.Timed > 0
			g.directed, undirected = g.directed || t.Directed, undirected || !t.Directed
		}
	}
	g.writeKey("weight", "edge", graphMLKey{"weight", "double"})
	if named {
		g.writeKey("type", "edge", graphMLKey{"type", "string"})
	}
	if timed {
		g.writeKey("time", "edge", graphMLKey{"time", "string"})
	}
	if g.directed && undirected {
		g.writeKey(document.UndirectedKey, "edge", graphMLKey{"undirected", "boolean"})
	}
	if g.directed {
		g.markup(`  <graph edgedefault="directed">`, "\n")
	} else {
		g.markup(`  <graph edgedefault="undirected">`, "\n")
	}
}

func (g *graphMLWriter) writeKey(id, scope string, key graphMLKey) {
	g.markup(`  <key id="`, id, `" for="`, scope, `" attr.name="`)
	g.text(key.name)
	g.markup(`" attr.type="`, key.typeName, "\"/>\n")
}

func (g *graphMLWriter) writeNode(node query.Node) {
	g.markup(`    <node id="`)
	g.text(node.ID)
	g.markup(`">`)
	for _, a := range g.attributes(node) {
		g.writeData(g.keys[keyOf(a)], document.Text(a.Value))
	}
	g.markup("</node>\n")
}

func (g *graphMLWriter) writeEdge(edge query.TypedEdge) {
	g.markup(`    <edge source="`)
	g.text(edge.Source)
	g.markup(`" target="`)
	g.text(edge.Target)
	g.markup(`">`)
	g.writeData("weight", strconv.FormatFloat(edge.Weight, 'g', -1, 64))
	if edge.Type != "" {
		g.writeData("type", edge.Type)
	}
	if !edge.Time.IsZero() {
		g.writeData("time", edge.Time.Format(time.RFC3339Nano))
	}
	if g.directed && !edge.Directed {
		g.writeData(document.UndirectedKey, "true")
	}
	g.markup("</edge>\n")
}

func (g *graphMLWriter) writeData(key, value string) {
	g.markup(`<data key="`, key, `">`)
	g.text(value)
	g.markup("</data>")
}

func (g *graphMLWriter) markup(parts ...string) {
	for _, part := range parts {
		_, err := g.WriteString(part)
		g.err = cmp.Or(g.err, err)
	}
}

func (g *graphMLWriter) text(text string) {
	illegal := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff }
	if strings.ContainsFunc(text, illegal) {
		g.err = cmp.Or(g.err, fmt.Errorf("graphml cannot hold %.60q, which has a control character; use jsonl or parquet", text))
	}
	g.err = cmp.Or(g.err, xml.EscapeText(g.Writer, []byte(text)))
}
