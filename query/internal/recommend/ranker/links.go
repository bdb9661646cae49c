package ranker

import (
	"math"
	"slices"
	"unsafe"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// A Role is the type and the direction of an edge, as one of its ends sees it.
type Role uint32

// The directions, which are the roles of type 0.
const (
	Undirected Role = iota
	Outgoing
	Incoming

	directionBits = 2
)

// RoleOf returns the role with this type number and direction.
func RoleOf(edgeType uint32, direction Role) Role { return Role(edgeType)<<directionBits | direction }

// Type returns the number of the role's type.
func (r Role) Type() uint32 { return uint32(r >> directionBits) }

func (r Role) direction() Role { return r & (1<<directionBits - 1) }

// inverse returns the role in which the other end sees the edge.
func (r Role) inverse() Role {
	if r.direction() == Undirected {
		return r
	}
	return r ^ (Outgoing | Incoming)
}

// NoTime is the time of an edge that has none.
const NoTime = math.MinInt64

// A Link is an edge as one of its ends sees it.
type Link struct {
	Node     uint32 // the other end
	Role     Role
	Strength float32
	Time     int64
}

// Strength converts an edge's weight for use in paths. It is 1 at the type's typical weight, and grows
// logarithmically, so that no edge dominates.
func Strength(weight, typical float64) float32 {
	const (
		weakest, strongest = 1e-4, 16 // products of several must not underflow or overflow
		rounding           = 1e-9
	)
	if math.Abs(weight-typical) <= rounding*typical {
		return 1
	}
	return float32(min(max(math.Log2(1+weight/typical), weakest), strongest))
}

// Links holds one node's links, sorted by their other end. A column is nil if all its values are the default.
type Links struct {
	nodes     []uint32
	roles     []Role
	strengths []float32
	times     []int64
	counts    []float32 // in a sample, how many links each stands for
}

// MakeLinks returns an empty list with room for n links.
func MakeLinks(n int) Links { return Links{nodes: make([]uint32, 0, n)} }

// Len returns the number of links.
func (l *Links) Len() int { return len(l.nodes) }

// Add appends a link.
func (l *Links) Add(link Link) {
	l.roles = extend(l.roles, l.nodes, link.Role, Undirected)
	l.strengths = extend(l.strengths, l.nodes, link.Strength, 1)
	l.times = extend(l.times, l.nodes, link.Time, NoTime)
	l.nodes = append(l.nodes, link.Node)
}

// AddSample appends a link that stands for count links. Do not mix it with Add.
func (l *Links) AddSample(link Link, count float32) {
	l.counts = append(l.counts, count)
	l.Add(link)
}

// extend appends a value to a column that is parallel to nodes. It allocates the column at the first non-default value.
func extend[T comparable](column []T, nodes []uint32, value, usual T) []T {
	if column == nil {
		if value == usual {
			return nil
		}
		column = make([]T, len(nodes), max(cap(nodes), 1))
		for i := range column {
			column[i] = usual
		}
	}
	return append(column, value)
}

func (l *Links) set(i int, link Link) {
	l.nodes[i] = link.Node
	if l.roles != nil {
		l.roles[i] = link.Role
	}
	if l.strengths != nil {
		l.strengths[i] = link.Strength
	}
	if l.times != nil {
		l.times[i] = link.Time
	}
}

func (l *Links) at(i int) Link { return Link{l.nodes[i], l.role(i), l.strength(i), l.time(i)} }

func (l *Links) role(i int) Role {
	if l.roles == nil {
		return Undirected
	}
	return l.roles[i]
}

func (l *Links) strength(i int) float32 {
	if l.strengths == nil {
		return 1
	}
	return l.strengths[i]
}

func (l *Links) time(i int) int64 {
	if l.times == nil {
		return NoTime
	}
	return l.times[i]
}

func (l *Links) count(i int) float32 {
	if l.counts == nil {
		return 1
	}
	return l.counts[i]
}

// span returns the index range of the links to a node.
func (l *Links) span(node uint32) (lo, hi int) {
	lo, _ = slices.BinarySearch(l.nodes, node)
	for hi = lo; hi < len(l.nodes) && l.nodes[hi] == node; {
		hi++
	}
	return lo, hi
}

func (l *Links) has(node uint32, role Role) bool {
	for i, end := l.span(node); i < end; i++ {
		if l.role(i) == role {
			return true
		}
	}
	return false
}

func (l *Links) slice(lo, hi int) Links {
	return Links{l.nodes[lo:hi:hi], cut(l.roles, lo, hi), cut(l.strengths, lo, hi), cut(l.times, lo, hi), nil}
}

func cut[T any](column []T, lo, hi int) []T {
	if column == nil {
		return nil
	}
	return column[lo:hi:hi]
}

// keeping returns a list of the links that keep accepts.
func (l *Links) keeping(keep func(Link) bool) (kept Links) {
	for i := range l.nodes {
		if link := l.at(i); keep(link) {
			kept.Add(link)
		}
	}
	return kept
}

// prefetch loads the start of the list into the CPU cache.
func (l *Links) prefetch() {
	const enough = 64
	simd.Warm(unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(l.nodes))), min(len(l.nodes), enough)))
}

func (l *Links) bytes() int {
	return 4*(cap(l.nodes)+cap(l.roles)+cap(l.strengths)+cap(l.counts)) + 8*cap(l.times)
}
