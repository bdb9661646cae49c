package document

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

type nodeLink struct {
	*Graph
	jsonStream
	listed   []string // the keys of the nodes, in the file's order
	unnamed  int      // how many of them have no id
	directed bool
	settled  bool         // the document itself has stated its direction, whatever an inner object says
	stated   map[int]bool // the direction of edges that have their own
	lists    int          // of edges
	numeric  bool         // every end of an edge is a JSON number
	adjacent bool         // the edges came as a list for each node
}

// NodeLink parses a JSON object with lists of nodes and edges: networkx's node-link and adjacency
// data, and the like from D3, Cytoscape, graphology, vis.js and the JSON Graph Format.
func NodeLink(g *Graph) error {
	p := &nodeLink{Graph: g, jsonStream: newJSONStream(g.text), stated: map[int]bool{}, numeric: true}
	token, err := p.token()
	if err != nil {
		return err
	} else if token != json.Delim('{') {
		return errors.New("the JSON is neither an object nor a list")
	}
	if err := p.object(0); err != nil {
		return err
	} else if err := p.end(); err != nil {
		return err
	} else if p.lists == 0 {
		return errors.New(`a JSON document with no list of "edges" or "links"; save networkx's node_link_data, or a list of records (in pandas, orient='records')`)
	}
	g.directAll(p.directed)
	for edge, directed := range p.stated {
		g.Edges[edge].Directed = directed
	}
	return p.resolveEnds()
}

// object reads the document, or one of the objects in which a dialect wraps its lists.
func (p *nodeLink) object(depth int) error {
	return p.rest(func() error {
		key, err := p.token()
		if err != nil {
			return err
		}
		value, err := p.token()
		isList, isObject := value == json.Delim('['), value == json.Delim('{')
		switch {
		case err != nil:
			return err
		case key == "directed" && !p.settled:
			p.directed, err = strconv.ParseBool(fmt.Sprint(value))
			if err != nil {
				return fmt.Errorf(`"directed" is %.40s, not true or false`, fmt.Sprint(value))
			}
			p.settled = depth == 0
		case key == "type" && (value == "directed" || value == "mixed") && !p.settled: // graphology
			p.directed = true
		case (key == "nodes" || key == "vertices") && isList:
			return p.each(func(item any) error { return p.node("", item) })
		case key == "nodes" && isObject:
			return p.rest(p.keyedNode)
		case (key == "edges" || key == "links" || key == "adjacency") && isList:
			if !p.More() && p.lists > 0 {
				break
			}
			p.lists++
			if len(p.Edges) > 0 {
				return errors.New("the document has two lists of edges; remove one")
			} else if key == "adjacency" {
				return p.adjacency()
			}
			return p.each(p.edge)
		case (key == "graph" || key == "elements" || key == "options") && isObject && depth == 0 && (key != "graph" || !p.settled):
			return p.object(depth + 1)
		}
		return p.skip(value)
	})
}

func (p *nodeLink) each(use func(item any) error) error {
	count := 0
	return p.rest(func() error {
		item, err := p.value()
		count++
		if err == nil {
			err = use(item)
		}
		if err != nil {
			return fmt.Errorf("item %d of a list: %w", count, err)
		}
		return nil
	})
}

func (p *nodeLink) keyedNode() error {
	key, err := p.token()
	if err != nil {
		return err
	}
	item, err := p.value()
	if err != nil {
		return err
	}
	return p.node(fmt.Sprint(key), item)
}

func (p *nodeLink) node(key string, item any) error {
	if pair, _ := item.([]any); len(pair) == 2 && isObject(pair[1]) { // networkx's nodes(data=True)
		key, item = jsonID(pair[0]), pair[1]
	}
	record := flatten(item)
	if record == nil {
		key = cmp.Or(key, jsonID(item))
	}
	for _, name := range []string{"id", "key"} {
		if key == "" && record[name] != nil {
			key = jsonID(record[name])
			delete(record, name)
		}
	}
	if key == "" {
		key, p.unnamed = positionKey(len(p.listed)), p.unnamed+1
	}
	p.listed = append(p.listed, key)
	return p.addNewNode(key, jsonAttributes(record)...)
}

// positionKey stands for a node that has no id. No id in a file is likely to have its zero byte.
func positionKey(position int) string { return "\x00" + strconv.Itoa(position) }

func (p *nodeLink) edge(item any) error {
	record := flatten(item)
	if row, _ := item.([]any); len(row) == 2 || len(row) == 3 {
		record = flatten(row[len(row)-1])
		if record == nil {
			record = map[string]any{}
			if len(row) == 3 {
				record["weight"] = row[2]
			}
		}
		record["source"], record["target"] = row[0], row[1]
	}
	for _, ends := range [][2]string{{"source", "target"}, {"from", "to"}, {"src", "dst"}} {
		source, target := record[ends[0]], record[ends[1]]
		if source != nil && target != nil {
			delete(record, ends[0])
			delete(record, ends[1])
			p.numeric = p.numeric && isJSONNumber(source) && isJSONNumber(target)
			return p.link(jsonID(source), jsonID(target), record)
		}
	}
	return errors.New(`an edge needs a "source" and a "target"`)
}

func (p *nodeLink) link(source, target string, record map[string]any) error {
	for name, meansDirected := range map[string]bool{"directed": true, "undirected": false} {
		if truth, ok := record[name].(bool); ok && (truth || meansDirected) {
			p.stated[len(p.Edges)] = truth == meansDirected
			delete(record, name)
		}
	}
	delete(record, "id")
	return p.addEdge(source, target, false, jsonAttributes(record)...)
}

