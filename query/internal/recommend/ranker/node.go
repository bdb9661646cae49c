package ranker

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// Graph is what a Search reads.
type Graph interface {
	// Order is greater than every node number.
	Order() uint32
	// Has reports whether a node with this number exists.
	Has(number uint32) bool
	// Node returns a node that exists. For a large hub it may hold only a sample of the edges.
	Node(number uint32) *Node
	// Whole is Node with all the edges.
	Whole(number uint32) *Node
	// Toward is Node with at least all the edges to another node.
	Toward(number, other uint32) *Node
	// Kind returns the name of a node's kind.
	Kind(number uint32) string
	// Features returns a node's features, with ascending indices.
	Features(number uint32) (indices []uint32, values []float32)
	// ID returns a node's id, by which equal scores are ordered.
	ID(number uint32) string
	// Charge accounts for memory that has been cached with a node.
	Charge(bytes int)
	// Stopped reports whether the call has failed or was cancelled.
	Stopped() bool
}

// A Node holds a node's links, and its profile under one model. It may be cached until this node changes. It is safe
// for concurrent use.
type Node struct {
	Links
	Hidden   []uint32 // the other ends of its edges of Hide types, ascending
	IsSample bool     // it has only some of its edges
	profile  atomic.Pointer[profile]
	timeline atomic.Pointer[[]event]
	terms    atomic.Pointer[[]Term]
	likeness atomic.Pointer[likeness]
}

// Bytes returns about how much memory the links take.
func (n *Node) Bytes() int { return n.bytes() + 4*cap(n.Hidden) }

// maxLinks is the most links of one role that a profile keeps, which bounds the work for a hub.
const maxLinks = 256

// A profile holds what the features need to know about one end of a pair.
type profile struct {
	number         uint32
	component      uint32
	kind           int
	isBasket       bool  // it is only its links, whose times only give an order
	sampled        Links // all its links, or for a hub a sample that is weighted to represent all
	byRole         []roleLinks
	degree         float32 // over all roles that are evidence
	neighborDegree float32 // the mean log degree of its neighbours
	first          int64   // the times of its earliest and latest link, or NoTime
	last           int64
	target         projection // from its incoming links
}

// roleLinks summarizes a node's links of one role.
type roleLinks struct {
	role    Role
	count   int
	degree  float32
	repeats float32    // its events beyond the first of each link, if the type is Counted
	times   []int64    // ascending
	before  []float32  // for a sample: by index in times, and one more, how many links come before it
	source  projection // from these links, if they lead away from the node

	column     uint32 // the node's column in the regression, or csr.None
	predictors []predictor
}

var noRoleLinks = roleLinks{column: csr.None}

func (p *profile) inRole(role Role) *roleLinks {
	for i := range p.byRole {
		if p.byRole[i].role == role {
			return &p.byRole[i]
		}
	}
	return &noRoleLinks
}

// prefetch loads what setFeatures will read into the CPU cache.
func (p *profile) prefetch() {
	p.sampled.prefetch()
	simd.Warm(p.target.vector)
	if len(p.byRole) > 0 {
		simd.Warm(p.byRole[0].source.vector)
	}
}

// newProfile returns the profile of a node with these links.
func (m *Model) newProfile(number uint32, kind int, links *Links) *profile {
	p := &profile{number: number, kind: kind, sampled: *links, first: NoTime, last: NoTime}
	for i := range links.nodes {
		link, count := links.at(i), links.count(i)
		f := p.inRole(link.Role)
		if f == &noRoleLinks {
			p.byRole = append(p.byRole, roleLinks{role: link.Role, column: m.columnOf(number, link.Role)})
			f = &p.byRole[len(p.byRole)-1]
		}
		if column := m.columnOf(link.Node, link.Role.inverse()); column != csr.None {
			f.predictors = append(f.predictors, predictor{column, count * link.Strength})
		}
		f.count += int(count + 0.5)
		f.degree += count * link.Strength
		if m.isCounted(link.Role) {
			const most = 8 // so that no link dominates
			f.repeats += count * min(max(m.Types[link.Role.Type()].count(link.Strength)-1, 0), most)
		}
		if link.Time != NoTime {
			f.times = append(f.times, link.Time)
		}
	}
	hub := links.counts != nil
	for i := range p.byRole {
		f := &p.byRole[i]
		slices.Sort(f.times)
		if links.counts != nil {
			f.countTimes(links)
		}
		hub = hub || f.count > maxLinks
		if m.factor(f.role) == 0 {
			continue
		}
		p.degree += f.degree
		if f.times != nil {
			if p.first == NoTime || f.times[0] < p.first {
				p.first = f.times[0]
			}
			p.last = max(p.last, f.times[len(f.times)-1])
		}
	}
	if hub {
		p.sampled = p.sampleLinks(links)
	}
	var weight float32
	for i, neighbor := range p.sampled.nodes {
		if _, degree := m.Stats.degrees(neighbor, Undirected); degree > 0 && m.factor(p.sampled.role(i)) > 0 {
			p.neighborDegree, weight = p.neighborDegree+fastLog(degree), weight+1
		}
	}
	p.neighborDegree /= max(weight, 1)
	p.component = m.Stats.componentOf(&p.sampled)
	m.project(p)
	return p
}

// sampleLinks keeps the latest maxLinks links of each role.
func (p *profile) sampleLinks(links *Links) Links {
	factors, size := make([]float32, links.Len()), 0
	for _, f := range p.byRole {
		latest := links.latest(p.number, maxLinks, func(role Role) bool { return role == f.role })
		for _, link := range latest {
			factors[link.index] = float32(f.count) / float32(len(latest))
		}
		size += len(latest)
	}
	kept := MakeLinks(size)
	for i, factor := range factors {
		if link := links.at(i); factor > 0 {
			link.Strength *= factor
			kept.Add(link)
		}
	}
	return kept
}

// countTimes sets f.before.
func (f *roleLinks) countTimes(links *Links) {
	f.before = make([]float32, len(f.times)+1)
	for i := range links.nodes {
		if at, found := slices.BinarySearch(f.times, links.time(i)); found && links.role(i) == f.role {
			f.before[at+1] += links.count(i)
		}
	}
	for i := range f.times {
		f.before[i+1] += f.before[i]
	}
}

func (p *profile) bytes(links *Links) int {
	const overhead = 256
	bytes := overhead + 4*len(p.target.vector)
	if p.sampled.Len() < links.Len() {
		bytes += p.sampled.bytes()
	}
	for _, f := range p.byRole {
		bytes += overhead/2 + 8*cap(f.times) + 4*cap(f.before) + 8*cap(f.predictors) + 4*len(f.source.vector)
	}
	return bytes
}

// between counts the links whose time is at least from and less than to.
func (f *roleLinks) between(from, to int64) float32 {
	lo, _ := slices.BinarySearch(f.times, from)
	hi, _ := slices.BinarySearch(f.times, to)
	if f.before != nil {
		return f.before[hi] - f.before[lo]
	}
	return float32(hi - lo)
}

// fastLog is the natural logarithm of a positive number, to within 0.001. It is continuous and increasing.
func fastLog(x float32) float32 {
	bits := math.Float32bits(x)
	m := math.Float32frombits(bits&0x007fffff|0x3f800000) - 1
	return math.Ln2 * (float32(int32(bits>>23)-127) + m + m*(1-m)*(0.4228-0.1563*m))
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
