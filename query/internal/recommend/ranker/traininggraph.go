package ranker

import (
	"cmp"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// A TrainingGraph is a whole graph, in memory or in mapped files.
type TrainingGraph struct {
	Offsets    []int // node u has the links from Offsets[u] to Offsets[u+1]
	Links      Links
	Kinds      []string // by node
	Types      []Type
	Supernodes []uint32    // by node, or csr.None; nil if there is no summary yet
	Now        int64       // the present, or NoTime if no edge has a time
	Area       *spill.Area // for the arrays that have an entry for each link; may be nil

	vocabulary Vocabulary
	terms      [][]Term       // by node; nil if none has any
	whole      *TrainingGraph // that this one is a part of, or nil
}

// A Type is what a model knows of an edge type.
type Type struct {
	Meaning Meaning `msgpack:"meaning"`
	Factor  float64 `msgpack:"factor"`  // 0 if its edges are no evidence for other types
	Typical float64 `msgpack:"typical"` // the weight at which an edge has strength 1
	Counted bool    `msgpack:"counted"` // a weight counts events, so repeats can be learned; Train sets it
}

// Fill sets the links of a graph with this many node numbers. It calls edges twice. Each call must pass every edge to
// add once, as its first node sees it, sorted by the lower node number and then by the higher.
func (w *TrainingGraph) Fill(order uint32, edges func(add func(node uint32, link Link))) (err error) {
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
	w.Links, err = makeLinksIn(w.Area, w.Offsets[order+1], typed, weighted, timed)
	if err != nil {
		return err
	}
	put := func(node uint32, link Link) {
		w.Links.set(w.Offsets[node+1], link)
		w.Offsets[node+1]++
	}
	edges(func(node uint32, link Link) {
		put(node, link)
		put(link.Node, Link{node, link.Role.inverse(), link.Strength, link.Time})
	})
	w.Offsets = w.Offsets[:order+1]
	return nil
}

// makeLinksIn returns a list of n links, with the columns that are asked for.
func makeLinksIn(area *spill.Area, n int, typed, weighted, timed bool) (l Links, err error) {
	l.nodes, err = spill.Make[uint32](area, n)
	if typed && err == nil {
		l.roles, err = spill.Make[Role](area, n)
	}
	if weighted && err == nil {
		l.strengths, err = spill.Make[float32](area, n)
	}
	if timed && err == nil {
		l.times, err = spill.Make[int64](area, n)
	}
	return l, err
}

func (w *TrainingGraph) order() uint32 { return uint32(len(w.Offsets) - 1) }

func (w *TrainingGraph) degree(node uint32) int { return w.Offsets[node+1] - w.Offsets[node] }

func (w *TrainingGraph) linksOf(node uint32) Links {
	return w.Links.slice(w.Offsets[node], w.Offsets[node+1])
}

// without returns the graph with the links that keep returns, given the index of each. Its arrays are in an area.
func (w *TrainingGraph) without(area *spill.Area, keep func(i int) (Link, bool)) (_ *TrainingGraph, err error) {
	rest, n := *w, 0
	rest.whole, rest.Area, rest.Offsets = cmp.Or(w.whole, w), area, make([]int, 1, len(w.Offsets))
	rest.Links, err = makeLinksIn(area, w.Links.Len(), w.Links.roles != nil, w.Links.strengths != nil, w.Links.times != nil)
	if err != nil {
		return nil, err
	}
	for node := range w.order() {
		for i := w.Offsets[node]; i < w.Offsets[node+1]; i++ {
			if link, kept := keep(i); kept {
				rest.Links.set(n, link)
				n++
			}
		}
		rest.Offsets = append(rest.Offsets, n)
	}
	rest.Links = rest.Links.slice(0, n)
	return &rest, nil
}

func (w *TrainingGraph) hasDislikes() bool {
	return slices.ContainsFunc(w.Links.roles, func(r Role) bool { return w.Types[r.Type()].Meaning == Dislike })
}

// undirected returns the graph to summarize: every edge that is evidence, dislikes included.
func (w *TrainingGraph) undirected() *csr.Graph {
	var edges csr.Edges
	for node := range w.order() {
		for i := w.Offsets[node]; i < w.Offsets[node+1]; i++ {
			link := w.Links.at(i)
			if t := w.Types[link.Role.Type()]; node < link.Node && t.Factor > 0 {
				edges.Add(node, link.Node, float64(link.Strength))
			}
		}
	}
	return edges.Graph(int(w.order()), true)
}

// trainingView implements Graph on a TrainingGraph, for one model. It is safe for concurrent use.
type trainingView struct {
	full  *TrainingGraph
	nodes []atomic.Pointer[Node]
	bytes atomic.Int64 // that nodes holds
}

func newTrainingView(w *TrainingGraph) *trainingView {
	return &trainingView{full: w, nodes: make([]atomic.Pointer[Node], w.order())}
}

func (g *trainingView) Order() uint32             { return g.full.order() }
func (g *trainingView) Kind(number uint32) string { return g.full.Kinds[number] }
func (g *trainingView) ID(uint32) string          { return "" }
func (g *trainingView) Has(uint32) bool           { return true }
func (g *trainingView) Stopped() bool             { return false }

func (g *trainingView) Whole(number uint32) *Node     { return g.Node(number) }
func (g *trainingView) Toward(number, _ uint32) *Node { return g.Node(number) }

// Features is never called, since Node supplies the terms.
func (g *trainingView) Features(uint32) ([]uint32, []float32) { return nil, nil }

// maxCachedBytes bounds the nodes that a trainingView caches.
const maxCachedBytes = 256 << 20

// Charge empties the cache when it is full.
func (g *trainingView) Charge(bytes int) {
	if g.bytes.Add(int64(bytes)) > maxCachedBytes && g.bytes.Swap(0) > maxCachedBytes {
		for i := range g.nodes {
			g.nodes[i].Store(nil)
		}
	}
}

// driftFrom returns the links that a model has not counted, as a share of those that it has.
func (g *trainingView) driftFrom(m *Model) float64 {
	counted := 0
	for _, roleStats := range m.Stats.ByRole {
		counted += roleStats.Links
	}
	return float64(g.full.Links.Len()-counted) / float64(max(counted, 1))
}

func (g *trainingView) Node(number uint32) *Node {
	node := g.nodes[number].Load()
	if node == nil {
		node = &Node{Links: g.full.linksOf(number)}
		if g.full.terms != nil {
			node.terms.Store(&g.full.terms[number])
		}
		g.Charge(int(unsafe.Sizeof(*node)))
		g.nodes[number].Store(node)
	}
	return node
}
