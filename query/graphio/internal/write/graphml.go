package write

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
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// GraphMLOptions are graphio.GraphMLOptions, which describes them.
type GraphMLOptions struct {
	Clusters    map[string]int
	Coordinates map[string][2]float64
}

// Document writes a whole graph as GraphML.
func Document(ctx context.Context, w io.Writer, graph *query.Snapshot, options GraphMLOptions) error {
	g := graphMLWriter{Writer: bufio.NewWriterSize(w, 64<<10), graph: graph, options: options, edges: LayoutOf(graph.Types()), keys: map[graphMLKey]string{}}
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
	edges         EdgeLayout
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
		value, bare := properties[name], formats.WithoutPropertyPrefixes(name)
		if formats.IsRoleName(bare) || bare == "cluster" && g.options.Clusters != nil || (bare == "x" || bare == "y") && g.options.Coordinates != nil {
			name = formats.PropertyPrefix + name
		}
		switch value.(type) {
		case time.Time, []any: // GraphML has no such types
			value = table.PropertyText(value)
		}
		add(name, value, true)
	}
	return attributes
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
	g.writeKey("weight", "edge", graphMLKey{"weight", "double"})
	if g.edges.Named {
		g.writeKey("type", "edge", graphMLKey{"type", "string"})
	}
	if g.edges.Timed {
		g.writeKey("time", "edge", graphMLKey{"time", "string"})
	}
	if g.edges.meanings != nil {
		g.writeKey("meaning", "edge", graphMLKey{"meaning", "string"})
	}
	if g.edges.Directed && g.edges.Undirected {
		g.writeKey(document.UndirectedKey, "edge", graphMLKey{"undirected", "boolean"})
	}
	if g.edges.Directed {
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
	if g.edges.meanings != nil {
		g.writeData("meaning", string(g.edges.meanings[edge.Type]))
	}
	if g.edges.Directed && !edge.Directed {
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
