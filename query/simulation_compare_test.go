package query

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/graph"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// compare reads the whole graph through a handle, and compares it with the model.
func (s *simulation) compare(db *DB) {
	must(s, db.Check(s.Context()))
	must(s, db.View(s.Context(), func(snapshot *Snapshot) error {
		s.compareContent(snapshot)
		s.compareTypes(snapshot)
		s.compareNode(&snapshot.lookups, s.want, hub, s.id())
		s.compareGonum(snapshot)
		weights := s.want.weights(anyNode)
		s.compareSummary(snapshot, weights)
		for edge := range snapshot.Edges() {
			if want := weights[pair(edge.A, edge.B)]; !want.is(edge.Weight) {
				s.Fatalf("the models see %v, want %v", edge, want)
			}
			delete(weights, pair(edge.A, edge.B))
		}
		if len(weights) > 0 {
			s.Fatalf("the models do not see %v", weights)
		}
		return nil
	}))
	if stats := statsOf(s, db); stats.Nodes != len(s.want.nodes) || stats.Edges != len(s.want.edges) {
		s.Fatalf("the stats are %+v, want %d nodes and %d edges", stats, len(s.want.nodes), len(s.want.edges))
	}
}

func (s *simulation) compareContent(snapshot *Snapshot) {
	got := newPlainGraph()
	got.values, got.factors, got.keeps, got.newest = maps.Collect(snapshot.Values()), s.want.factors, s.want.keeps, s.want.newest
	for node := range snapshot.Nodes() {
		got.nodes[node.ID] = node
		if indices, values := snapshot.Features(node.ID); values != nil {
			got.features[node.ID] = sparseFeatures{indices, values}
		}
		for name, value := range snapshot.Properties(node.ID) {
			got.properties[[2]string{node.ID, name}] = value
		}
	}
	for e := range snapshot.TypedEdges() {
		key := keyOf(e)
		e.Source, e.Target, e.Weight = key.source, key.target, e.Weight+got.edges[key].Weight // a repeat shows
		got.edges[key] = e
		if e != s.want.edges[key] {
			s.Fatalf("the database holds %v, want %v", e, s.want.edges[key])
		}
	}
	if !reflect.DeepEqual(got, s.want) {
		s.Fatalf("the database holds\n%v\nwant\n%v", got, s.want)
	}
}

func (s *simulation) compareTypes(snapshot *Snapshot) {
	listed := map[string]EdgeType{}
	for _, t := range snapshot.Types() {
		listed[t.Name] = t
	}
	for name, directed := range s.directed {
		got, known := listed[name]
		if !known {
			got = EdgeType{Name: name, Factor: 1, Meaning: Interest}
		}
		want := EdgeType{Name: name, Used: got.Used, Directed: got.Used && directed, Factor: s.want.factor(name), Keep: s.want.keeps[name], Meaning: Interest}
		if want.Factor == 0 {
			want.Meaning = Hide
		}
		for _, e := range s.want.edges {
			if e.Type != name {
				continue
			}
			want.Used, want.Edges = true, want.Edges+1
			if !e.Time.IsZero() {
				want.Timed++
			}
		}
		if got != want {
			s.Fatalf("got type %+v, want %+v", got, want)
		}
	}
}

// compareNode makes the reads that a transaction and a snapshot share.
func (s *simulation) compareNode(l *lookups, want *plainGraph, a, b string) {
	weights := want.weights(func(id string) bool { return id == a })
	if got := l.Weight(a, b); !weights[pair(a, b)].is(got) {
		s.Fatalf("the weight between %s and %s is %v, want %v", a, b, got, weights[pair(a, b)])
	}
	if got := maps.Collect(l.Neighbors(a)); len(got) != len(weights) {
		s.Fatalf("%s has the neighbours %v, want %v", a, got, weights)
	}
	direction, types := Direction(s.random.IntN(3)), pick(s, nil, []string{s.edgeType()})
	if got := slices.SortedFunc(l.EdgesOf(a, direction, types...), compareEdges); !slices.Equal(got, want.edgesOf(a, direction, types...)) {
		s.Fatalf("in direction %d and of types %q, %s has\n%v\nwant\n%v", direction, types, a, got, want.edgesOf(a, direction, types...))
	}
	asked := s.edge(a, b)
	got, found := l.TypedEdge(a, b, asked.Type)
	if stored, known := want.edges[keyOf(asked)]; found != known || got.Weight != stored.Weight || got.Time != stored.Time {
		s.Fatalf("got %v, want %v", got, stored)
	}
	if name := s.smallName(); l.Value(name) != want.values[name] || l.Properties(a)[name] != want.properties[[2]string{a, name}] {
		s.Fatalf("the value %q is %q, and %s has the properties %v", name, l.Value(name), a, l.Properties(a))
	}
}

