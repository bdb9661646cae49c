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
	if disconnected(s.origin, to) {
		return score - disconnectedPenalty
	}
	return score
}

// ScorePair returns the score that a link of this role from one node to another would have if it were absent.
func (s *Search) ScorePair(from, to uint32, role Role) float32 {
	if !s.graph.Node(from).has(to, role) {
		s.From(from, role)
		return s.Score(to)
	}
	withoutLink := func(node, other uint32, role Role) (*profile, *Links) {
		links := s.graph.Node(node).keeping(func(link Link) bool { return link.Node != other || link.Role != role })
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
	// Extra is given the best candidates, and returns scored nodes that no path leads to. It may be nil.
	Extra func(best []Scored) []Scored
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
	refill := func() {
		s.fillPool(next, score)
		for len(s.pool) == 0 && options.Fallback != nil && !s.graph.Stopped() {
			nodes, more := options.Fallback()
			s.offer(nodes)
			if !more {
				options.Fallback = nil
			}
		}
	}
	return func(yield func(Scored) bool) {
		s.keep = options.Keep
		refill()
		if options.Extra != nil {
			s.offer(options.Extra(s.bestOfPool()))
		}
		if options.Known {
			s.offerKnown()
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

func (s *Search) offer(nodes []Scored) {
	for _, node := range nodes {
		if s.admit(node.Node) {
			s.pool.push(node.Node, node.Score)
		}
	}
}

// bestOfPool returns the first few nodes of the pool, best first.
func (s *Search) bestOfPool() (best []Scored) {
	const enough = 32
	for pool := slices.Clone(s.pool); len(pool) > 0 && len(best) < enough; {
		best = append(best, pool.pop())
	}
	return best
}

// Popular is Ranking by popularity alone. Recent links count more. A score is the log of the weighted count of links.
func (s *Search) Popular(options Options) iter.Seq[Scored] {
	sampled := len(s.roleStats.Popular) == 0
	if sampled {
		s.addSampledPopular(s.queue(popularSource))
	}
	next := func() (uint32, bool) {
		for q := s.queue(popularSource); len(*q) > 0 && !s.graph.Stopped(); {
			if node := q.pop().Node; (sampled || s.stillLinked(node)) && s.admit(node) {
				return node, true
			}
		}
		return 0, false
	}
	return s.ranking(Options{Keep: options.Keep}, next, func(end *profile) float32 {
		f := end.inRole(s.role.inverse())
		return fastLog(s.model.Stats.popularity(f, s.now))
	})
}

// addSampledPopular estimates the popular nodes for a role that the model has not counted. It counts the links of an
// evenly spaced sample of nodes.
func (s *Search) addSampledPopular(q *queue) {
	const sampleSize = 256
	votes, order := map[uint32]float32{}, int(s.graph.Order())
	for node := 0; node < order && !s.graph.Stopped(); node += 1 + order/sampleSize {
		if !s.graph.Has(uint32(node)) {
			continue
		}
		sampled := &s.profileOf(uint32(node)).sampled
		for i, other := range sampled.nodes {
			if sampled.role(i) == s.role {
				votes[other]++
			}
		}
	}
	for node, count := range votes {
		q.push(node, count)
	}
}
