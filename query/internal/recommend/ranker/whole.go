package ranker

import (
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// A Whole is all of a graph in memory, which is what a fit needs.
type Whole struct {
	Offsets    []int // node u has the links from Offsets[u] to Offsets[u+1]
	Links      Links
	Kinds      []string // by node
	Types      []Type
	Supernodes []uint32 // by node, or csr.None; nil if there is no summary yet
	Now        int64    // the present, or NoTime if no edge has a time
}

// A Type is what a model knows of an edge type.
type Type struct {
	Meaning Meaning `msgpack:"meaning"`
	Factor  float64 `msgpack:"factor"`  // 0 if its edges are no evidence for other types
	Typical float64 `msgpack:"typical"` // the weight at which an edge has strength 1
}

// Fill sets the links of a graph of this order. edges is called twice, and each time must pass add every edge
// once, as its first node sees it, in the order of the lesser node and then of the greater.
func (w *Whole) Fill(order uint32, edges func(add func(node uint32, link Link))) {
	w.Offsets = make([]int, order+2)
	var typed, weighted, timed bool
	edges(func(node uint32, link Link) {
		w.Offsets[node+2]++
		w.Offsets[link.Node+2]++
		typed, weighted, timed = typed || link.Role != Undirected, weighted || link.Strength != 1, timed || link.Time != NoTime
	})
	for node := range order {
		w.Offsets[node+2] += w.Offsets[node+1]
	}
	n := w.Offsets[order+1]
	w.Links = Links{make([]uint32, n), makeIf[Role](typed, n), makeIf[float32](weighted, n), makeIf[int64](timed, n)}
	put := func(node uint32, link Link) {
		w.Links.set(w.Offsets[node+1], link)
		w.Offsets[node+1]++
	}
	edges(func(node uint32, link Link) {
		put(node, link)
		put(link.Node, Link{node, link.Role.inverse(), link.Strength, link.Time})
	})
	w.Offsets = w.Offsets[:order+1]
}

func makeIf[T any](needed bool, n int) []T {
	if !needed {
		return nil
	}
	return make([]T, n)
}

func (w *Whole) order() uint32 { return uint32(len(w.Offsets) - 1) }

func (w *Whole) linksOf(node uint32) Links { return w.Links.slice(w.Offsets[node], w.Offsets[node+1]) }

// each visits every link, and so every edge from both of its ends.
func (w *Whole) each(visit func(node uint32, link Link)) {
	for node := range w.order() {
		for i := w.Offsets[node]; i < w.Offsets[node+1]; i++ {
			visit(node, w.Links.at(i))
		}
	}
}

// without returns the graph less the links at the marked places.
func (w *Whole) without(marked []bool) *Whole {
	rest := *w
	rest.Offsets, rest.Links = make([]int, 1, len(w.Offsets)), MakeLinks(w.Links.Len())
	for node := range w.order() {
		for i := w.Offsets[node]; i < w.Offsets[node+1]; i++ {
			if !marked[i] {
				rest.Links.Add(w.Links.at(i))
			}
		}
		rest.Offsets = append(rest.Offsets, rest.Links.Len())
	}
	return &rest
}

// undirected returns the graph that a summary is made of.
func (w *Whole) undirected() *csr.Graph {
	var edges csr.Edges
	w.each(func(node uint32, link Link) {
		if t := w.Types[link.Role.Type()]; node < link.Node && t.Meaning == Interest && t.Factor > 0 {
			edges.Add(node, link.Node, float64(link.Strength))
		}
	})
	return edges.Graph(int(w.order()), true)
}

// memory is a Whole as a Graph, for one model. It is safe for concurrent use.
type memory struct {
	whole *Whole
	nodes []atomic.Pointer[Node]
}

func newMemory(w *Whole) *memory { return &memory{w, make([]atomic.Pointer[Node], w.order())} }

func (g *memory) Order() uint32             { return g.whole.order() }
func (g *memory) Kind(number uint32) string { return g.whole.Kinds[number] }
func (g *memory) ID(uint32) string          { return "" }
func (g *memory) Has(uint32) bool           { return true }
func (g *memory) Charge(int)                {}
func (g *memory) Stopped() bool             { return false }

// driftFrom returns the links that a model has not counted, as a share of those that it has.
func (g *memory) driftFrom(m *Model) float64 {
	counted := 0
	for _, usage := range m.Census.Usages {
		counted += usage.Links
	}
	return float64(g.whole.Links.Len()-counted) / float64(max(counted, 1))
}

func (g *memory) Node(number uint32) *Node {
	node := g.nodes[number].Load()
	if node == nil {
		node = &Node{Links: g.whole.linksOf(number)}
		g.nodes[number].Store(node)
	}
	return node
}
