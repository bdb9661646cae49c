package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store"
)

// A GonumGraph is a snapshot as gonum's graph.WeightedUndirected. Gonum knows a node by a number,
// which NodeNamed and Name translate; it holds only for this GonumGraph.
type GonumGraph struct {
	gonumView
	out, in *csr.Graph // the view's own edges, unless some are directed
}

// Gonum reads the snapshot's ids and edges into memory, for gonum's algorithms to run on. The
// result outlives the snapshot and is safe for concurrent use. Its weights are those that the models
// see, so no path or rank passes over a Dislike, a Hide or a type of factor 0. GonumOf has every edge.
func (s *Snapshot) Gonum() (*GonumGraph, error) {
	return newGonumGraph(gonumCall.On(context.Background(), s.handle, none{}))
}

// GonumOf is Gonum for the edges of these types, or if none is named of all, with their own weights: factors do
// not count. It has every node, with or without such an edge. A type that the graph has never had gives ErrNoMatch.
func (s *Snapshot) GonumOf(types ...string) (*GonumGraph, error) {
	return newGonumGraph(gonumOfCall.On(context.Background(), s.handle, types))
}

// gonumEdges are what a GonumGraph is made from.
type gonumEdges struct {
	IDs        []string
	Undirected *csr.Graph
	Out, In    *csr.Graph // nil if they equal Undirected
}

var gonumCall = declareViewCall("Gonum", func(l *localView, _ none) (gonumEdges, error) {
	types := l.view.Types()
	if slices.ContainsFunc(types.List, func(t store.EdgeType) bool { return t.Directed }) {
		return l.typedGonum(types)
	}
	edges := gonumEdges{IDs: l.view.LoadIDs(l.ctx), Undirected: l.view.LoadGraph(l.ctx, nil).Graph}
	return edges, l.view.Err()
})

var gonumOfCall = declareViewCall("GonumOf", func(l *localView, types []string) (gonumEdges, error) {
	if err := checkTypes(l.view, types...); err != nil {
		return gonumEdges{}, err
	}
	chosen := store.Types{List: make([]store.EdgeType, max(len(l.view.Types().List), 1))}
	for number := range chosen.List {
		t := l.view.Types().At(uint32(number))
		chosen.List[number].Directed = t.Directed
		if len(types) == 0 || slices.Contains(types, t.Name) {
			chosen.List[number].Factor = 1
		}
	}
	return l.typedGonum(&chosen)
})

// typedGonum weighs and directs the edges as these types say.
func (l *localView) typedGonum(types *store.Types) (gonumEdges, error) {
	typed, order := l.view.LoadTypedEdges(l.ctx, nil), int(l.view.Head().Order)
	undirected, _ := types.Graph(nil, order, typed) // the heap does not fail
	edges := gonumEdges{l.view.LoadIDs(l.ctx), undirected, arcs(order, typed, types, Out), arcs(order, typed, types, In)}
	return edges, l.view.Err()
}

// arcs returns, as rows, the edges that leave each node or those that reach it. Edges come in the order
// of their Compare, so each row fills in ascending order and the edges of a pair are next to each other.
func arcs(order int, edges []store.TypedEdge, types *store.Types, direction Direction) *csr.Graph {
	each := func(visit func(node, other uint32, weight float64)) {
		for _, e := range edges {
			t := types.At(e.Type)
			factor := t.EffectiveFactor()
			if factor > 0 && (direction == Out || !t.Directed) {
				visit(e.Source, e.Target, factor*e.Weight)
			}
			if factor > 0 && (direction == In || !t.Directed) {
				visit(e.Target, e.Source, factor*e.Weight)
			}
		}
	}
	g, last := &csr.Graph{Offsets: make([]int, order+1)}, slices.Repeat([]uint32{csr.None}, order)
	each(func(node, other uint32, _ float64) {
		if last[node] != other {
			last[node] = other
			g.Offsets[node+1]++
		}
	})
	for node := range order {
		g.Offsets[node+1] += g.Offsets[node]
	}
	g.Targets, g.Weights = make([]uint32, g.Offsets[order]), make([]float64, g.Offsets[order])
	ends := slices.Clone(g.Offsets)
	each(func(node, other uint32, weight float64) {
		if ends[node] == g.Offsets[node] || g.Targets[ends[node]-1] != other {
			g.Targets[ends[node]] = other
			ends[node]++
		}
		g.Weights[ends[node]-1] += weight
	})
	return g
}

func newGonumGraph(edges gonumEdges, err error) (*GonumGraph, error) {
	if err != nil {
		return nil, err
	}
	ids, undirected := edges.IDs, edges.Undirected
	numbers := sync.OnceValue(func() map[string]int64 {
		numbers := make(map[string]int64, len(ids))
		for number, id := range ids {
			numbers[id] = int64(number)
		}
		return numbers
	})
	return &GonumGraph{gonumView{ids, numbers, undirected}, cmp.Or(edges.Out, undirected), cmp.Or(edges.In, undirected)}, nil
}

// NodeNamed returns the node with this id, or nil.
func (g *GonumGraph) NodeNamed(id string) graph.Node {
	if number, known := g.numbers()[id]; known {
		return g.Node(number)
	}
	return nil
}

// Name returns the id of the node with this number, or the empty string.
func (g *GonumGraph) Name(number int64) string { return g.name(number) }

