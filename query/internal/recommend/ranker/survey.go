package ranker

import (
	"math"
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// mostDegree is the greatest degree of a node that a path may pass through. Such paths say little and cost much.
const mostDegree = 4096

// halfLives are the numbers of later events after which one counts half, for three senses of "recent".
var halfLives = [...]float64{1.5, 6, 24}

// A Survey describes the pairs that have one node, its origin, in common. It is for one goroutine.
//
// A path of three steps runs from the origin through one of its neighbours, a lane, and then a relay.
// The path is its own if the origin and the relay both have the asked role to the lane, and the relay
// has it to the end: for users and items, it leads to what the users with the same items have.
type Survey struct {
	model *Model
	graph Graph
	now   int64

	role   Role
	usage  *Usage
	mixed  bool // links of other roles are evidence too
	origin *portrait
	links  *Links // all of the origin's

	withDislikes bool     // some of those other roles are dislikes
	excluded     []uint32 // by a dislike or a hide; ascending

	lanes   []lane
	touched []uint32 // the lanes through which the present candidate is reached
	slots   []uint32 // by node: its place in relays, plus 1
	relays  []relay
	others  []otherPaths // beside relays, if mixed
	steps   []step
	recent  [2]sketch // of the origin's late links, as a source and as a target

	recentPredictors [len(halfLives)][]predictor
	crossings        crossings

	shortlist
	inputs, scratch []float32
}

// A lane is one of the origin's links of the asked role.
type lane struct {
	node        uint32
	strength    float32
	recency     [len(halfLives)]float32
	degree, all float32
	own, like   tie // to the present candidate
}

// A tie sums the paths of two steps between two nodes.
type tie struct {
	count float32 // the products of their strengths
	share float32 // the same, each over the degree of its middle node (Zhou, Lü and Zhang, 2009)
}

func (t *tie) add(path, inverseDegree float32) {
	t.count += path
	t.share += path * inverseDegree
}

// A relay is a node two steps from the origin.
type relay struct {
	node    uint32
	own     tie
	lead    float32 // own.share, favouring late links
	inverse float32 // 1 over its degree in the asked role; 0 for a hub
	step    uint32  // the last from a lane to it, plus 1
}

// otherPaths are those to a relay by links of any role.
type otherPaths struct {
	like    tie // the origin and the relay have the same role to the middle node
	any     tie
	byClass [classes * classes]float32
	inverse float32 // 1 over its whole degree; 0 for a hub
}

// A step leads from a lane to a relay.
type step struct {
	lane, before uint32 // before is the relay's previous step, plus 1
	strength     float32
	role         Role
}

// classes is the number of ways in which a role can stand to the asked one.
const classes = 3

func (s *Survey) class(role Role) int {
	switch role {
	case s.role:
		return 0
	case s.role.inverse():
		return 1
	}
	return 2
}

var spareSurveys = sync.Pool{New: func() any { return new(Survey) }}

// Survey returns a survey of a graph at a time, without an origin. Release it after use.
func (m *Model) Survey(g Graph, now int64) *Survey {
	s := spareSurveys.Get().(*Survey)
	s.model, s.graph, s.now = m, g, now
	if order := int(g.Order()); len(s.slots) < order {
		s.slots, s.marks = make([]uint32, order+order/8), make([]float32, order+order/8)
	}
	return s
}

// Release ends the use of the survey.
func (s *Survey) Release() {
	s.clear()
	s.model, s.graph, s.usage, s.origin, s.links, s.keep = nil, nil, nil, nil, nil, nil
	spareSurveys.Put(s)
}

func (s *Survey) clear() {
	for i := range s.relays {
		s.slots[s.relays[i].node] = 0
	}
	s.lanes, s.relays, s.others, s.steps, s.recent = s.lanes[:0], s.relays[:0], s.others[:0], s.steps[:0], [2]sketch{}
	for k := range s.recentPredictors {
		s.recentPredictors[k] = s.recentPredictors[k][:0]
	}
	s.excluded = s.excluded[:0]
	s.reset()
}

func (s *Survey) portrait(number uint32) *portrait {
	node := s.graph.Node(number)
	p := node.portrait.Load()
	if p == nil {
		p = s.model.portray(number, s.model.Census.kind(s.graph.Kind(number)), &node.Links)
		if !s.graph.Stopped() {
			s.graph.Charge(p.bytes(&node.Links))
			node.portrait.Store(p)
		}
	}
	return p
}

// degrees returns a node's degree in a role and in all: as the census has them, or for a newcomer as they are.
func (s *Survey) degrees(node uint32, role Role) (own, all float32) {
	if own, all = s.model.Census.degrees(node, role); all > 0 {
		return max(own, 1), max(all, 1)
	}
	p := s.portrait(node)
	return max(p.facet(role).degree, 1), max(p.degree, 1)
}

// gain returns what a link counts beside one of the asked type.
func (s *Survey) gain(role Role) float32 {
	if role.Type() == s.role.Type() {
		return 1
	}
	return s.model.factor(role)
}

// From makes a node the origin, and asks for its links of this role.
func (s *Survey) From(origin uint32, role Role) {
	s.from(s.portrait(origin), &s.graph.Node(origin).Links, role)
	s.exclude(origin, role)
	slices.Sort(s.excluded)
}

// FromBasket makes the origin a node that does not exist, and has links of this role and these strengths.
// The nodes are in ascending order, and may be none. What any of them hides or dislikes is excluded.
func (s *Survey) FromBasket(basket []Scored, role Role) {
	links, kinds := MakeLinks(len(basket)), [mostKinds + 1]int{}
	for _, item := range basket {
		links.Add(Link{item.Node, role, item.Score, NoTime})
		kinds[s.portrait(item.Node).kind]++
	}
	likeliest, most := anyKind, 0
	for _, pair := range s.model.Census.usage(role).Pairs {
		if links := pair.Links * kinds[pair.To]; links > most {
			likeliest, most = pair.From, links
		}
	}
	s.from(s.model.portray(csr.None, likeliest, &links), &links, role)
	for _, item := range basket {
		s.exclude(item.Node, Outgoing)
	}
	slices.Sort(s.excluded)
}

// anyKind is the kind of an origin of which nothing is known.
const anyKind = mostKinds + 1

func (s *Survey) from(origin *portrait, links *Links, role Role) {
	s.clear()
	s.origin, s.links, s.role, s.usage = origin, links, role, s.model.Census.usage(role)
	s.mixed = slices.ContainsFunc(s.model.Census.Usages, func(u Usage) bool { return u.Role != role && s.gain(u.Role) > 0 }) ||
		slices.ContainsFunc(origin.facets, func(f facet) bool { return f.role != role && s.gain(f.role) > 0 })
	s.withDislikes = s.mixed && !s.model.isDislike(role) &&
		slices.ContainsFunc(s.model.Census.Usages, func(u Usage) bool { return s.model.opposes(u.Role, role) })
	times := origin.facet(role).times
	for i := 0; i < origin.profile.Len() && !s.graph.Stopped(); i++ {
		link := origin.profile.at(i)
		if link.Role != role && (!s.mixed || s.gain(link.Role) == 0) {
			continue
		}
		l := lane{node: link.Node, strength: link.Strength * s.gain(link.Role)}
		l.degree, l.all = s.degrees(link.Node, link.Role.inverse())
		lead := float32(1)
		if link.Role == role {
			if link.Time != NoTime {
				notLater, _ := slices.BinarySearch(times, link.Time+1)
				for k, halfLife := range halfLives {
					l.recency[k] = float32(math.Exp2(-min(float64(len(times)-notLater)/halfLife, 30)))
				}
				lead = leadFloor + l.recency[1]
			}
			s.lanes = append(s.lanes, l)
		}
		if l.all <= mostDegree {
			s.spread(&l, link.Role, lead)
		}
	}
	s.weighRelays()
	s.tabulateCrossings()
	if times != nil {
		s.sketchRecent()
	}
}

// leadFloor is what an old link counts beside the latest, in choosing the relays that the third step starts from.
const leadFloor = 0.05

// spread takes the second step from the end of one link.
func (s *Survey) spread(from *lane, first Role, lead float32) {
	links, inverse, back := &s.graph.Node(from.node).Links, 1/from.degree, first.inverse()
	for i, node := range links.nodes {
		second, strength := links.role(i), links.strength(i)
		if second != back {
			if strength *= s.gain(second); !s.mixed || strength == 0 {
				continue
			}
		}
		if node == s.origin.number {
			continue
		}
		if s.slots[node] == 0 {
			s.relays = append(s.relays, relay{node: node})
			if s.slots[node] = uint32(len(s.relays)); s.mixed {
				s.others = append(s.others, otherPaths{})
			}
		}
		r, path := &s.relays[s.slots[node]-1], from.strength*strength
		if first == s.role {
			s.steps = append(s.steps, step{uint32(len(s.lanes) - 1), r.step, strength, second})
			if r.step = uint32(len(s.steps)); second == back {
				r.own.add(path, inverse)
				r.lead += path * inverse * lead
			}
		}
		if s.mixed {
			o := &s.others[s.slots[node]-1]
			o.any.add(path, 1/from.all)
			if o.byClass[s.class(first)*classes+s.class(second)] += path; second == back {
				o.like.add(path, inverse)
			}
		}
	}
}

func (s *Survey) weighRelays() {
	for i := range s.relays {
		r := &s.relays[i]
		if own, all := s.degrees(r.node, s.role); all <= mostDegree {
			if r.inverse = 1 / own; s.mixed {
				s.others[i].inverse = 1 / all
			}
		}
	}
}

func (s *Survey) sketchRecent() {
	const negligible = 0.01
	var k sketcher
	for side, row := range [2]func(Link) uint32{s.model.rowReached, s.model.rowLeft} {
		for _, l := range s.lanes {
			if l.recency[1] > negligible {
				k.add(row(Link{Node: l.node, Role: s.role}), l.strength*l.recency[1])
			}
		}
		s.recent[side] = k.finish(&s.model.Spectrum, 1)
	}
	for _, l := range s.lanes {
		column := s.model.columnOf(l.node, s.role.inverse())
		for k, recency := range l.recency {
			if column != csr.None && recency > negligible {
				s.recentPredictors[k] = append(s.recentPredictors[k], predictor{column, l.strength * recency})
			}
		}
	}
}
