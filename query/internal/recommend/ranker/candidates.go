package ranker

import "slices"

// The sources of candidates. Each ranks nodes in its own cheap way.
const (
	askedPathsSource = iota
	anyPathsSource
	sharedSource
	linkedSource // by links of other roles
	transitionSource
	termsSource    // among the nodes with links
	newSource      // by terms, among the others
	borrowedSource // from the nodes whose terms are like the origin's
	popularSource
	predictedSource // by the regression
	sources
)

// Quotas say how many places in the pool each source fills.
type Quotas [sources]int

const (
	// poolSize is how many candidates each result is chosen from.
	poolSize = 200
	// The third hop starts from at most maxFrontier nodes, and follows about maxSteps links.
	maxFrontier = 150
	maxSteps    = 8000
)

// candidates is the state of candidate generation. The order of candidates does not depend on how many are taken.
type candidates struct {
	keep   func(node uint32) bool // nil keeps all
	queues [sources]queue
	filled [sources]bool
	taken  [sources]int
	seen   map[uint32]struct{}
	pool   queue

	marks         []float32 // by node; zeros between uses
	reached       []uint32
	frontierQueue queue
	frontier      []frontierNode
	batch         []uint32 // the candidates that are to be scored next
	ends          []*profile
}

func (l *candidates) reset() {
	const roomy = 4096 // clearing a map costs time in proportion to its peak size
	if len(l.seen) > roomy || l.seen == nil {
		l.seen = map[uint32]struct{}{}
	}
	clear(l.seen)
	l.filled, l.taken, l.pool = [sources]bool{}, [sources]int{}, l.pool[:0]
}

// queue returns the remaining candidates of a source.
func (s *Search) queue(source int) *queue {
	q := &s.queues[source]
	if s.filled[source] {
		return q
	}
	*q, s.filled[source] = (*q)[:0], true
	switch source {
	case askedPathsSource:
		s.addThirdHop(q, false)
	case anyPathsSource:
		if s.otherRoles {
			s.addThirdHop(q, true)
		}
	case sharedSource:
		for i, r := range s.twoHops {
			if s.otherRoles {
				r.asked = s.others[i].any
			}
			q.add(r.node, r.asked.share)
		}
	case linkedSource:
		for i := 0; i < s.origin.sampled.Len() && s.otherRoles; i++ {
			if link := s.origin.sampled.at(i); link.Role != s.role && s.gain(link.Role) > 0 {
				q.add(link.Node, link.Strength*s.model.Stats.recencyWeight(link.Time, s.origin.last))
			}
		}
	case transitionSource:
		for i := range s.tallies {
			if score := transitionScore(&s.tallies[i].order); score > 0 {
				q.add(s.tallies[i].node, score)
			}
		}
	case termsSource, newSource:
		s.addMatches(q, source == newSource)
	case borrowedSource:
		for i := range s.tallies {
			if t := &s.tallies[i]; t.borrowed > 0 {
				q.add(t.node, t.borrowed)
			}
		}
	case predictedSource:
		s.addPredicted(q)
	case popularSource:
		s.addPopular(q)
	}
	q.heapify()
	return q
}

// onlyFrom empties the other sources.
func (s *Search) onlyFrom(only int) {
	for source := range sources {
		if source != only {
			s.queues[source], s.filled[source] = s.queues[source][:0], true
		}
	}
}

// suits reports whether the origin's kind links to this one. If it links to none, every kind suits.
func (s *Search) suits(kind int) bool {
	return !slices.ContainsFunc(s.roleStats.KindPairs, func(p KindPair) bool { return p.From == s.origin.kind }) ||
		slices.ContainsFunc(s.roleStats.KindPairs, func(p KindPair) bool { return p.From == s.origin.kind && p.To == kind })
}

