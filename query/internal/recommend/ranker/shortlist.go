package ranker

import "slices"

// The sources of candidates. Each ranks nodes cheaply in its own way: from popularSource on, by what the model remembers.
const (
	ownPathsSource = iota
	anyPathsSource
	sharedSource
	linkedSource // by links of other roles
	popularSource
	predictedSource // by the regression
	sources
)

// Quotas say how many places in the pool each source fills.
type Quotas [sources]int

const (
	// poolSize is how many candidates each result is chosen from.
	poolSize = 200
	// mostRelays and mostSteps bound the third step, which starts from the relays that matter most.
	mostRelays = 150
	mostSteps  = 8000
)

// A shortlist yields the candidates of a survey in an order that does not depend on how many are taken.
type shortlist struct {
	keep   func(node uint32) bool // nil keeps all
	queues [sources]queue
	filled [sources]bool
	taken  [sources]int
	seen   map[uint32]struct{}
	pool   queue

	marks   []float32 // by node; zeros between uses
	reached []uint32
	leaders queue
	chosen  []leader
	batch   []uint32 // the candidates that are to be scored next
	ends    []*portrait
}

func (l *shortlist) reset() {
	const roomy = 4096 // clearing a map takes as long as it has ever been
	if len(l.seen) > roomy || l.seen == nil {
		l.seen = map[uint32]struct{}{}
	}
	clear(l.seen)
	l.filled, l.taken, l.pool = [sources]bool{}, [sources]int{}, l.pool[:0]
}

// queue returns what is left of a source.
func (s *Survey) queue(source int) *queue {
	q := &s.queues[source]
	if s.filled[source] {
		return q
	}
	*q, s.filled[source] = (*q)[:0], true
	switch source {
	case ownPathsSource:
		s.followRelays(q, false)
	case anyPathsSource:
		if s.mixed {
			s.followRelays(q, true)
		}
	case sharedSource:
		for i, r := range s.relays {
			if s.mixed {
				r.own = s.others[i].any
			}
			q.add(r.node, r.own.share)
		}
	case linkedSource:
		for i := 0; i < s.origin.profile.Len() && s.mixed; i++ {
			if link := s.origin.profile.at(i); link.Role != s.role && s.gain(link.Role) > 0 {
				q.add(link.Node, link.Strength*s.model.Census.lately(link.Time, s.origin.last))
			}
		}
	case predictedSource:
		s.addPredicted(q)
	case popularSource:
		s.addPopular(q)
	}
	q.arrange()
	return q
}

// addPopular adds the popular nodes of the kinds that the origin's kind links to, or if there are none of all.
func (s *Survey) addPopular(q *queue) {
	usual := slices.ContainsFunc(s.usage.Pairs, func(p Pairing) bool { return p.From == s.origin.kind })
	for _, chart := range s.usage.Popular {
		if !usual || slices.ContainsFunc(s.usage.Pairs, func(p Pairing) bool { return p.From == s.origin.kind && p.To == chart.Kind }) {
			for i, node := range chart.Nodes {
				q.add(node, chart.Counts[i])
			}
		}
	}
}

// followRelays takes the third step of a random walk, by links of the asked role or of any.
func (s *Survey) followRelays(q *queue, anyRole bool) {
	const likeWeight = 0.1 // of a relay that is like the origin in other roles than the asked one
	s.leaders = s.leaders[:0]
	for i, r := range s.relays {
		weight := r.lead * r.inverse
		if anyRole {
			weight = s.others[i].any.share * s.others[i].inverse
		} else if s.mixed {
			weight += likeWeight * s.others[i].like.share * s.others[i].inverse
		}
		if weight > 0 {
			s.leaders.add(r.node, weight)
		}
	}
	s.leaders.arrange()
	s.chooseLeaders()
	for at, leader := range s.chosen {
		if at+lookAhead < len(s.chosen) {
			s.chosen[at+lookAhead].links.warm()
		}
		links := leader.links
		for i, node := range links.nodes {
			if role := links.role(i); role != s.role && (!anyRole || s.gain(role) == 0) {
				continue
			}
			if s.marks[node] == 0 {
				s.reached = append(s.reached, node)
			}
			s.marks[node] += leader.Score * links.strength(i)
		}
	}
	for _, node := range s.reached {
		q.add(node, s.marks[node])
		s.marks[node] = 0
	}
	clear(s.chosen)
	s.reached, s.chosen = s.reached[:0], s.chosen[:0]
}

// A leader is a relay that the third step starts from.
type leader struct {
	Scored
	links *Links
}

// Most of a call is spent waiting for memory. So nodes are looked up in loops of their own, in which the
// processor waits for several at once, and lists are asked for lookAhead turns before they are read.
const lookAhead = 3

// chooseLeaders takes the best leaders, until there are enough of them or of their links.
func (s *Survey) chooseLeaders() {
	const batch = 15
	for steps := 0; len(s.leaders) > 0 && len(s.chosen) < mostRelays && steps < mostSteps; {
		first := len(s.chosen)
		for len(s.leaders) > 0 && len(s.chosen) < first+batch {
			s.chosen = append(s.chosen, leader{Scored: s.leaders.pop()})
		}
		for i := first; i < len(s.chosen); i++ {
			s.chosen[i].links = &s.graph.Node(s.chosen[i].Node).Links
		}
		for ; first < len(s.chosen) && steps < mostSteps; first++ {
			steps += s.chosen[first].links.Len()
		}
		clear(s.chosen[first:])
		s.chosen = s.chosen[:first]
	}
}

// admit reports whether a node may be a result and is new to the shortlist, and notes it.
func (s *Survey) admit(node uint32) bool {
	if _, seen := s.seen[node]; seen || node == s.origin.number || s.links.has(node, s.role) || s.isExcluded(node) {
		return false
	}
	s.seen[node] = struct{}{}
	return s.keep == nil || s.keep(node)
}

// stillLinked reports whether a node that the model lists is still there, and has links that the asked role leads to.
func (s *Survey) stillLinked(node uint32) bool {
	return !s.model.Census.forgets(node) && s.graph.Has(node) && s.portrait(node).facet(s.role.inverse()).count > 0
}

// next returns a candidate from the source that is furthest behind its quota. Sources without a quota come last.
func (s *Survey) next() (node uint32, found bool) {
	for quotas := &s.model.Quotas; !s.graph.Stopped(); {
		from := -1
		for source, quota := range quotas {
			spent := s.filled[source] && len(s.queues[source]) == 0
			if !spent && (from < 0 || (2*s.taken[source]+1)*quotas[from] < (2*s.taken[from]+1)*quota) {
				from = source
			}
		}
		if from < 0 {
			break
		}
		for q := s.queue(from); len(*q) > 0 && !s.graph.Stopped(); {
			if node := q.pop().Node; (from < popularSource || s.stillLinked(node)) && s.admit(node) {
				s.taken[from]++
				return node, true
			}
		}
	}
	return 0, false
}