// adjacency reads a list of neighbours for each node, which may itself be listed later.
func (p *nodeLink) adjacency() error {
	position := -1
	p.adjacent = true
	return p.each(func(item any) error {
		position++
		neighbours, ok := item.([]any)
		for i := 0; ok && i < len(neighbours); i++ {
			record, _ := neighbours[i].(map[string]any)
			ok = record["id"] != nil
			if ok {
				if err := p.link(positionKey(position), jsonID(record["id"]), record); err != nil {
					return err
				}
			}
		}
		if !ok {
			return errors.New(`"adjacency" needs, for each node, a list of objects that have an "id"`)
		}
		return nil
	})
}

// resolveEnds settles whether the ends of edges are ids, or positions in the list of nodes as in D3
// and networkx 1. It leaves the nodes in the order of that list.
func (p *nodeLink) resolveEnds() error {
	if p.unnamed > 0 && p.unnamed < len(p.listed) {
		return errors.New(`some nodes have an "id" and others have none`)
	}
	aliases := map[string]uint32{} // for an end that is no id, the position of its node in the list
	if p.unnamed > 0 && !p.numeric {
		for position, key := range p.listed {
			name := Text(p.Nodes[p.positions[key]].Value("name"))
			if _, repeated := aliases[name]; repeated || name == "" {
				return errors.New(`the nodes have neither an "id" nor each its own "name"`)
			}
			aliases[name] = uint32(position)
		}
	} else if byPosition, err := p.endsArePositions(); err != nil {
		return err
	} else if byPosition || p.adjacent {
		for position := range p.listed {
			aliases[positionKey(position)] = uint32(position)
			if byPosition {
				aliases[strconv.Itoa(position)] = uint32(position)
			}
		}
	}
	nodes, moved := make([]Node, len(p.listed)), make([]uint32, len(p.Nodes))
	for position, key := range p.listed {
		nodes[position], moved[p.positions[key]] = p.Nodes[p.positions[key]], uint32(position)
		if p.unnamed > 0 {
			nodes[position].Key, p.NamedBy = strconv.Itoa(position), []string{"name"}
		}
	}
	for i, node := range p.Nodes {
		if position, known := aliases[node.Key]; known && !node.declared {
			moved[i] = position
		} else if !node.declared && (p.unnamed > 0 || p.adjacent) {
			return fmt.Errorf("an edge names %.40q, which is none of the %d nodes", node.Key, len(p.listed))
		} else if !node.declared {
			moved[i], nodes = uint32(len(nodes)), append(nodes, node)
		}
	}
	for i, e := range p.Edges {
		p.Edges[i].Source, p.Edges[i].Target = moved[e.Source], moved[e.Target]
	}
	p.Nodes = nodes
	p.dropMirrors()
	return nil
}

func (p *nodeLink) endsArePositions() (bool, error) {
	stray, found := p.undeclared()
	if !found || !p.numeric || p.adjacent {
		return false, nil
	}
	someAreIDs := false
	for _, e := range p.Edges {
		for _, end := range []Node{p.Nodes[e.Source], p.Nodes[e.Target]} {
			if position, err := strconv.Atoi(end.Key); err != nil || position < 0 || position >= len(p.listed) {
				return p.unnamed > 0, nil
			}
			someAreIDs = someAreIDs || end.declared
		}
	}
	if someAreIDs {
		return false, fmt.Errorf("no node has the id %.40s, so the edges may name nodes by id or by position; save the edges with the nodes' ids", stray)
	}
	p.note("took the ends of edges as positions in the list of nodes")
	return true, nil
}

// dropMirrors keeps one of the two entries that adjacency lists have for an undirected edge.
func (p *nodeLink) dropMirrors() {
	if !p.adjacent || p.directed {
		return
	}
	forward := map[[2]uint32]bool{}
	for _, e := range p.Edges {
		forward[[2]uint32{e.Source, e.Target}] = e.Source < e.Target
	}
	isMirror := func(e Edge) bool { return forward[[2]uint32{e.Target, e.Source}] }
	for name, values := range p.EdgeValues {
		var kept []string
		for i, value := range values {
			if !isMirror(p.Edges[i]) {
				kept = append(kept, value)
			}
		}
		p.EdgeValues[name] = kept
	}
	p.Edges = slices.DeleteFunc(p.Edges, isMirror)
}

// flatten returns an object with the members of the inner one in which a dialect keeps attributes, or nil.
func flatten(item any) map[string]any {
	record, _ := item.(map[string]any)
	for _, name := range []string{"data", "attributes", "metadata", "properties"} {
		if inner, ok := record[name].(map[string]any); ok {
			delete(record, name)
			for key, value := range inner {
				if record[key] == nil {
					record[key] = value
				}
			}
		}
	}
	return record
}

func jsonAttributes(record map[string]any) (attributes []Attribute) {
	for _, name := range slices.Sorted(maps.Keys(record)) {
		switch value := record[name].(type) {
		case nil:
		case json.Number:
			attributes = append(attributes, Attribute{name, numberOrText(string(value))})
		case string, bool:
			attributes = append(attributes, Attribute{name, value})
		default:
			text, _ := json.Marshal(value) // it was just decoded
			attributes = append(attributes, Attribute{name, Compound(text)})
		}
	}
	return attributes
}

// jsonID spells an id. A list, as networkx writes a tuple, keeps its JSON. D3 may put a whole node for an end.
func jsonID(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return jsonID(value["id"])
	case []any:
		text, _ := json.Marshal(value) // it was just decoded
		return string(text)
	}
	return Text(value)
}

func isObject(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}

func isJSONNumber(value any) bool {
	_, ok := value.(json.Number)
	return ok
}