// addPopular adds the popular nodes of the kinds that suit the origin.
func (s *Search) addPopular(q *queue) {
	for _, list := range s.roleStats.Popular {
		if s.suits(list.Kind) {
			for i, node := range list.Nodes {
				q.add(node, list.Counts[i])
			}
		}
	}
}

// addThirdHop adds the nodes that a random walk reaches in its third hop, by links of the asked role or of any role.
func (s *Search) addThirdHop(q *queue, anyRole bool) {
	const sameRoleWeight = 0.1 // for a node that resembles the origin in other roles
	s.frontierQueue = s.frontierQueue[:0]
	for i, r := range s.twoHops {
		weight := r.priority * r.inverse
		if anyRole {
			weight = s.others[i].any.share * s.others[i].inverse
		} else if s.otherRoles {
			weight += sameRoleWeight * s.others[i].sameRole.share * s.others[i].inverse
		}
		if weight > 0 {
			s.frontierQueue.add(r.node, weight)
		}
	}
	s.frontierQueue.heapify()
	s.chooseFrontier()
	for at, frontierNode := range s.frontier {
		if at+lookAhead < len(s.frontier) {
			s.frontier[at+lookAhead].links.prefetch()
		}
		links := frontierNode.links
		for i, node := range links.nodes {
			if role := links.role(i); role != s.role && (!anyRole || s.gain(role) == 0) {
				continue
			}
			if s.marks[node] == 0 {
				s.reached = append(s.reached, node)
			}
			s.marks[node] += frontierNode.Score * links.strength(i)
		}
	}
	s.takeMarks(q, nil)
	clear(s.frontier)
	s.frontier = s.frontier[:0]
}

// A frontierNode is a two-hop node that the third hop starts from.
type frontierNode struct {
	Scored
	links *Links
}

// lookAhead is how many iterations ahead a list is prefetched. Most of a call's time goes to cache misses. For the
// same reason nodes are looked up in separate loops, where the misses overlap.
const lookAhead = 3

// chooseFrontier takes the best two-hop nodes, until it has maxFrontier of them or maxSteps links.
func (s *Search) chooseFrontier() {
	const batch = 15
	for steps := 0; len(s.frontierQueue) > 0 && len(s.frontier) < maxFrontier && steps < maxSteps; {
		first := len(s.frontier)
		for len(s.frontierQueue) > 0 && len(s.frontier) < first+batch {
			s.frontier = append(s.frontier, frontierNode{Scored: s.frontierQueue.pop()})
		}
		for i := first; i < len(s.frontier); i++ {
			s.frontier[i].links = &s.graph.Node(s.frontier[i].Node).Links
		}
		for ; first < len(s.frontier) && steps < maxSteps; first++ {
			steps += s.frontier[first].links.Len()
		}
		clear(s.frontier[first:])
		s.frontier = s.frontier[:first]
	}
}

// admit reports whether a node may be a result and has not been seen yet. It marks the node as seen.
func (s *Search) admit(node uint32) bool {
	if _, seen := s.seen[node]; seen || node == s.origin.number || s.links.has(node, s.role) || s.isExcluded(node) {
		return false
	}
	s.seen[node] = struct{}{}
	return s.keep == nil || s.keep(node)
}

// isCurrent reports whether a node from a source still exists. A popular or a predicted one must also still be the far
// end of a link of the asked role.
func (s *Search) isCurrent(node uint32, source int) bool {
	switch source {
	case termsSource, newSource:
		return s.graph.Has(node)
	case popularSource, predictedSource:
		return !s.model.Stats.isRemoved(node) && s.graph.Has(node) && s.profileOf(node).inRole(s.role.inverse()).count > 0
	}
	return true
}

// next returns a candidate from the source that is furthest behind its quota. Sources without a quota come last.
func (s *Search) next() (node uint32, found bool) {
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
			if node := q.pop().Node; s.isCurrent(node, from) && s.admit(node) {
				s.taken[from]++
				return node, true
			}
		}
	}
	return 0, false
}
