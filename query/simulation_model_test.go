package query

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// plainGraph is the trivially right model that the database is compared with.
type plainGraph struct {
	nodes      map[string]Node
	features   map[string]sparseFeatures
	properties map[[2]string]any // by id and name
	values     map[string]string
	edges      map[edgeKey]TypedEdge
	factors    map[string]float64 // 1 if absent
	keeps      map[string]time.Duration
	newest     time.Time
}

type sparseFeatures struct {
	indices []uint32
	values  []float32
}

type edgeKey struct{ source, target, edgeType string }

func pair(a, b string) [2]string { return [2]string{min(a, b), max(a, b)} }

func keyOf(e TypedEdge) edgeKey {
	if !e.Directed && e.Source > e.Target {
		return edgeKey{e.Target, e.Source, e.Type}
	}
	return edgeKey{e.Source, e.Target, e.Type}
}

func compareEdges(a, b TypedEdge) int {
	return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target), cmp.Compare(a.Type, b.Type))
}

func newPlainGraph() *plainGraph {
	return &plainGraph{
		nodes: map[string]Node{}, features: map[string]sparseFeatures{}, properties: map[[2]string]any{}, values: map[string]string{},
		edges: map[edgeKey]TypedEdge{}, factors: map[string]float64{}, keeps: map[string]time.Duration{},
	}
}

func (p *plainGraph) clone() *plainGraph {
	return &plainGraph{
		maps.Clone(p.nodes), maps.Clone(p.features), maps.Clone(p.properties), maps.Clone(p.values),
		maps.Clone(p.edges), maps.Clone(p.factors), maps.Clone(p.keeps), p.newest,
	}
}

func (p *plainGraph) add(id string) Node {
	if _, known := p.nodes[id]; !known {
		p.nodes[id] = Node{ID: id}
	}
	return p.nodes[id]
}

func (p *plainGraph) remove(id string) {
	delete(p.nodes, id)
	delete(p.features, id)
	maps.DeleteFunc(p.properties, func(key [2]string, _ any) bool { return key[0] == id })
	maps.DeleteFunc(p.edges, func(key edgeKey, _ TypedEdge) bool { return key.source == id || key.target == id })
}

// setEdge stores an edge with the later of its two times, or removes one that has no weight left.
func (p *plainGraph) setEdge(e TypedEdge) {
	key := keyOf(e)
	p.add(e.Source)
	p.add(e.Target)
	if e.Weight <= 0 {
		delete(p.edges, key)
		return
	}
	if stored := p.edges[key].Time; stored.After(e.Time) {
		e.Time = stored
	}
	if e.Time.After(p.newest) {
		p.newest = e.Time
	}
	e.Source, e.Target = key.source, key.target
	p.edges[key] = e
}

func (p *plainGraph) setProperty(id, name string, value any) {
	p.add(id)
	p.properties[[2]string{id, name}] = value
	if value == nil {
		delete(p.properties, [2]string{id, name})
	}
}

func (p *plainGraph) setDenseFeatures(id string, values []float32) {
	p.add(id)
	p.features[id] = sparseFeatures{[]uint32{0, 1, 2}[:len(values)], values}
}

// expire is right as long as every time is behind the clock.
func (p *plainGraph) expire() {
	for key := range p.edges {
		p.expireEdge(key)
	}
}

func (p *plainGraph) expireEdge(key edgeKey) {
	if e := p.edges[key]; p.keeps[e.Type] > 0 && !e.Time.IsZero() && p.newest.Sub(e.Time) > p.keeps[e.Type] {
		delete(p.edges, key)
	}
}

func (p *plainGraph) factor(edgeType string) float64 {
	if factor, set := p.factors[edgeType]; set {
		return factor
	}
	return 1
}

// edgesOf returns what EdgesOf should, sorted.
func (p *plainGraph) edgesOf(id string, direction Direction, types ...string) (edges []TypedEdge) {
	for _, e := range p.edges {
		if !e.Directed && (e.Target == id) != (direction == In) {
			e.Source, e.Target = e.Target, e.Source
		}
		if (e.Source == id && direction != In || e.Target == id && direction != Out) && (types == nil || slices.Contains(types, e.Type)) {
			edges = append(edges, e)
		}
	}
	slices.SortFunc(edges, compareEdges)
	return edges
}

// A floatSum is a sum whose terms may be added in any order.
type floatSum struct {
	total float64
	terms int
}

func (s floatSum) plus(term float64) floatSum { return floatSum{s.total + term, s.terms + 1} }

// is allows for rounding only where the order can matter.
func (s floatSum) is(x float64) bool {
	return x == s.total || s.terms > 2 && math.Abs(x-s.total) <= 1e-14*s.total
}

// weights returns what the models should see, for the joined pairs that have a node that is wanted.
func (p *plainGraph) weights(wanted func(id string) bool) map[[2]string]floatSum {
	weights := map[[2]string]floatSum{}
	for _, e := range p.edges {
		if ends := pair(e.Source, e.Target); wanted(e.Source) || wanted(e.Target) {
			weights[ends] = weights[ends].plus(p.factor(e.Type) * e.Weight)
		}
	}
	return weights
}

func anyNode(string) bool { return true }
