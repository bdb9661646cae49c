package ivf

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/store"
)

// A region holds the nodes whose vectors are nearest to one centre.
type region struct {
	codes
	entries []entry
	texts   []byte   // for each node what appendText gives
	details []uint32 // for each node nothing, or a form and then what that says
	scale   float32  // the greatest
}

type entry struct{ node, textEnd, detailEnd uint32 }

// Reading a node's edges from the database costs more than all the rest of a search for it. So an index that has
// room keeps what gives the exact vector: a short list of edges, or else the vector itself. It keeps what filters read too.
const (
	plainList    = iota // the neighbours
	weightedList        // the neighbours, and then the two halves of each weight
	fullVector
)

// A detail says what an index keeps of a node in addition to its code and its id.
type detail struct {
	kept        bool
	textOnly    bool // the vector is stored, and one read gives it
	longestList int  // a node with more edges has its vector kept,
	hubEdges    int  // unless it has more than this
}

// words returns the most that a node with this many edges adds to a region's details.
func (d detail) words(edges, dim int, weighted bool) int {
	switch {
	case d.textOnly:
		return 0
	case edges > d.longestList:
		return 1 + dim
	case weighted:
		return 1 + 3*edges
	}
	return 1 + edges
}

// A restored node is what a region takes in.
type restored struct {
	node   uint32
	text   []byte
	edges  store.List
	vector []float32
}

// add appends a node, and overwrites its vector.
func (g *region) add(n *restored, origin []float32, d detail) {
	switch {
	case !d.kept || d.textOnly || len(n.edges.IDs) > d.hubEdges:
	case len(n.edges.IDs) > d.longestList:
		g.details = append(g.details, fullVector)
		for _, x := range n.vector {
			g.details = append(g.details, math.Float32bits(x))
		}
	case slices.ContainsFunc(n.edges.Weights, func(w float64) bool { return w != 1 }):
		g.details = append(append(g.details, weightedList), n.edges.IDs...)
		for _, w := range n.edges.Weights {
			g.details = append(g.details, uint32(math.Float64bits(w)), uint32(math.Float64bits(w)>>32))
		}
	default:
		g.details = append(append(g.details, plainList), n.edges.IDs...)
	}
	g.texts = append(g.texts, n.text...)
	g.entries = append(g.entries, entry{n.node, uint32(len(g.texts)), uint32(len(g.details))})
	g.codes.add(dense.Normalize(n.vector), origin)
}

// addPart appends another region's nodes in [lo, hi).
func (g *region) addPart(other *region, lo, hi int) {
	if lo == hi {
		return
	}
	start, end := other.start(lo), other.entries[hi-1]
	for _, e := range other.entries[lo:hi] {
		g.entries = append(g.entries, entry{e.node, e.textEnd - start.textEnd + uint32(len(g.texts)), e.detailEnd - start.detailEnd + uint32(len(g.details))})
	}
	g.texts, g.details = append(g.texts, other.texts[start.textEnd:end.textEnd]...), append(g.details, other.details[start.detailEnd:end.detailEnd]...)
	g.addAll(other.part(lo, hi))
}

// finish returns a copy without spare room, and empties g for its next use.
func (g *region) finish() *region {
	done := &region{
		codes:   codes{take(&g.steps), take(&g.scales), take(&g.biases)},
		entries: take(&g.entries), texts: take(&g.texts), details: take(&g.details),
	}
	if len(done.scales) > 0 {
		done.scale = slices.Max(done.scales)
	}
	return done
}

func take[T any](list *[]T) []T {
	taken := append([]T(nil), *list...)
	*list = (*list)[:0]
	return taken
}

func (g *region) bytes() int {
	return cap(g.steps) + cap(g.texts) + 4*(cap(g.scales)+cap(g.biases)+3*cap(g.entries)+cap(g.details))
}

// start returns where the text and the detail of a node begin.
func (g *region) start(i int) entry {
	if i == 0 {
		return entry{}
	}
	return g.entries[i-1]
}

func (g *region) text(i int) []byte { return g.texts[g.start(i).textEnd:g.entries[i].textEnd] }

func (g *region) detail(i int) []uint32 {
	return g.details[g.start(i).detailEnd:g.entries[i].detailEnd]
}

// vector copies a node's vector, if that is kept.
func (g *region) vector(i int, into []float32) bool {
	detail := g.detail(i)
	if len(detail) == 0 || detail[0] != fullVector {
		return false
	}
	for j, bits := range detail[1:] {
		into[j] = math.Float32frombits(bits)
	}
	return true
}

// list returns a node's edges, if those are kept. The caller must not change them.
func (g *region) list(i int) (edges store.List, kept bool) {
	detail := g.detail(i)
	switch {
	case len(detail) == 0 || detail[0] == fullVector:
		return edges, false
	case detail[0] == plainList:
		return store.List{IDs: detail[1:]}, true
	}
	n := len(detail) / 3
	edges = store.List{IDs: detail[1 : 1+n], Weights: make([]float64, n)}
	for j := range n {
		halves := detail[1+n+2*j:]
		edges.Weights[j] = math.Float64frombits(uint64(halves[0]) | uint64(halves[1])<<32)
	}
	return edges, true
}
