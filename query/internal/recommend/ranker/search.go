package ranker

import (
	"math"
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// A node with a degree above maxDegree is a hub that no path passes through. Such paths say little and cost much.
const maxDegree = 4096

// halfLives define three scales of recency. A link counts half after this many later links of its node.
var halfLives = [...]float64{1.5, 6, 24}

// A Search finds and scores the candidates of one node, its origin. It is not safe for concurrent use.
//
// A path of three hops runs from the origin through a [oneHop] and a [twoHop] to a candidate. For a user, those are an
// item of theirs, another user who has that item, and an item of that user. Such a path, whose three edges all have
// the asked type, is called asked. Paths with other roles are summed separately.
type Search struct {
	model *Model
	graph Graph
	now   int64

	role       Role
	roleStats  *RoleStats
	otherRoles bool // links of other roles are evidence too
	origin     *profile
	links      *Links // all of the origin's links

	withDislikes bool     // some of those other roles are dislikes
	excluded     []uint32 // by a dislike or a hide; ascending
	excluding    []uint32 // the hubs in the basket, whose dislikes and hides are not in excluded

	oneHops []oneHop
	touched []uint32 // the oneHops that lead to the current candidate
	slots   []uint32 // by node: its index in twoHops, plus 1
	twoHops []twoHop
	others  []otherPaths // parallel to twoHops, if otherRoles is set
	steps   []step

	recentPredictors [len(halfLives)][]predictor
	stepMatrix       stepMatrix

	tallySlots []uint32 // by node: its index in tallies, plus 1
	tallies    []tally
	visited    []visit
	moments    float32 // the number of different times among the origin's events
	support    float32 // the users that were visited for its latest item

	taste      taste
	added      []*TermIndex // of the nodes that the model has not indexed
	newPenalty float32

	candidates
	inputs, scratch []float32
	twoHopNorm      float32 // the length of the vector of asked paths by twoHop; 0 until Novelty needs it
}

// A oneHop is a neighbour of the origin in the asked role.
type oneHop struct {
	node            uint32
	strength        float32
	recency         [len(halfLives)]float32
	degree, all     float32
	asked, sameRole pathSum // the paths to the current candidate
}

// A pathSum sums the paths of two hops between two nodes.
type pathSum struct {
	count float32 // the products of their strengths
	share float32 // the same, each divided by its middle node's degree (resource allocation; Zhou, Lü and Zhang, 2009)
}

func (t *pathSum) add(path, inverseDegree float32) {
	t.count += path
	t.share += path * inverseDegree
}

// A twoHop is a node two hops from the origin.
type twoHop struct {
	node     uint32
	asked    pathSum
	priority float32 // asked.share, weighted by recency
	inverse  float32 // 1 / its degree in the asked role; 0 for a hub
	step     uint32  // the index of the last step that leads to it, plus 1
}

// otherPaths sums the paths of any roles from the origin to a twoHop.
type otherPaths struct {
	sameRole pathSum // both ends have the same role to the middle node
	any      pathSum
	byClass  [classes * classes]float32
	inverse  float32 // 1 / its total degree; 0 for a hub
}

// A step is a link from a oneHop to a twoHop. The steps to one twoHop form a linked list.
type step struct {
	oneHop, before uint32 // before is the index of the previous step in the list, plus 1
	strength       float32
	role           Role
}

// A role is in one of three classes: the asked role, its inverse, or any other.
const classes = 3

func (s *Search) class(role Role) int {
	switch role {
	case s.role:
		return 0
	case s.role.inverse():
		return 1
	}
	return 2
}

var searchPool = sync.Pool{New: func() any { return new(Search) }}

// NewSearch returns a search of a graph at a time. Set its origin with From or FromBasket, and Release it after use.
func (m *Model) NewSearch(g Graph, now int64) *Search {
	s := searchPool.Get().(*Search)
	s.model, s.graph, s.now = m, g, now
	if order := int(g.Order()); len(s.slots) < order {
		s.slots, s.marks = make([]uint32, order+order/8), make([]float32, order+order/8)
		s.tallySlots = make([]uint32, len(s.slots))
	}
	return s
}

// Release returns the search's buffers to a pool.
func (s *Search) Release() {
	s.clear()
	s.model, s.graph, s.roleStats, s.origin, s.links, s.keep = nil, nil, nil, nil, nil, nil
	s.added, s.newPenalty = nil, 0
	searchPool.Put(s)
}

func (s *Search) clear() {
	for i := range s.twoHops {
		s.slots[s.twoHops[i].node] = 0
	}
	s.oneHops, s.twoHops, s.others, s.steps = s.oneHops[:0], s.twoHops[:0], s.others[:0], s.steps[:0]
	for k := range s.recentPredictors {
		s.recentPredictors[k] = s.recentPredictors[k][:0]
	}
	for i := range s.tallies {
		s.tallySlots[s.tallies[i].node] = 0
	}
	s.excluded, s.tallies, s.moments, s.support = s.excluded[:0], s.tallies[:0], 0, 0
	s.twoHopNorm = 0
	s.excluding = s.excluding[:0]
	s.reset()
}

func (s *Search) profileOf(number uint32) *profile {
	node := s.graph.Node(number)
	p := node.profile.Load()
	if p == nil {
		p = s.model.newProfile(number, s.model.Stats.kind(s.graph.Kind(number)), &node.Links)
		if !s.graph.Stopped() {
			s.graph.Charge(p.bytes(&node.Links))
			node.profile.Store(p)
		}
	}
	return p
}

// degrees returns a node's degree in a role and in total, as at training. For a newer node it returns the current ones.
func (s *Search) degrees(node uint32, role Role) (asked, all float32) {
	asked, all = s.model.Stats.degrees(node, role)
	if all > 0 {
		return max(asked, 1), max(all, 1)
	}
	p := s.profileOf(node)
	return max(p.inRole(role).degree, 1), max(p.degree, 1)
}

// gain returns the weight of a link of this role, relative to one of the asked type.
func (s *Search) gain(role Role) float32 {
	if role.Type() == s.role.Type() {
		return 1
	}
	return s.model.factor(role)
}

// From makes a node the origin, and asks for its links of this role.
func (s *Search) From(origin uint32, role Role) {
	s.from(s.profileOf(origin), &s.graph.Whole(origin).Links, role)
	s.exclude(s.graph.Whole(origin), role)
	slices.Sort(s.excluded)
}

func (s *Search) from(origin *profile, links *Links, role Role) {
	s.clear()
	s.origin, s.links, s.role, s.roleStats = origin, links, role, s.model.Stats.ofRole(role)
	s.otherRoles = slices.ContainsFunc(s.model.Stats.ByRole, func(u RoleStats) bool { return u.Role != role && s.gain(u.Role) > 0 }) ||
		slices.ContainsFunc(origin.byRole, func(f roleLinks) bool { return f.role != role && s.gain(f.role) > 0 })
	s.withDislikes = s.otherRoles && !s.model.isDislike(role) &&
		slices.ContainsFunc(s.model.Stats.ByRole, func(u RoleStats) bool { return s.model.opposes(u.Role, role) })
	times := origin.inRole(role).times
	for i := 0; i < origin.sampled.Len() && !s.graph.Stopped(); i++ {
		link := origin.sampled.at(i)
		if link.Role != role && (!s.otherRoles || s.gain(link.Role) == 0) {
			continue
		}
		l := oneHop{node: link.Node, strength: link.Strength * s.gain(link.Role)}
		l.degree, l.all = s.degrees(link.Node, link.Role.inverse())
		priority := float32(1)
		if link.Role == role {
			if link.Time != NoTime {
				notLater, _ := slices.BinarySearch(times, link.Time+1)
				for k, halfLife := range halfLives {
					l.recency[k] = float32(math.Exp2(-min(float64(len(times)-notLater)/halfLife, 30)))
				}
				priority = priorityFloor + l.recency[1]
			}
			s.oneHops = append(s.oneHops, l)
		}
		if l.all <= maxDegree {
			s.addSecondHop(&l, link.Role, priority)
		}
	}
	s.weighTwoHops()
	s.buildStepMatrix()
	if times != nil {
		s.weighRecentPredictors()
	}
	if s.now != NoTime {
		s.countTransitions()
	}
	if s.model.Vocabulary.Nodes > 0 {
		s.learnTaste()
	}
}

// priorityFloor is the weight of an old link, relative to the latest, in choosing where the third hop starts.
const priorityFloor = 0.05

// addSecondHop follows the links of one of the origin's neighbours.
func (s *Search) addSecondHop(from *oneHop, first Role, priority float32) {
	links, inverse, back := &s.graph.Node(from.node).Links, 1/from.degree, first.inverse()
	for i, node := range links.nodes {
		second, strength := links.role(i), links.strength(i)
		if second != back {
			strength *= s.gain(second)
			if !s.otherRoles || strength == 0 {
				continue
			}
		}
		if node == s.origin.number {
			continue
		}
		if s.slots[node] == 0 {
			s.twoHops = append(s.twoHops, twoHop{node: node})
			s.slots[node] = uint32(len(s.twoHops))
			if s.otherRoles {
				s.others = append(s.others, otherPaths{})
			}
		}
		r, path := &s.twoHops[s.slots[node]-1], from.strength*strength
		if first == s.role {
			s.steps = append(s.steps, step{uint32(len(s.oneHops) - 1), r.step, strength, second})
			r.step = uint32(len(s.steps))
			if second == back {
				r.asked.add(path, inverse)
				r.priority += path * inverse * priority
			}
		}
		if s.otherRoles {
			o := &s.others[s.slots[node]-1]
			o.any.add(path, 1/from.all)
			o.byClass[s.class(first)*classes+s.class(second)] += path
			if second == back {
				o.sameRole.add(path, inverse)
			}
		}
	}
}

func (s *Search) weighTwoHops() {
	for i := range s.twoHops {
		r := &s.twoHops[i]
		if asked, all := s.degrees(r.node, s.role); all <= maxDegree {
			r.inverse = 1 / asked
			if s.otherRoles {
				s.others[i].inverse = 1 / all
			}
		}
	}
}

func (s *Search) weighRecentPredictors() {
	const negligible = 0.01
	for _, l := range s.oneHops {
		column := s.model.columnOf(l.node, s.role.inverse())
		for k, recency := range l.recency {
			if column != csr.None && recency > negligible {
				s.recentPredictors[k] = append(s.recentPredictors[k], predictor{column, l.strength * recency})
			}
		}
	}
}
