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

func (m *Model) isHide(role Role) bool {
	return int(role.Type()) < len(m.Types) && m.Types[role.Type()].Meaning == Hide
}

// rulesOut reports whether a link of one role keeps its other end out of the list for the asked role. A dislike always
// does so in its source's list. In its target's list, it does so only for a query about incoming edges.
func (m *Model) rulesOut(role, asked Role) bool {
	return m.isDislike(role) && (role.direction() != Incoming || asked.direction() == Incoming)
}

// opposes reports whether a role is a dislike that is evidence for the asked role, and does not point the other way.
func (m *Model) opposes(role, asked Role) bool {
	reversed := role.direction() != Undirected && role.direction() == asked.inverse().direction()
	return m.isDislike(role) && !reversed && m.factor(role) > 0
}

// canExclude reports whether the graph has a Dislike or a Hide.
func (m *Model) canExclude() bool {
	return slices.ContainsFunc(m.Types, func(t Type) bool { return t.Meaning != Interest })
}

// exclude adds the nodes that this one hides or dislikes to s.excluded, which the caller must then sort.
func (s *Search) exclude(node *Node, asked Role) {
	s.excluded = append(s.excluded, node.Hidden...)
	if !s.model.canExclude() {
		return
	}
	for i, other := range node.nodes {
		if s.model.rulesOut(node.role(i), asked) {
			s.excluded = append(s.excluded, other)
		}
	}
}

func (s *Search) isExcluded(number uint32) bool {
	_, found := slices.BinarySearch(s.excluded, number)
	for _, hub := range s.excluding {
		node := s.graph.Toward(number, hub)
		_, hidden := slices.BinarySearch(node.Hidden, hub)
		for i, end := node.span(hub); i < end; i++ {
			hidden = hidden || s.model.rulesOut(node.role(i).inverse(), Outgoing)
		}
		found = found || hidden
	}
	return found
}

// Excludes reports whether a hide, or a dislike of another type, rules out a link of this role from one node to another.
func (s *Search) Excludes(from, to uint32, role Role) bool {
	node := s.graph.Toward(from, to)
	_, hidden := slices.BinarySearch(node.Hidden, to)
	return hidden || s.model.dislikes(&node.Links, to, role)
}

// dislikes reports whether links has a dislike that rules a node out. A dislike of the asked type does not count.
func (m *Model) dislikes(links *Links, node uint32, asked Role) bool {
	for i, end := links.span(node); i < end; i++ {
		if role := links.role(i); role.Type() != asked.Type() && m.rulesOut(role, asked) {
			return true
		}
	}
	return false
}

// dislikeDegree returns the total strength of a node's dislikes that oppose a role.
func (s *Search) dislikeDegree(p *profile, asked Role) (degree float32) {
	for i := range p.byRole {
		if s.model.opposes(p.byRole[i].role, asked) {
			degree += p.byRole[i].degree
		}
	}
	return degree
}

// setDislikeFeatures sets how much the origin dislikes, how much the candidate is disliked, and how much the nodes
// that resemble the origin dislike it.
func (s *Search) setDislikeFeatures(to *profile, t *features) {
	const smoothing = 3 // links added to the denominator, so that a share of few links is small
	back := s.role.inverse()
	mine, theirs := s.dislikeDegree(s.origin, s.role), s.dislikeDegree(to, back)
	t[dislikesFeatures], t[dislikesFeatures+1] = mine, theirs
	t[dislikeShareFeatures] = mine / (mine + t[degreeFeature] + smoothing)
	t[dislikeShareFeatures+1] = theirs / (theirs + t[endFeatures+degreeFeature] + smoothing)

	var liking, disliking float32
	for i, node := range to.sampled.nodes {
		slot := s.slots[node]
		if slot == 0 {
			continue
		}
		o := &s.others[slot-1]
		cosine := o.sameRole.count * sqrt(o.inverse/max(s.origin.degree, 1))
		vote := to.sampled.strength(i) * cosine * cosine * cosine
		if role := to.sampled.role(i); role == back {
			liking += vote
		} else if s.model.opposes(role, back) {
			disliking += vote
		}
	}
	t[peerDislikesFeature], t[peerDislikeShareFeature] = disliking, disliking/(liking+disliking+1e-12)
}

// dislikePrior is the first input of the dislike network, which its training starts from.
func dislikePrior(t *features) float32 { return t[dislikeShareFeatures] + t[dislikeShareFeatures+1] }

// dislikeGroup returns an example's rows for the dislike network. Held-out dislikes are positive, and held-out
// interests are negative.
func (s *Scorer) dislikeGroup(t *example) (group perceptron.Group) {
	add := func(pairs []int, label perceptron.Label) {
		for _, i := range pairs {
			first := len(group.Inputs)
			group.Inputs = s.encode(group.Inputs, &t.pairs[i])
			group.Inputs[first] = dislikePrior(&t.pairs[i])
			group.Rows = append(group.Rows, perceptron.Row{Label: label, Context: t.rows[i].Context})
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
	return sqrt(min(dislikes, maxDislikes)) / float32(1+math.Exp(float64(-logOdds)))
}
