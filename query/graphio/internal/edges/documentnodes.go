package edges

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/document"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
)

// documentNodes passes on what a document says of its nodes.
type documentNodes struct {
	*reader
	namedBy  string          // the attribute that gave the ids, if any
	captions bool            // "label" is no class
	skipped  map[string]bool // attributes with a value that no property can hold
}

// addDocumentNodes adds every node, and returns their ids.
func (in *reader) addDocumentNodes(g *document.Graph) ([]string, error) {
	d := documentNodes{reader: in, captions: g.Captions, skipped: map[string]bool{}}
	ids, err := d.name(g)
	if err != nil {
		return nil, err
	}
	for i, node := range g.Nodes {
		if err := cmp.Or(in.Ctx.Err(), d.add(ids[i], node.Attributes)); err != nil {
			return nil, fmt.Errorf("node %.40q: %w", ids[i], err)
		}
		g.Nodes[i].Attributes = nil
	}
	if len(d.skipped) > 0 {
		in.Note("left out values of the nodes' %s, since no property holds a list, an object, an infinity or over %d bytes",
			quotedNames(slices.Sorted(maps.Keys(d.skipped))), limits.MaxPropertyText)
	}
	return ids, nil
}

// name takes the ids from an attribute that was chosen or is customary, if it tells all nodes apart, and else from the file's keys.
func (d *documentNodes) name(g *document.Graph) ([]string, error) {
	has := func(name string) bool {
		return slices.ContainsFunc(g.Nodes, func(n document.Node) bool { return n.Value(name) != nil })
	}
	candidates, chosen := g.NamedBy, d.ID != "" && has(d.ID)
	if chosen {
		candidates = []string{d.ID}
	} else if d.ID == "id" {
		candidates = nil
	}
	for _, name := range candidates {
		if !has(name) {
			continue
		}
		ids, err := distinctValues(g.Nodes, name)
		if err == nil {
			d.namedBy = name
			d.Describe("nodes named by %.40q", name)
			return ids, nil
		} else if chosen {
			return nil, fmt.Errorf("--id-column %s: %w", name, err)
		}
		d.Note("did not name the nodes by %q, since %v", name, err)
	}
	ids := make([]string, len(g.Nodes))
	for i, node := range g.Nodes {
		ids[i] = node.Key
	}
	return ids, nil
}

func distinctValues(nodes []document.Node, name string) ([]string, error) {
	values, seen := make([]string, len(nodes)), make(map[string]bool, len(nodes))
	for i, node := range nodes {
		_, compound := node.Value(name).(document.Compound)
		values[i] = document.Text(node.Value(name))
		switch {
		case values[i] == "" || compound:
			return nil, fmt.Errorf("node %.40q has none", node.Key)
		case seen[values[i]]:
			return nil, fmt.Errorf("two nodes have %.40q", values[i])
		}
		seen[values[i]] = true
	}
	return values, nil
}

func (d *documentNodes) add(id string, attributes []document.Attribute) error {
	if err := d.graph.AddNode(id); err != nil || len(attributes) == 0 {
		return err
	}
	values := make(map[string]any, len(attributes))
	for _, a := range attributes {
		values[a.Name] = a.Value
	}
	for _, a := range attributes {
		if value, first := values[a.Name]; first {
			delete(values, a.Name)
			if err := d.set(id, a.Name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// set makes an attribute the node's label, kind or split, as in a table of nodes, or else a property.
func (d *documentNodes) set(id, name string, value any) error {
	text, isText := value.(string)
	number, _ := value.(float64)
	_, compound := value.(document.Compound)
	isLabel := name == d.Label || d.Label == "" && (name == "labels" || name == "label" && !d.captions)
	switch {
	case math.IsNaN(number), name == d.namedBy && name != d.Label, name == "label" && d.captions && text == id:
		return nil
	case isLabel:
		return d.addLabels(id, name, value)
	case name == "kind" && text != "":
		return d.graph.SetKind(id, text)
	case name == "split" && text != "" && limits.Split(infer.SplitName(text)) == nil:
		return d.graph.SetSplit(id, infer.SplitName(text))
	case compound, math.IsInf(number, 0), isText && len(text) > limits.MaxPropertyText:
		d.skipped[name] = true
		return nil
	case formats.IsRoleName(formats.WithoutPropertyPrefixes(name)): // as an export names it
		name = strings.TrimPrefix(name, formats.PropertyPrefix)
	}
	return d.graph.SetProperty(id, name, value)
}

// addLabels takes one label, or a JSON list of them, which under the name "labels" may be text.
func (d *documentNodes) addLabels(id, name string, value any) error {
	text := document.Text(value)
	var labels []any
	for _, label := range d.SplitLabels(text) {
		labels = append(labels, label)
	}
	if _, compound := value.(document.Compound); compound || name == "labels" && strings.HasPrefix(text, "[") {
		var list []any
		if json.Unmarshal([]byte(text), &list) == nil {
			labels = list
		} else if compound {
			labels, d.skipped[name] = nil, true
		}
	}
	for _, label := range labels {
		if text := document.Text(label); text != "" {
			if err := d.graph.AddLabel(id, text); err != nil {
				return err
			}
		}
	}
	return nil
}
