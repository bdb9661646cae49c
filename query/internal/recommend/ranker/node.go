package ranker

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// Graph is what a survey reads.
type Graph interface {
	// Order bounds the node numbers.
	Order() uint32
	// Has reports whether a number that a model remembers still has a node.
	Has(number uint32) bool
	// Node returns a node that exists.
	Node(number uint32) *Node
	// Kind returns the name of a node's kind.
	Kind(number uint32) string
	// ID returns a node's id, by which equal scores are ordered.
	ID(number uint32) string
	// Charge is told of memory that has been attached to a node.
	Charge(bytes int)
	// Stopped reports whether further work is in vain.
	Stopped() bool
}

// A Node is a node's links, and what one model derives from those and from its kind. It depends on no
// other node, so it may be cached until this one changes. It is safe for concurrent use.
type Node struct {
	Links
	Hidden   []uint32 // the other ends of its edges of Hide types, ascending
	portrait atomic.Pointer[portrait]
}

// Bytes returns about how much memory the links take.
func (n *Node) Bytes() int { return n.bytes() + 4*cap(n.Hidden) }

// mostLinks is how many links of one role speak for an end of a pair, which bounds the work for a hub.
const mostLinks = 256

// A portrait is a node as an end of a pair.
type portrait struct {
	number    uint32
	component uint32
	kind      int
	profile   Links // its links, or for a hub a part that is weighted to stand for all
	facets    []facet
	degree    float32 // over all roles that are evidence
	taste     float32 // the mean log degree of its neighbours
	first     int64   // the times of its earliest and latest link, or NoTime
	last      int64
	target    sketch // from the links that lead to it
}

// A facet is a node's links of one role.
type facet struct {
	role   Role
	count  int
	degree float32
	times  []int64 // ascending
	source sketch  // from those that lead away from it

	column     uint32 // the node's own in the regression, or csr.None
	predictors []predictor
}

var noFacet = facet{column: csr.None}

func (p *portrait) facet(role Role) *facet {
	for i := range p.facets {
		if p.facets[i].role == role {
			return &p.facets[i]
		}
	}
	return &noFacet
}

// warm asks the processor to fetch what describing a pair will read.
func (p *portrait) warm() {
	p.profile.warm()
	simd.Warm(p.target.vector)
	if len(p.facets) > 0 {
		simd.Warm(p.facets[0].source.vector)
	}
}

// portray returns the portrait of a node with these links.
func (m *Model) portray(number uint32, kind int, links *Links) *portrait {
	p := &portrait{number: number, kind: kind, profile: *links, first: NoTime, last: NoTime}
	for i := range links.nodes {
		link := links.at(i)
		f := p.facet(link.Role)
		if f == &noFacet {
			p.facets = append(p.facets, facet{role: link.Role, column: m.columnOf(number, link.Role)})
			f = &p.facets[len(p.facets)-1]
		}
		if column := m.columnOf(link.Node, link.Role.inverse()); column != csr.None {
			f.predictors = append(f.predictors, predictor{column, link.Strength})
		}
		f.count++
		if f.degree += link.Strength; link.Time != NoTime {
			f.times = append(f.times, link.Time)
		}
	}
	hub := false
	for i := range p.facets {
		f := &p.facets[i]
		slices.Sort(f.times)
		if hub = hub || f.count > mostLinks; m.factor(f.role) == 0 {
			continue
		}
		if p.degree += f.degree; f.times != nil {
			if p.first == NoTime || f.times[0] < p.first {
				p.first = f.times[0]
			}
			p.last = max(p.last, f.times[len(f.times)-1])
		}
	}
	if hub {
		p.profile = p.abridge(links)
	}
	var weight float32
	for i, neighbor := range p.profile.nodes {
		if _, degree := m.Census.degrees(neighbor, Undirected); degree > 0 && m.factor(p.profile.role(i)) > 0 {
			p.taste, weight = p.taste+quickLog(degree), weight+1
		}
	}
	p.taste /= max(weight, 1)
	p.component = m.Census.componentOf(&p.profile)
	m.sketch(p)
	return p
}

// abridge keeps of each role the latest links, and among equals a sample that few changes leave alone.
func (p *portrait) abridge(links *Links) (kept Links) {
	type ticket struct {
		time int64
		lot  uint64
	}
	draw := func(i int) ticket {
		random := sample.New(uint64(p.number), uint64(links.nodes[i]))
		return ticket{links.time(i), random.Uint64()}
	}
	compare := func(a, b ticket) int { return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(a.lot, b.lot)) }
	cutoffs := map[Role]ticket{}
	for _, f := range p.facets {
		if f.count <= mostLinks {
			continue
		}
		best := make([]ticket, 0, 2*mostLinks)
		cutoff := ticket{NoTime, math.MaxUint64}
		settle := func() {
			slices.SortFunc(best, compare)
			best, cutoff = best[:mostLinks], best[mostLinks-1]
		}
		for i := range links.nodes {
			if t := draw(i); links.role(i) == f.role && compare(t, cutoff) <= 0 {
				if best = append(best, t); len(best) == cap(best) {
					settle()
				}
			}
		}
		settle()
		cutoffs[f.role] = cutoff
	}
	for i := range links.nodes {
		link := links.at(i)
		if count := p.facet(link.Role).count; count > mostLinks {
			if compare(draw(i), cutoffs[link.Role]) > 0 {
				continue
			}
			link.Strength *= float32(count) / float32(mostLinks)
		}
		kept.Add(link)
	}
	return kept
}

func (p *portrait) bytes(links *Links) int {
	const overhead = 256
	bytes := overhead + 4*len(p.target.vector)
	if p.profile.Len() < links.Len() {
		bytes += p.profile.bytes()
	}
	for _, f := range p.facets {
		bytes += overhead/2 + 8*cap(f.times) + 8*cap(f.predictors) + 4*len(f.source.vector)
	}
	return bytes
}

// between returns how many of the links have a time from one up to another.
func (f *facet) between(from, to int64) float32 {
	lo, _ := slices.BinarySearch(f.times, from)
	hi, _ := slices.BinarySearch(f.times, to)
	return float32(hi - lo)
}

// quickLog is the natural logarithm of a positive number, to within 0.001. It is continuous, and rises.
func quickLog(x float32) float32 {
	bits := math.Float32bits(x)
	m := math.Float32frombits(bits&0x007fffff|0x3f800000) - 1
	return math.Ln2 * (float32(int32(bits>>23)-127) + m + m*(1-m)*(0.4228-0.1563*m))
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }
