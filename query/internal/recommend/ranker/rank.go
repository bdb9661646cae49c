package ranker

import (
	"iter"
	"math"
	"slices"
	"strings"
)

// Score returns the score of the pair of the origin and another node, to which it has no link of the asked role.
func (s *Survey) Score(node uint32) float32 { return s.score(s.portrait(node)) }

func (s *Survey) score(to *portrait) float32 {
	if apart(s.origin, to) {
		return s.fittedScore(to) - apartPenalty
	}
	return s.fittedScore(to)
}

func (s *Survey) fittedScore(to *portrait) float32 {
	var t terms
	firstKind := s.describe(to, &t)
	scorer := &s.model.Scorer
	if scorer.Network == nil {
		return prior(&t)
	}
	s.inputs = scorer.encode(s.inputs[:0], &t)
	context := scorer.context(s.role, firstKind)
	score := scorer.Network.Apply(s.inputs, context, &s.scratch)
	if scorer.Dislikes == nil || t[dislikesTerms] == 0 {
		return score
	}
	s.inputs[0] = dislikePrior(&t)
	return score - dislikePenalty(scorer.Dislikes.Apply(s.inputs, context, &s.scratch), t[dislikesTerms])
}

// ScorePair returns the score that a link of this role from one node to another would have if it were absent.
func (s *Survey) ScorePair(from, to uint32, role Role) float32 {
	if !s.graph.Node(from).has(to, role) {
		s.From(from, role)
		return s.Score(to)
	}
	apart := func(node, other uint32, role Role) (*portrait, *Links) {
		links := s.graph.Node(node).keeping(func(link Link) bool { return link.Node != other || link.Role != role })
		return s.model.portray(node, s.portrait(node).kind, &links), &links
	}
	origin, links := apart(from, to, role)
	s.from(origin, links, role)
	end, _ := apart(to, from, role.inverse())
	return s.score(end)
}

// A Wish says which nodes a ranking may hold.
type Wish struct {
	Keep  func(node uint32) bool // nil keeps all
	Known bool                   // also those that the origin has a link of the asked role to
	// More returns further nodes, with their scores, once the graph suggests none, and false when it has no more either. It may be nil.
	More func() (nodes []Scored, more bool)
	// Beside returns nodes that the graph cannot suggest, with their scores, given the best that it does. It may be nil.
	Beside func(best []Scored) []Scored
}

// Ranking yields nodes for the origin, best first, and ties by id. Call it once for an origin.
//
// Each is the best of a pool that the shortlist keeps filled, so none depends on how many follow. The rare
// node that joins the pool too late for its score is given one just below that of the node before it.
func (s *Survey) Ranking(wish Wish) iter.Seq[Scored] { return s.ranking(wish, s.next, s.score) }

// Further is Ranking with nothing but the nodes of wish.More.
func (s *Survey) Further(wish Wish) iter.Seq[Scored] {
	return s.ranking(wish, func() (uint32, bool) { return 0, false }, nil)
}

func (s *Survey) ranking(wish Wish, next func() (uint32, bool), score func(*portrait) float32) iter.Seq[Scored] {
	refill := func() {
		s.fillPool(next, score)
		for len(s.pool) == 0 && wish.More != nil && !s.graph.Stopped() {
			nodes, more := wish.More()
			if s.offer(nodes); !more {
				wish.More = nil
			}
		}
	}
	return func(yield func(Scored) bool) {
		s.keep = wish.Keep
		if refill(); wish.Beside != nil {
			s.offer(wish.Beside(s.leading()))
		}
		if wish.Known {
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
func (s *Survey) fillPool(next func() (uint32, bool), score func(*portrait) float32) {
	for s.batch = s.batch[:0]; len(s.pool)+len(s.batch) < poolSize; {
		node, found := next()
		if !found {
			break
		}
		s.batch = append(s.batch, node)
	}
	for _, node := range s.batch {
		s.ends = append(s.ends, s.portrait(node))
	}
	for i, end := range s.ends {
		if i+lookAhead < len(s.ends) {
			s.ends[i+lookAhead].warm()
		}
		s.pool.push(s.batch[i], score(end))
	}
	clear(s.ends)
	s.ends = s.ends[:0]
}

func (s *Survey) offer(nodes []Scored) {
	for _, node := range nodes {
		if s.admit(node.Node) {
			s.pool.push(node.Node, node.Score)
		}
	}
}

// leading returns the best of the pool, in order.
func (s *Survey) leading() (best []Scored) {
	const enough = 32
	for pool := slices.Clone(s.pool); len(pool) > 0 && len(best) < enough; {
		best = append(best, pool.pop())
	}
	return best
}

// Popular is Ranking by popularity alone, lately if edges have times. A score is the log of a count of links.
func (s *Survey) Popular(wish Wish) iter.Seq[Scored] {
	polled := len(s.usage.Popular) == 0
	if polled {
		s.addPolled(s.queue(popularSource))
	}
	next := func() (uint32, bool) {
		for q := s.queue(popularSource); len(*q) > 0 && !s.graph.Stopped(); {
			if node := q.pop().Node; (polled || s.stillLinked(node)) && s.admit(node) {
				return node, true
			}
		}
		return 0, false
	}
	return s.ranking(Wish{Keep: wish.Keep}, next, func(end *portrait) float32 {
		f := end.facet(s.role.inverse())
		return quickLog(s.model.Census.popularity(f, s.now))
	})
}

// addPolled stands in for the charts of a role that the model has not counted. It adds the nodes
// that an even sample of the others link to, by how many of those do.
func (s *Survey) addPolled(q *queue) {
	const polled = 256
	votes, order := map[uint32]float32{}, int(s.graph.Order())
	for node := 0; node < order && !s.graph.Stopped(); node += 1 + order/polled {
		if !s.graph.Has(uint32(node)) {
			continue
		}
		profile := &s.portrait(uint32(node)).profile
		for i, other := range profile.nodes {
			if profile.role(i) == s.role {
				votes[other]++
			}
		}
	}
	for node, count := range votes {
		q.push(node, count)
	}
}
