package ranker

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/recommend/perceptron"
)

// A Meaning says what the edges of a type say about their nodes.
type Meaning uint8

// The meanings. A graph has no links of a Hide type: it lists their other ends in Node.Hidden.
const (
	Interest Meaning = iota
	Dislike
	Hide
)

// ExcludedScore is the score of a pair that a dislike or a hide rules out. Its odds are 0 in a float64.
const ExcludedScore = -1000

func (m *Model) isDislike(role Role) bool {
	return int(role.Type()) < len(m.Types) && m.Types[role.Type()].Meaning == Dislike
}

// rulesOut reports whether a node's link of one role keeps the other end out of its list for the asked role. A dislike
// does so for its source. For its target it does so only if the question is who will link to the target.
func (m *Model) rulesOut(role, asked Role) bool {
	return m.isDislike(role) && (role.direction() != Incoming || asked.direction() == Incoming)
}

// opposes reports whether a role is a dislike that does not run against the direction of the asked role.
func (m *Model) opposes(role, asked Role) bool {
	reversed := role.direction() != Undirected && role.direction() == asked.inverse().direction()
	return m.isDislike(role) && !reversed && m.factor(role) > 0
}

// exclude keeps out of the results what a node hides or dislikes. Sort s.excluded afterwards.
func (s *Survey) exclude(number uint32, asked Role) {
	node := s.graph.Node(number)
	s.excluded = append(s.excluded, node.Hidden...)
	if !slices.ContainsFunc(s.portrait(number).facets, func(f facet) bool { return s.model.rulesOut(f.role, asked) }) {
		return
	}
	for i, other := range node.nodes {
		if s.model.rulesOut(node.role(i), asked) {
			s.excluded = append(s.excluded, other)
		}
	}
}

func (s *Survey) isExcluded(node uint32) bool {
	_, found := slices.BinarySearch(s.excluded, node)
	return found
}

// Excludes reports whether a hide, or a dislike of another type, rules out a link of this role from one node to another.
func (s *Survey) Excludes(from, to uint32, role Role) bool {
	node := s.graph.Node(from)
	_, hidden := slices.BinarySearch(node.Hidden, to)
	return hidden || s.model.dislikes(&node.Links, to, role)
}

// dislikes reports whether these links have a dislike, not of the asked type, that rules a node out.
func (m *Model) dislikes(links *Links, node uint32, asked Role) bool {
	for i, end := links.span(node); i < end; i++ {
		if role := links.role(i); role.Type() != asked.Type() && m.rulesOut(role, asked) {
			return true
		}
	}
	return false
}

// dislikeDegree returns the strength of a node's dislikes that oppose a role.
func (s *Survey) dislikeDegree(p *portrait, asked Role) (degree float32) {
	for i := range p.facets {
		if s.model.opposes(p.facets[i].role, asked) {
			degree += p.facets[i].degree
		}
	}
	return degree
}

// describeDislikes sets how much each end dislikes or is disliked, and what the nodes like the origin think of the other end.
func (s *Survey) describeDislikes(to *portrait, t *terms) {
	const doubt = 3 // links added to the denominator, so that a share of few links is small
	back := s.role.inverse()
	mine, theirs := s.dislikeDegree(s.origin, s.role), s.dislikeDegree(to, back)
	t[dislikesTerms], t[dislikesTerms+1] = mine, theirs
	t[dislikeShareTerms] = mine / (mine + t[degreeTerm] + doubt)
	t[dislikeShareTerms+1] = theirs / (theirs + t[endTerms+degreeTerm] + doubt)

	var liking, disliking float32
	for i, node := range to.profile.nodes {
		slot := s.slots[node]
		if slot == 0 {
			continue
		}
		o := &s.others[slot-1]
		cosine := o.like.count * root(o.inverse/max(s.origin.degree, 1))
		vote := to.profile.strength(i) * cosine * cosine * cosine
		if role := to.profile.role(i); role == back {
			liking += vote
		} else if s.model.opposes(role, back) {
			disliking += vote
		}
	}
	t[peerDislikesTerm], t[peerDislikeShareTerm] = disliking, disliking/(liking+disliking+1e-12)
}

// dislikePrior is the first input of the network of dislikes, which its training starts from.
func dislikePrior(t *terms) float32 { return t[dislikeShareTerms] + t[dislikeShareTerms+1] }

// verdicts returns a trial's held-out dislikes as positives, and its held-out edges of the asked role as negatives.
func (s *Scorer) verdicts(t *trial) (group perceptron.Group) {
	add := func(pairs []int, part perceptron.Part) {
		for _, i := range pairs {
			first := len(group.Inputs)
			group.Inputs = s.encode(group.Inputs, &t.pairs[i])
			group.Inputs[first] = dislikePrior(&t.pairs[i])
			group.Rows = append(group.Rows, perceptron.Row{Part: part, Context: t.rows[i].Context})
		}
	}
	add(t.disliked, perceptron.Positive)
	add(t.liked, perceptron.Negative)
	return group
}

// dislikePenalty returns how much a candidate's score drops, given the log odds that the origin would dislike it.
// The drop is that probability times the square root of the number of the origin's dislikes, so it is greatest
// for the users who dislike most. This form was chosen on validation edges cut from training edges.
func dislikePenalty(logOdds, dislikes float32) float32 {
	const maxDislikes = 256
	return root(min(dislikes, maxDislikes)) / float32(1+math.Exp(float64(-logOdds)))
}
