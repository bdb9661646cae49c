package change

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// The keys of a change in JSON. An object is about an edge, or a node, or only sets values.
var (
	edgeKeys   = []string{"source", "target", "kinds", "type", "directed", "meaning", "weight", "add", "time"}
	nodeKeys   = []string{"node", "kind", "labels", "split", "features", "properties", "merge_into"}
	changeKeys = slices.Concat(edgeKeys, nodeKeys, []string{"remove", "values"})
)

// parseJSONChange reads an object, or a list of objects that commit together. It leaves to the
// transaction what that checks, such as the range of a weight.
func (p *parser) parseJSON(line string) (c Change, err error) {
	value, err := p.decodeLine(line)
	if err != nil {
		return c, err
	}
	items, isList := value.([]any)
	if !isList {
		return c, c.addObject(value)
	}
	for i, item := range items {
		if err := c.addObject(item); err != nil {
			return c, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return c, nil
}

func (c *Change) addObject(value any) error {
	members, isObject := value.(map[string]any)
	if !isObject {
		return errors.New(`a change is an object, such as {"source": "a", "target": "b"}`)
	}
	var unknown []string
	for key := range members {
		if !slices.Contains(changeKeys, key) {
			unknown = append(unknown, key)
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("unknown key %.40q; the keys are %s", slices.Min(unknown), strings.Join(changeKeys, ", "))
	}
	o := &jsonObject{members: members}
	switch edgeKey, nodeKey := o.firstOf(edgeKeys), o.firstOf(nodeKeys); {
	case edgeKey != "" && nodeKey != "":
		return fmt.Errorf("%q is about an edge and %q about a node; give each its own object, in a list if they must commit together", edgeKey, nodeKey)
	case edgeKey != "":
		c.addEdge(o)
	case nodeKey != "":
		c.addNode(o)
	case !o.has("values") || o.boolean("remove"):
		return errors.New(`the object names no edge with "source" and "target", and no "node"`)
	}
	c.addValues(o)
	return o.err
}

// id reads a node's id, which must be there.
func (o *jsonObject) id(key string) string {
	if !o.has(key) {
		o.fail(fmt.Errorf("%q is missing or null", key))
	}
	id := o.text(key)
	o.fail(limits.Text("node id", id))
	return id
}

// refuseBeside fails if the object has one of the keys, which make no sense beside the other.
func (o *jsonObject) refuseBeside(other string, keys ...string) {
	if key := o.firstOf(keys); key != "" {
		o.fail(fmt.Errorf("%q cannot go with %q", key, other))
	}
}

func (c *Change) addEdge(o *jsonObject) {
	edge := query.TypedEdge{Source: o.id("source"), Target: o.id("target"), Type: o.text("type"), Directed: o.boolean("directed"), Weight: 1}
	remove, adds := o.boolean("remove"), o.has("add")
	_, mentionsAdd := o.members["add"] // taking a null for absent would lose an event
	switch {
	case remove:
		o.refuseBeside("remove", "add") // a weight and a time may describe the edge that goes
	case adds:
		o.refuseBeside("add", "weight")
		edge.Weight = o.number(`"add"`, o.members["add"], 64)
	case o.has("weight"):
		edge.Weight = o.number(`"weight"`, o.members["weight"], 64)
	case mentionsAdd:
		o.fail(errors.New(`"add" is null; give a number, or leave the key out to keep the weight`))
	}
	if o.has("time") {
		when, err := table.ParseTime(o.text("time"))
		edge.Time = when
		o.fail(err)
	}
	if o.has("kinds") {
		c.addKinds(o, &edge, remove)
	}
	if edge.Source == edge.Target {
		if !remove {
			c.SelfLoops++
			c.then(func(tx *query.Tx) error { return tx.AddNode(edge.Source) })
		}
		return
	}
	c.Accumulates = c.Accumulates || adds
	if o.has("directed") {
		c.then(func(tx *query.Tx) error { return tx.DeclareType(edge.Type, edge.Directed) })
	}
	if meaning := query.Meaning(o.text("meaning")); o.has("meaning") {
		c.then(func(tx *query.Tx) error { return tx.DeclareMeaning(edge.Type, meaning) })
	}
	named, weighed := o.has("type"), o.has("weight")
	c.then(func(tx *query.Tx) error {
		switch {
		case remove && named:
			return tx.RemoveTypedEdge(edge.Source, edge.Target, edge.Type)
		case remove:
			return tx.RemoveEdge(edge.Source, edge.Target)
		case adds:
			return tx.AddWeight(edge)
		case weighed:
			return tx.SetTypedEdge(edge)
		}
		return tx.EnsureEdge(edge)
	})
}

// addKinds names an edge's ends as an import with kinds does, and gives them those kinds.
func (c *Change) addKinds(o *jsonObject, edge *query.TypedEdge, remove bool) {
	kinds := o.texts("kinds")
	if len(kinds) != 2 || slices.Contains(kinds, "") {
		o.wrongType(`"kinds"`, o.members["kinds"], `two kinds, such as ["user", "item"]`)
		return
	}
	for i, end := range []*string{&edge.Source, &edge.Target} {
		id := kinds[i] + ":" + *end
		*end = id
		if !remove {
			c.then(func(tx *query.Tx) error { return tx.SetKind(id, kinds[i]) })
		}
	}
}

func (c *Change) addNode(o *jsonObject) {
	id := o.id("node")
	if o.boolean("remove") {
		o.refuseBeside("remove", nodeKeys[1:]...)
		c.then(func(tx *query.Tx) error { return tx.RemoveNode(id) })
		return
	}
	if o.has("merge_into") {
		o.refuseBeside("merge_into", nodeKeys[1:len(nodeKeys)-1]...)
		into := o.id("merge_into")
		c.Accumulates = true
		c.then(func(tx *query.Tx) error { return tx.MergeNode(id, into) })
		return
	}
	c.then(func(tx *query.Tx) error { return tx.AddNode(id) })
	if kind := o.text("kind"); o.has("kind") {
		c.then(func(tx *query.Tx) error { return tx.SetKind(id, kind) })
	}
	if labels := o.texts("labels"); o.has("labels") {
		c.then(func(tx *query.Tx) error { return tx.SetLabels(id, labels...) })
	}
	if split := o.text("split"); o.has("split") {
		c.then(func(tx *query.Tx) error { return tx.SetSplit(id, split) })
	}
	c.addFeatures(o, id)
	o.each("properties", func(name string, value any) {
		property := o.property(name, value)
		c.then(func(tx *query.Tx) error { return tx.SetProperty(id, name, property) })
	})
}

// addFeatures reads a list as dense features, and an object from index to value as sparse ones.
func (c *Change) addFeatures(o *jsonObject, id string) {
	var values []float32
	switch features := o.members["features"].(type) {
	case nil:
	case []any:
		for _, value := range features {
			values = append(values, float32(o.number("a feature", value, 32)))
		}
		c.then(func(tx *query.Tx) error { return tx.SetDenseFeatures(id, values) })
	case map[string]any:
		byIndex := make(map[uint32]float32, len(features))
		for key, value := range features {
			index, err := strconv.ParseUint(key, 10, 32)
			if err != nil || len(key) > 1 && key[0] == '0' { // "07" could repeat "7"
				o.wrongType("a feature's index", key, fmt.Sprintf("a whole number from 0 to %d", limits.MaxFeatureIndex-1))
			}
			byIndex[uint32(index)] = float32(o.number("a feature", value, 32))
		}
		indices := slices.Sorted(maps.Keys(byIndex))
		for _, index := range indices {
			values = append(values, byIndex[index])
		}
		c.then(func(tx *query.Tx) error { return tx.SetFeatures(id, indices, values) })
	default:
		o.wrongType(`"features"`, features, "a list of numbers, or an object from index to number")
	}
}

// property converts a JSON value to a property's. Nil removes the property.
func (o *jsonObject) property(name string, value any) any {
	property, err := table.PropertyOfJSON(value)
	if err != nil {
		text, _ := json.Marshal(value) // it was just decoded
		o.fail(fmt.Errorf("property %.40q is %.40s; %w", name, text, err))
	}
	return property
}

// addValues sets the application's own values to a string's text or a number's digits. Null removes one.
func (c *Change) addValues(o *jsonObject) {
	o.each("values", func(name string, value any) {
		text, ok := asText(value)
		if !ok && value != nil {
			o.wrongType(fmt.Sprintf("value %.40q", name), value, "a string, a number or null")
		}
		c.then(func(tx *query.Tx) error { return tx.SetValue(name, text) })
	})
}