// EdgeBetween is Edge.
func (g *GonumGraph) EdgeBetween(x, y int64) graph.Edge { return g.Edge(x, y) }

// WeightedEdgeBetween is WeightedEdge.
func (g *GonumGraph) WeightedEdgeBetween(x, y int64) graph.WeightedEdge { return g.WeightedEdge(x, y) }

// Directed returns the same nodes as PageRank and HITS need them: a directed edge goes from its
// source to its target, and an undirected one in both directions.
func (g *GonumGraph) Directed() graph.WeightedDirected {
	return gonumDirected{gonumView{g.ids, g.numbers, g.out}, gonumView{g.ids, g.numbers, g.in}}
}

// gonumDirected lacks the methods of graph.Undirected, because algorithms choose by them.
type gonumDirected struct {
	gonumView
	reversed gonumView
}

func (g gonumDirected) HasEdgeFromTo(u, v int64) bool { return g.gonumView.HasEdgeBetween(u, v) }
func (g gonumDirected) To(v int64) graph.Nodes        { return g.reversed.From(v) }

func (g gonumDirected) HasEdgeBetween(x, y int64) bool {
	return g.HasEdgeFromTo(x, y) || g.HasEdgeFromTo(y, x)
}

// gonumView is the graph.Weighted that both views share.
type gonumView struct {
	ids     []string // by number; empty for a vacant one
	numbers func() map[string]int64
	edges   *csr.Graph
}

func (g gonumView) name(number int64) string {
	if number < 0 || number >= int64(len(g.ids)) {
		return ""
	}
	return g.ids[number]
}

// Node returns the node with this number, or nil.
func (g gonumView) Node(number int64) graph.Node {
	if g.name(number) == "" {
		return nil
	}
	return simple.Node(number)
}

// Nodes returns every node, by ascending number.
func (g gonumView) Nodes() graph.Nodes {
	nodes := make([]graph.Node, 0, len(g.ids))
	for number, id := range g.ids {
		if id != "" {
			nodes = append(nodes, simple.Node(number))
		}
	}
	return nodeIterator(nodes)
}

// From returns a node's neighbours, by ascending number.
func (g gonumView) From(u int64) graph.Nodes {
	if g.name(u) == "" {
		return graph.Empty
	}
	targets, _ := g.edges.Neighbors(uint32(u))
	nodes := make([]graph.Node, len(targets))
	for i, v := range targets {
		nodes[i] = simple.Node(v)
	}
	return nodeIterator(nodes)
}

func nodeIterator(nodes []graph.Node) graph.Nodes {
	if len(nodes) == 0 {
		return graph.Empty
	}
	return iterator.NewOrderedNodes(nodes)
}

// Weight returns the weight of an edge. As gonum's path searches expect, it is 0 from a node to
// itself, and infinite, with ok false, where there is no edge.
func (g gonumView) Weight(x, y int64) (weight float64, ok bool) {
	if x == y {
		return 0, true
	}
	if g.name(x) != "" && g.name(y) != "" {
		targets, weights := g.edges.Neighbors(uint32(x))
		if i, found := slices.BinarySearch(targets, uint32(y)); found {
			return csr.Weight(weights, i), true
		}
	}
	return math.Inf(1), false
}

// HasEdgeBetween reports whether an edge joins two nodes.
func (g gonumView) HasEdgeBetween(x, y int64) bool {
	_, ok := g.Weight(x, y)
	return ok && x != y
}

// WeightedEdge returns the edge from u to v, or nil.
func (g gonumView) WeightedEdge(u, v int64) graph.WeightedEdge {
	weight, ok := g.Weight(u, v)
	if !ok || u == v {
		return nil
	}
	return simple.WeightedEdge{F: simple.Node(u), T: simple.Node(v), W: weight}
}

// Edge returns the edge from u to v, or nil.
func (g gonumView) Edge(u, v int64) graph.Edge { return g.WeightedEdge(u, v) }

// LoadGonum returns a function for DB.Import or Embed that loads any gonum graph. id names its
// nodes; nil names them by their numbers. An edge weighs 1 unless the graph is a graph.Weighted, and
// the two directions of a directed edge count as a repeat. Nodes are added by ascending number.
func LoadGonum(g graph.Graph, id func(graph.Node) string) func(*Loader) error {
	if id == nil {
		id = func(node graph.Node) string { return strconv.FormatInt(node.ID(), 10) }
	}
	return func(l *Loader) error {
		nodes := graph.NodesOf(g.Nodes())
		nodes = slices.SortedFunc(slices.Values(nodes), func(a, b graph.Node) int { return cmp.Compare(a.ID(), b.ID()) })
		ids := make(map[int64]string, len(nodes))
		for _, node := range nodes {
			ids[node.ID()] = id(node)
			if err := l.AddNode(ids[node.ID()]); err != nil {
				return err
			}
		}
		_, undirected := g.(graph.Undirected)
		weighted, _ := g.(graph.Weighted)
		for _, node := range nodes {
			for neighbours := g.From(node.ID()); neighbours.Next(); {
				u, v, weight := node.ID(), neighbours.Node().ID(), 1.0
				if undirected && v < u {
					continue
				}
				if weighted != nil && u != v {
					weight, _ = weighted.Weight(u, v)
				}
				if err := l.AddEdge(ids[u], ids[v], weight); err != nil {
					return fmt.Errorf("edge from %.60q to %.60q: %w", ids[u], ids[v], err)
				}
			}
		}
		return nil
	}
}
