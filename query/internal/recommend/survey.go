// Package recommend scores the edges that a graph lacks, with weights fitted on the edges that it has.
//
// A pair's score is a weighted sum of terms: the paths of two and of three steps between its nodes, their
// degrees, and the cosine of their vectors. The score is the same from either end.
package recommend

import (
	"cmp"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/sparse"
)

// Graph is what scores are made from.
type Graph interface {
	// Order bounds the node numbers.
	Order() uint32
	// Len returns a node's number of edges, which is 0 for a vacant number.
	Len(node uint32) int
	// Links returns a node's edges, which stay valid.
	Links(node uint32) Links
	// Direction returns the unit vector of a node that has these edges, or zeros.
	Direction(node uint32, links Links) []float32
	// TypicalWeight returns the weight at which an edge counts 1.
	TypicalWeight() float64
	// Stopped reports whether further work is in vain.
	Stopped() bool
}

// Links are one node's edges, sorted by target.
type Links struct {
	Targets []uint32
	Weights []float64 // nil if all are 1
}

func (l Links) without(targets ...uint32) (kept Links) {
	for i, v := range l.Targets {
		if !slices.Contains(targets, v) {
			if kept.Targets = append(kept.Targets, v); l.Weights != nil {
				kept.Weights = append(kept.Weights, l.Weights[i])
			}
		}
	}
	return kept
}

// maxHub is the greatest degree of a node that a path may pass through. Such paths say little and cost much.
const maxHub = 10_000

// A Survey describes pairs that have one node, its origin, in common.
type Survey struct {
	graph     Graph
	typical   float64
	origin    uint32
	hidden    []uint32 // neighbours whose edges to the origin count as absent
	links     Links
	direction []float32
	reached   *sparse.Map[paths]
}

// paths sums the paths from the origin to one node. A path counts the product of its edges' strengths.
type paths struct {
	two       float32 // of two steps
	allocated float32 // the same, each over the degree of its middle node (Zhou, Lü and Zhang, 2009)
	rooted    float32 // the same, each over the root of that degree
	onward    float32 // rooted, over the root of this node's degree; 0 until it is needed
	three     float32 // some of those of three steps, for the shortlist
	linked    bool    // the node is the origin or one of its neighbours
}

// NewSurvey returns a survey without an origin. Release it after use.
func NewSurvey(g Graph) *Survey {
	return &Survey{graph: g, typical: g.TypicalWeight(), reached: sparse.New[paths](g.Order())}
}

// Release ends the use of the survey.
func (s *Survey) Release() { s.reached.Release() }

// strength is 1 at the typical weight, and grows slowly so that no edge drowns the others.
func (s *Survey) strength(l Links, i int) float32 {
	if weight := csr.Weight(l.Weights, i); weight != s.typical {
		return float32(max(math.Log2(1+weight/s.typical), 1e-6)) // products of three must not vanish
	}
	return 1
}

// From sets the origin, and treats any edges between it and the hidden nodes as absent.
func (s *Survey) From(origin uint32, hidden ...uint32) {
	s.origin, s.hidden, s.links = origin, hidden, s.graph.Links(origin).without(hidden...)
	s.direction = s.graph.Direction(origin, s.links)
	s.reached.Clear()
	s.reached.At(origin).linked = true
	for i, middle := range s.links.Targets {
		s.reached.At(middle).linked = true
		degree := s.graph.Len(middle)
		if degree > maxHub || s.graph.Stopped() {
			continue
		}
		first, links := s.strength(s.links, i), s.graph.Links(middle)
		share, root := 1/float32(degree), inverseRoot(degree)
		for j, end := range links.Targets {
			if end != origin {
				p, path := s.reached.At(end), first*s.strength(links, j)
				p.two, p.allocated, p.rooted = p.two+path, p.allocated+path*share, p.rooted+path*root
			}
		}
	}
}

func inverseRoot(degree int) float32 { return float32(1 / math.Sqrt(float64(max(degree, 1)))) }

func (s *Survey) linksOf(node uint32) Links {
	if slices.Contains(s.hidden, node) {
		return s.graph.Links(node).without(s.origin)
	}
	return s.graph.Links(node)
}

// onward returns what the paths of two steps to a node give each of its neighbours (Kovács et al., 2019).
func (s *Survey) onward(node uint32) float32 {
	p := s.reached.Find(node)
	if p == nil {
		return 0
	}
	if p.onward == 0 && p.rooted > 0 {
		degree := s.graph.Len(node)
		if slices.Contains(s.hidden, node) {
			degree--
		}
		if degree <= maxHub {
			p.onward = p.rooted * inverseRoot(degree)
		}
	}
	return p.onward
}

