package ranker

import (
	"iter"
	"math"
	"slices"
	"strings"
)

// Score returns the score of a node that the origin has no link of the asked role to.
func (s *Search) Score(node uint32) float32 { return s.score(s.profileOf(node)) }

func (s *Search) score(to *profile) float32 {
	var t features
	context := s.setFeatures(to, &t)
	score := s.model.Scorer.score(&t, context, &s.inputs, &s.scratch)
	if context.New {
		return score - s.newPenalty
	}
	if disconnected(s.origin, to) {
		return score - disconnectedPenalty
	}
	return score
}

// ScorePair returns the score that a link of this role from one node to another would have if it were absent.
func (s *Search) ScorePair(from, to uint32, role Role) float32 {
	if !s.graph.Toward(from, to).has(to, role) {
		s.From(from, role)
		return s.Score(to)
	}
	withoutLink := func(node, other uint32, role Role) (*profile, *Links) {
		if node == to && s.graph.Node(to).IsSample { // one link hardly changes it
			return s.profileOf(to), nil
		}
		links := s.graph.Whole(node).keeping(func(link Link) bool { return link.Node != other || link.Role != role })
		return s.model.newProfile(node, s.profileOf(node).kind, &links), &links
	}
	origin, links := withoutLink(from, to, role)
	s.from(origin, links, role)
	end, _ := withoutLink(to, from, role.inverse())
	return s.score(end)
}

// Options say which nodes a ranking may hold.
type Options struct {
	Keep  func(node uint32) bool // nil keeps all
	Known bool                   // include the nodes that the origin already has a link of the asked role to
	// Fallback returns more scored nodes after the graph's candidates run out, and false when it has no more. It may be nil.
	Fallback func() (nodes []Scored, more bool)
	// Include holds nodes that are candidates from the start.
	Include []uint32
	// Adjust returns the score that a candidate is ranked by. It may be nil.
	Adjust func(Scored) float32
}

// Ranking yields nodes for the origin, best first, and ties by id. Call it once per origin.
//
// Each result is the best of a pool of candidates, which is then refilled. So no result depends on how many are taken.
// A node that enters the pool late may outscore an earlier result. Its score is then lowered to keep the order.
func (s *Search) Ranking(options Options) iter.Seq[Scored] {
	return s.ranking(options, s.next, s.score)
}

// FallbackRanking is Ranking without the graph's candidates, for an origin that has no edges.
func (s *Search) FallbackRanking(options Options) iter.Seq[Scored] {
	return s.ranking(options, func() (uint32, bool) { return 0, false }, nil)
}

func (s *Search) ranking(options Options, next func() (uint32, bool), score func(*profile) float32) iter.Seq[Scored] {
	adjust := func(found Scored) float32 { return found.Score } // until the first pool is complete
	refill := func() {
		s.fillPool(next, func(to *profile) float32 { return adjust(Scored{to.number, score(to)}) })
		for len(s.pool) == 0 && options.Fallback != nil && !s.graph.Stopped() {
			nodes, more := options.Fallback()
			s.offer(nodes, adjust)
			if !more {
				options.Fallback = nil
			}
		}
	}
	return func(yield func(Scored) bool) {
		s.keep = options.Keep
		refill()
		s.include(options.Include)
		if options.Known {
			s.offerKnown()
		}
		if options.Adjust != nil {
			adjust = options.Adjust
			s.adjustPool(adjust)
		}
		var tied []uint32
		for ceiling := float32(math.MaxFloat32); len(s.pool) > 0 && !s.graph.Stopped(); refill() {
			best := s.pool.pop()
			for tied = append(tied[:0], best.Node); len(s.pool) > 0 && s.pool.best().Score == best.Score; {
				tied = append(tied, s.pool.pop().Node)
			}
			slices.SortStableFunc(tied, func(a, b uint32) int { return strings.Compare(s.graph.ID(a), s.graph.ID(b)) })
			ceiling = min(best.Score, math.Nextafter32(ceiling, -math.MaxFloat32))
			for _, node := range tied {
				if !yield(Scored{node, ceiling}) {
					return
				}
			}
		}
	}
}

// fillPool scores candidates until the pool is full or there are no more.
func (s *Search) fillPool(next func() (uint32, bool), score func(*profile) float32) {
	for s.batch = s.batch[:0]; len(s.pool)+len(s.batch) < poolSize; {
		node, found := next()
		if !found {
			break
		}
		s.batch = append(s.batch, node)
	}
	for _, node := range s.batch {
		s.ends = append(s.ends, s.profileOf(node))
	}
	for i, end := range s.ends {
		if i+lookAhead < len(s.ends) {
			s.ends[i+lookAhead].prefetch()
		}
		s.pool.push(s.batch[i], score(end))
	}
	clear(s.ends)
	s.ends = s.ends[:0]
}

func (s *Search) offer(nodes []Scored, adjust func(Scored) float32) {
	for _, node := range nodes {
		if s.admit(node.Node) {
			s.pool.push(node.Node, adjust(node))
		}
	}
}
