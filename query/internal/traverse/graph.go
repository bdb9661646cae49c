// Package traverse answers queries that follow the edges of a snapshot: breadth-first search, shortest paths and
// personalized PageRank. Each reads only the lists that it needs, and counts its work against a limit.
package traverse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/store"
)

// Errors that package query documents.
var (
	ErrNoPath    = errors.New("no path")
	ErrWorkLimit = errors.New("too much work")
)

// Work is counted in visits to an edge. Reading a node or its list costs about as much as readWork of those.
const (
	readWork       = 100
	DefaultMaxWork = 50_000_000
)

// A Cost says what a step of a path costs.
type Cost uint8

// The costs.
const (
	Hops    Cost = iota
	Weights      // the least own weight of the edges that make the step
	Inverse      // 1 over the weight of the step
)

// Rules say where a query may go.
type Rules struct {
	// Types are the numbers of the types whose edges are followed, with their own weights. If it is nil,
	// every type is followed whose effective factor is above 0, and the weights are multiplied by that.
	Types             []uint32
	Forward, Backward bool // the ways in which a directed edge is followed
	Cost              Cost
	Keep              func(number uint32, node store.Node) bool // nil keeps all
	Within            bool                                      // a node that Keep rejects is not passed through either
	MaxWork           int
}

// A Graph is a snapshot as one query sees it. No step goes from a node to one that must not be offered to it.
type Graph struct {
	Rules
	ctx  context.Context
	view *store.View

	factors   []float64 // by type; 0 for one that is not followed
	symmetric bool      // each step can be taken back, but for dislikes
	plain     bool      // the store's lists of edges are the steps
	entries   int       // in all the lists of steps, at most

	excluded []uint32 // for any node that the query starts from, in ascending order
	work     int
	list     store.List
	typed    []store.TypedEdge
}

// New returns the graph for one query.
func New(ctx context.Context, v *store.View, rules Rules) *Graph {
	types := v.Types()
	g := &Graph{Rules: rules, ctx: ctx, view: v, factors: make([]float64, max(len(types.List), 1)), symmetric: true, plain: true}
	g.MaxWork = cmp.Or(g.MaxWork, DefaultMaxWork)
	for number := range uint32(len(g.factors)) {
		t, edges := types.At(number), types.Count(number, v.Head())
		if rules.Types == nil {
			g.factors[number] = t.EffectiveFactor()
		} else if slices.Contains(rules.Types, number) {
			g.factors[number] = 1
		}
		if edges == 0 {
			continue
		}
		if g.factors[number] > 0 {
			g.entries += 2 * edges
			g.symmetric = g.symmetric && (!t.Directed || rules.Forward && rules.Backward)
		}
		g.plain = g.plain && g.factors[number] == t.EffectiveFactor() && t.Meaning() == store.Interest
	}
	g.plain = g.plain && g.symmetric && (rules.Cost != Weights || types.Plain())
	return g
}

// stopped reports whether the query must end, and err why.
func (g *Graph) stopped() bool { return g.work > g.MaxWork || g.view.Stopped(g.ctx) }

func (g *Graph) err() error {
	if g.work > g.MaxWork && g.view.Err() == nil {
		return fmt.Errorf("%w: the query needs more than %d units; narrow it, or allow more with MaxWork or --max-work", ErrWorkLimit, g.MaxWork)
	}
	return g.view.Err()
}

// startFrom keeps the query away from the nodes that must not be offered to these.
func (g *Graph) startFrom(nodes ...uint32) {
	for i := 0; i < len(nodes) && !g.stopped(); i++ {
		g.excluded = append(g.excluded, g.view.Excluded(nodes[i])...)
	}
	slices.Sort(g.excluded)
}

func (g *Graph) isExcluded(node uint32) bool {
	_, is := slices.BinarySearch(g.excluded, node)
	return is
}

// node reads a node's record.
func (g *Graph) node(number uint32) store.Node {
	g.work += readWork
	return g.view.Node(number)
}

// keeps reports whether a node may be a result.
func (g *Graph) keeps(number uint32) bool {
	if g.isExcluded(number) {
		return false
	}
	if g.Keep == nil {
		return true
	}
	node := g.node(number)
	return node.ID != "" && g.Keep(number, node)
}

// passes reports whether the query may go on from a node.
func (g *Graph) passes(number uint32) bool {
	if g.Within {
		return g.keeps(number)
	}
	return !g.isExcluded(number)
}

// degree returns about how many steps a node has, with one read.
func (g *Graph) degree(node uint32) int {
	g.work += readWork
	edges, _ := g.view.Degree(node)
	return edges
}

// shortSteps is steps if the node has few edges. Otherwise it returns about how many it has, and their weight.
func (g *Graph) shortSteps(node uint32) (steps store.List, long int, weight float64) {
	g.work += readWork
	edges, weight := g.view.ShortEdges(node, &g.list)
	switch {
	case edges > len(g.list.IDs):
		return store.List{}, edges, weight
	case !g.plain:
		return g.steps(node, false), 0, 0
	}
	g.work += edges
	return g.list, 0, 0
}

// steps returns where a node leads, or in reverse what leads to it. The list is valid until the next call.
func (g *Graph) steps(node uint32, reverse bool) store.List {
	if g.plain {
		g.view.Edges(node, &g.list)
		g.work += readWork + len(g.list.IDs)
		return g.list
	}
	g.typed = g.view.TypedEdges(node, g.typed)
	g.work += 2*readWork + len(g.typed)
	g.list = store.List{IDs: g.list.IDs[:0], Weights: g.list.Weights[:0]}
	for first, end := 0, 0; first < len(g.typed); first = end {
		other := g.typed[first].Other(node)
		for end < len(g.typed) && g.typed[end].Other(node) == other {
			end++
		}
		from := node
		if reverse {
			from = other
		}
		if weight := g.weigh(from, g.typed[first:end]); weight > 0 {
			g.list.IDs, g.list.Weights = append(g.list.IDs, other), append(g.list.Weights, weight)
		}
	}
	return g.list
}

// weigh returns the weight of the step from one end of a pair's edges to the other, or 0 if there is no such step.
func (g *Graph) weigh(from uint32, pair []store.TypedEdge) (weight float64) {
	types := g.view.Types()
	for _, e := range pair {
		t := types.At(e.Type)
		switch meaning := t.Meaning(); {
		case meaning == store.Hide, meaning == store.Dislike && (!t.Directed || e.Source == from):
			return 0
		case g.factors[e.Type] == 0, t.Directed && e.Source == from && !g.Forward, t.Directed && e.Source != from && !g.Backward:
		case g.Cost != Weights:
			weight += g.factors[e.Type] * e.Weight
		case weight == 0 || e.Weight < weight:
			weight = e.Weight
		}
	}
	return weight
}