// Linked reports whether a node is the origin or one of its neighbours.
func (s *Survey) Linked(node uint32) bool {
	p := s.reached.Find(node)
	return p != nil && p.linked
}

// terms are what a pair's score weighs.
type terms [cosineTerm + 1]float64

const cosineTerm = 10

// terms returns those of the pair of the origin and a node, with 0 for the cosine.
func (s *Survey) terms(node uint32) terms {
	var to paths
	if p := s.reached.Find(node); p != nil {
		to = *p
	}
	links, three := s.linksOf(node), 0.0
	for i, neighbor := range links.Targets {
		if onward := s.onward(neighbor); onward > 0 {
			three += float64(onward * s.strength(links, i))
		}
	}
	two := float64(to.two)
	a, b := math.Log1p(float64(len(s.links.Targets))), math.Log1p(float64(len(links.Targets)))
	mean := math.Exp((a + b) / 2)
	return terms{
		min(two, 1), math.Log1p(two), math.Log1p(20 * float64(to.allocated)), math.Log1p(5 * two / mean),
		math.Log1p(three), math.Log1p(50 * three), math.Log1p(20 * three / mean),
		a + b, a * b / 4, (a*a + b*b) / 8,
	}
}

func (s *Survey) cosine(node uint32) float64 {
	return float64(simd.Dot(s.direction, s.graph.Direction(node, s.linksOf(node))))
}

// A Scored is a node with a score.
type Scored struct {
	Node  uint32
	Score float64
}

func byScore(a, b Scored) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return cmp.Compare(a.Node, b.Node)
}

// leaders returns the first n of the nodes reached, by a positive score, that keep accepts.
func (s *Survey) leaders(n int, score func(*paths) float32, keep func(node uint32) bool) (nodes []uint32) {
	// A positive float32 sorts as its bits do, and plain numbers sort quickest.
	var keys []uint64
	for i, node := range s.reached.Keys {
		if x := score(&s.reached.Values[i]); x > 0 {
			keys = append(keys, uint64(math.Float32bits(x))<<32|uint64(^node))
		}
	}
	slices.Sort(keys)
	for i := len(keys) - 1; i >= 0 && len(nodes) < n; i-- {
		if node := ^uint32(keys[i]); keep(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// Shortlist returns nodes that the origin lacks and keep accepts: up to n of the best connected to it in
// two steps, and n more in three. Call it once for an origin.
func (s *Survey) Shortlist(n int, keep func(node uint32) bool) []uint32 {
	const relays, mostPaths = 200, 30_000
	rooted := func(p *paths) float32 { return p.rooted }
	followed := 0
	for _, relay := range s.leaders(relays, rooted, func(uint32) bool { return true }) {
		onward := s.onward(relay)
		if onward == 0 || followed > mostPaths {
			continue
		}
		links := s.linksOf(relay)
		followed += len(links.Targets)
		for i, end := range links.Targets {
			s.reached.At(end).three += onward * s.strength(links, i)
		}
	}
	wanted := func(node uint32) bool { return !s.Linked(node) && keep(node) }
	near := s.leaders(n, rooted, wanted)
	for _, node := range near {
		s.reached.At(node).three = 0
	}
	return append(near, s.leaders(n, func(p *paths) float32 { return p.three }, wanted)...)
}

// Reasons returns the origin's neighbours that lead to a node, the most telling first: those that it
// shares, and the others that share a neighbour with it.
func (s *Survey) Reasons(node uint32) (shared, related []Scored) {
	ends := s.linksOf(node)
	for i, neighbor := range s.links.Targets {
		degree := s.graph.Len(neighbor)
		weight := s.strength(s.links, i) * inverseRoot(degree)
		if j, found := slices.BinarySearch(ends.Targets, neighbor); found {
			shared = append(shared, Scored{neighbor, float64(weight * s.strength(ends, j))})
			continue
		}
		if degree > maxHub {
			continue
		}
		links, sum := s.graph.Links(neighbor), float32(0)
		for at, relay := range links.Targets {
			if j, found := slices.BinarySearch(ends.Targets, relay); found {
				sum += s.strength(links, at) * s.strength(ends, j) * inverseRoot(s.graph.Len(relay))
			}
		}
		if sum > 0 {
			related = append(related, Scored{neighbor, float64(weight * sum)})
		}
	}
	slices.SortFunc(shared, byScore)
	slices.SortFunc(related, byScore)
	return shared, related
}