// compareGonum compares both views of all edges under their factors, or of one type without.
func (s *simulation) compareGonum(snapshot *Snapshot) {
	g, err := snapshot.Gonum()
	factor := s.want.factor
	if chosen := s.edgeType(); s.random.IntN(2) == 0 {
		g, err = snapshot.GonumOf(chosen)
		if chosen != "" && !slices.ContainsFunc(snapshot.Types(), func(t EdgeType) bool { return t.Name == chosen }) {
			wantError(s, err, ErrNoMatch)
			return
		}
		factor = func(edgeType string) float64 { return map[string]float64{chosen: 1}[edgeType] }
	}
	must(s, err)
	undirected, directed := map[[2]int64]floatSum{}, map[[2]int64]floatSum{}
	for _, e := range s.want.edges {
		u, v := g.NodeNamed(e.Source).ID(), g.NodeNamed(e.Target).ID()
		for i, arc := range [][2]int64{{u, v}, {v, u}} {
			if weight := factor(e.Type) * e.Weight; weight > 0 {
				undirected[arc] = undirected[arc].plus(weight)
				if i == 0 || !e.Directed {
					directed[arc] = directed[arc].plus(weight)
				}
			}
		}
	}
	for _, view := range []struct {
		graph.Weighted
		to   func(int64) graph.Nodes
		want map[[2]int64]floatSum
	}{{g, g.From, undirected}, {g.Directed(), g.Directed().To, directed}} {
		leaving, reaching := 0, 0
		for _, v := range graph.NodesOf(view.Nodes()) {
			leaving += view.From(v.ID()).Len()
			for _, u := range graph.NodesOf(view.to(v.ID())) {
				reaching++
				if weight, _ := view.Weight(u.ID(), v.ID()); !view.want[[2]int64{u.ID(), v.ID()}].is(weight) || !view.HasEdgeBetween(v.ID(), u.ID()) {
					s.Fatalf("%T has weight %v from %s to %s", view.Weighted, weight, g.Name(u.ID()), g.Name(v.ID()))
				}
			}
		}
		if leaving != len(view.want) || reaching != len(view.want) {
			s.Fatalf("%T has %d edges out and %d in, want %d", view.Weighted, leaving, reaching, len(view.want))
		}
	}
}

// compareSummary recomputes P A Pᵀ from the model's edges.
func (s *simulation) compareSummary(snapshot *Snapshot, weights map[[2]string]floatSum) {
	summary, err := snapshot.Summary("")
	must(s, err)
	supernode, want := maps.Collect(summary.Supernodes), map[[2]string]float64{}
	for ends, weight := range weights {
		if weight.total > 0 {
			want[pair(fmt.Sprint(supernode[ends[0]]), fmt.Sprint(supernode[ends[1]]))] += weight.total
		}
	}
	for edge := range summary.Superedges {
		if weight := want[pair(edge.A, edge.B)]; !(math.Abs(edge.Weight-weight) <= 1e-9*weight) {
			s.Fatalf("superedge %v should weigh %v", edge, weight)
		}
		delete(want, pair(edge.A, edge.B))
	}
	if len(want) > 0 || len(supernode) != len(s.want.nodes) {
		s.Fatalf("the summary has %d of %d nodes, and lacks superedges %v", len(supernode), len(s.want.nodes), want)
	}
}

// compareVectors checks lone reads, which go through the caches, against an export, which does not.
func (s *simulation) compareVectors() {
	if len(statsOf(s, s.db).Models) == 0 {
		return
	}
	vectors, linked := exported(s, s.db), map[string]bool{}
	for ends, weight := range s.want.weights(anyNode) {
		if weight.total > 0 {
			linked[ends[0]], linked[ends[1]] = true, true
		}
	}
	for range 10 {
		id := s.id()
		vector, err := s.db.Vector(s.Context(), id)
		switch _, known := s.want.nodes[id]; {
		case !known:
			wantError(s, err, ErrUnknownNode)
		case !linked[id]:
			wantError(s, err, ErrNoSignal)
		case errors.Is(err, ErrNotEmbedded) && dense.AllZero(vectors[id]):
		case err != nil || !(distance(vector, vectors[id]) <= 1e-5*max(1, distance(vector, make([]float32, 4)))):
			s.Fatalf("%s reads as %v, %v, and is exported as %v", id, vector, err, vectors[id])
		}
	}
}
