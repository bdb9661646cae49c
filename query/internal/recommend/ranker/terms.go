package ranker

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// The terms that describe one end of a pair. An end's peers are the nodes that it shares neighbours
// with, and that link to the other end: for a user, the like users who have the item, and for an item, the
// like items that the user has.
const (
	degreeTerm = iota
	wholeDegreeTerm
	tasteTerm
	roughLengthTerm
	lengthTerm
	peersTerm
	cosinesTerm
	squaresTerm
	nearestTerm
	sharesTerm
	sharpSharesTerm
	predictedTerm
	growthTerm // the share of its degree that came after the model
	endTerms
)

// The terms of a pair, after those of its two ends. Their order is part of a stored model.
const (
	sharedTerm = 2*endTerms + iota
	sharedShareTerm
	pathsTerm
	walksTerm
	kindsTerm
	productTerm
	roughProductTerm
	basketTerm
	cosineTerms

	// If the graph has times:
	recentTerms          = cosineTerms + bands
	recentSquareTerms    = recentTerms + len(halfLives)
	recentCosineTerms    = recentSquareTerms + len(halfLives)
	recentPredictedTerms = recentCosineTerms + 3
	lateTerms            = recentPredictedTerms + len(halfLives)
	contemporaryTerms    = lateTerms + 2
	idleTerms            = contemporaryTerms + 2
	ageTerm              = idleTerms + 2

	// If it has other roles:
	classTerms      = ageTerm + 1
	anySharedTerm   = classTerms + classes*classes
	anyWalksTerm    = anySharedTerm + 1
	likeTerms       = anyWalksTerm + 1 // three for each end
	reverseTerm     = likeTerms + 6
	linkedTerm      = reverseTerm + 1
	bestRuleTerm    = linkedTerm + 1
	worstRuleTerm   = bestRuleTerm + 1
	freshLinkTerm   = worstRuleTerm + 1
	otherDegreeTerm = freshLinkTerm + 1 // one for each end

	// If it has dislikes:
	dislikesTerms        = otherDegreeTerm + 2 // one for each end
	dislikeShareTerms    = dislikesTerms + 2   // likewise
	peerDislikesTerm     = dislikeShareTerms + 2
	peerDislikeShareTerm = peerDislikesTerm + 1

	termCount = peerDislikeShareTerm + 1
)

type terms [termCount]float32

// addPeer counts a peer that has this tie to an end, and a link of this strength to the other.
func addPeer(end *[endTerms]float32, t tie, strength, inverseRoots float32) {
	cosine := t.count * inverseRoots
	end[peersTerm] += strength
	end[cosinesTerm] += strength * cosine
	end[squaresTerm] += strength * cosine * cosine * cosine
	if cosine > end[nearestTerm] {
		end[nearestTerm] = cosine
	}
	share := t.share * inverseRoots
	end[sharesTerm] += strength * share
	end[sharpSharesTerm] += strength * share * cosine
}

// describe sets the terms of the pair of the origin and another node, and returns the kind of the end that comes first.
func (s *Survey) describe(to *portrait, t *terms) (firstKind int) {
	*t = terms{}
	near, far := (*[endTerms]float32)(t[:]), (*[endTerms]float32)(t[endTerms:])
	mine, theirs := s.origin.facet(s.role), to.facet(s.role.inverse())
	s.describeEnd(near, s.origin, mine)
	s.describeEnd(far, to, theirs)
	s.describePredictions(mine, theirs, t)
	s.describeShared(to, t)
	s.describePaths(to, t)
	s.describeSketches(to, t)
	for _, pair := range s.usage.Pairs {
		if pair.From == s.origin.kind && pair.To == to.kind {
			t[kindsTerm] = float32(pair.Links) / float32(s.usage.Links)
		}
	}
	if s.mixed {
		s.describeLinks(to, t)
	}
	if s.withDislikes {
		s.describeDislikes(to, t)
	}
	timed := s.model.Census.Windows[0] > 0
	if timed {
		s.describeTimes(to, t)
	}
	if s.mixed || timed || s.role.direction() != Undirected || comesFirst(s.origin, to) {
		return s.origin.kind
	}
	*near, *far = *far, *near // so that the score is the same from either end
	return to.kind
}

func comesFirst(a, b *portrait) bool {
	switch {
	case a.kind != b.kind:
		return a.kind < b.kind
	case a.degree != b.degree:
		return a.degree < b.degree
	}
	return a.number < b.number
}

func (s *Survey) describeEnd(end *[endTerms]float32, p *portrait, f *facet) {
	end[degreeTerm], end[tasteTerm] = f.degree, p.taste
	if s.mixed {
		end[wholeDegreeTerm] = p.degree
	}
	if then, _ := s.model.Census.degrees(p.number, f.role); f.degree > then && p.number != csr.None {
		end[growthTerm] = 1 - then/f.degree
	}
	end[roughLengthTerm] = f.source.lengths[1]
	end[lengthTerm] = f.source.lengths[bands-1]
	if f.role.direction() != Outgoing {
		end[roughLengthTerm] += p.target.lengths[1]
		end[lengthTerm] += p.target.lengths[bands-1]
	}
}

// describePredictions sets what the regression makes of each end's links.
func (s *Survey) describePredictions(mine, theirs *facet, t *terms) {
	r := &s.model.Regression
	t[predictedTerm] = max(r.predict(mine.predictors, theirs.column), 0)
	t[endTerms+predictedTerm] = max(r.predict(theirs.predictors, mine.column), 0)
	for k, recent := range s.recentPredictors {
		t[recentPredictedTerms+k] = max(r.predict(recent, theirs.column), 0)
	}
}

// describeShared counts the paths of two steps, going by the profile of the end with fewer links.
func (s *Survey) describeShared(to *portrait, t *terms) {
	var shared tie
	if slot := s.slots[to.number]; slot != 0 {
		if shared = s.relays[slot-1].own; s.mixed {
			copy(t[classTerms:], s.others[slot-1].byClass[:])
			t[anySharedTerm] = s.others[slot-1].any.share
		}
	}
	mine, theirs := s.origin.facet(s.role).count, to.facet(s.role).count
	if mine > mostLinks && (theirs < mine || theirs == mine && to.number < s.origin.number) {
		shared = tie{}
		for i, middle := range to.profile.nodes {
			for j, end := s.links.span(middle); j < end && to.profile.role(i) == s.role; j++ {
				if degree, all := s.degrees(middle, s.role.inverse()); s.links.role(j) == s.role && all <= mostDegree {
					shared.add(to.profile.strength(i)*s.links.strength(j), 1/degree)
				}
			}
		}
	}
	t[sharedTerm], t[sharedShareTerm] = shared.count, shared.share
}

// describePaths counts the paths of three steps.
func (s *Survey) describePaths(to *portrait, t *terms) {
	near, far := (*[endTerms]float32)(t[:]), (*[endTerms]float32)(t[endTerms:])
	back, links := s.role.inverse(), &to.profile
	inverse := 1 / max(s.origin.facet(s.role).degree, 1)
	for i, node := range links.nodes {
		slot := s.slots[node]
		if slot == 0 || s.relays[slot-1].inverse == 0 {
			continue
		}
		r, role, strength := &s.relays[slot-1], links.role(i), links.strength(i)
		if role == back && r.own.count > 0 {
			addPeer(near, r.own, strength, root(r.inverse*inverse))
			t[pathsTerm] += strength * r.own.count
			t[walksTerm] += strength * r.own.share * r.inverse
		}
		if role != back {
			if strength *= s.gain(role); !s.mixed || strength == 0 {
				continue
			}
		}
		var o *otherPaths
		if s.mixed {
			o = &s.others[slot-1]
			if t[anyWalksTerm] += strength * o.any.share * o.inverse; role == back {
				addLikePeer(t[likeTerms:], o.like, strength, o.inverse/max(s.origin.degree, 1))
			}
		}
		if role == back && s.crossings.tabulated {
			s.crossings.add(slot-1, strength, r, o)
			continue
		}
		for at := r.step; at != 0; {
			step := &s.steps[at-1]
			if at = step.before; step.role != role {
				continue
			}
			l, path := &s.lanes[step.lane], strength*step.strength
			if l.own.count == 0 && l.like.count == 0 {
				s.touched = append(s.touched, step.lane)
			}
			if role == back {
				l.own.add(path, r.inverse)
			}
			if o != nil {
				l.like.add(path, o.inverse)
			}
		}
	}
	s.sumCrossings()
	inverse = 1 / max(to.facet(back).degree, 1)
	for _, at := range s.touched {
		l := &s.lanes[at]
		if inverseRoots := root(inverse / l.degree); l.own.count > 0 {
			addPeer(far, l.own, l.strength, inverseRoots)
			for k := 0; k < len(halfLives) && l.recency[0] > 0; k++ {
				cosine := l.own.count * inverseRoots
				t[recentTerms+k] += l.recency[k] * l.own.share / l.degree
				t[recentSquareTerms+k] += l.recency[k] * cosine * cosine
			}
		}
		if s.mixed {
			addLikePeer(t[likeTerms+3:], l.like, l.strength, 1/(l.all*max(to.degree, 1)))
		}
		l.own, l.like = tie{}, tie{}
	}
	s.touched = s.touched[:0]
}

// addLikePeer is addPeer for a tie by links of every role.
func addLikePeer(three []float32, t tie, strength, inverseDegrees float32) {
	cosine := t.count * root(inverseDegrees)
	three[0] += strength * t.share * root(inverseDegrees)
	three[1] += strength * cosine * cosine * cosine
	three[2] = max(three[2], cosine)
}

func (s *Survey) describeSketches(to *portrait, t *terms) {
	spectrum, theirs := &s.model.Spectrum, &to.facet(s.role.inverse()).source
	var all, recent overlap
	all.add(spectrum, &s.origin.facet(s.role).source, &to.target)
	all.add(spectrum, theirs, &s.origin.target)
	recent.add(spectrum, &s.recent[0], &to.target)
	recent.add(spectrum, theirs, &s.recent[1])
	for band := range bands {
		t[cosineTerms+band] = all.cosine(band)
	}
	t[productTerm], t[roughProductTerm] = max(all.products[bands-1], 0), max(all.products[1], 0)
	for k := range 3 {
		t[recentCosineTerms+k] = recent.cosine(2 * k)
	}
}

// describeLinks looks at the pair's links of other roles.
func (s *Survey) describeLinks(to *portrait, t *terms) {
	t[otherDegreeTerm], t[otherDegreeTerm+1] = s.origin.facet(s.role.inverse()).degree, to.facet(s.role).degree
	for i, end := s.links.span(to.number); i < end; i++ {
		link := s.links.at(i)
		if link.Role == s.role || s.gain(link.Role) == 0 {
			continue
		}
		share := s.usage.share(link.Role)
		if link.Role == s.role.inverse() {
			t[reverseTerm] = link.Strength
		}
		if t[linkedTerm] == 0 || share < t[worstRuleTerm] {
			t[worstRuleTerm] = share
		}
		t[linkedTerm] += link.Strength
		if t[bestRuleTerm] = max(t[bestRuleTerm], share); link.Time != NoTime && s.origin.last != NoTime {
			t[freshLinkTerm] = max(t[freshLinkTerm], 1/(0.01+s.inWindows(s.origin.last-link.Time)))
		}
	}
}

func (s *Survey) describeTimes(to *portrait, t *terms) {
	last, theirs := s.origin.last, to.facet(s.role.inverse())
	if last == NoTime || s.origin.number == csr.None {
		t[basketTerm], last = 1, s.now
	}
	for k, window := range s.model.Census.Windows {
		t[lateTerms+k] = theirs.between(s.now-window, math.MaxInt64)
		t[contemporaryTerms+k] = theirs.between(last-window, last+window)
	}
	if t[idleTerms] = s.inWindows(s.now - last); to.last != NoTime {
		t[idleTerms+1] = s.inWindows(s.now - to.last)
		t[ageTerm] = s.inWindows(last - to.first)
	}
}

// inWindows measures a time in the graph's short windows, and counts a negative one as 0.
func (s *Survey) inWindows(time int64) float32 {
	const longest = 200
	return float32(math.Min(float64(max(time, 0))/float64(max(s.model.Census.Windows[0], 1)), longest))
}

// prior is the score of a model that has learnt nothing, and what a fit adds to.
func prior(t *terms) float32 {
	const floor = 1e-4 // of a sum over paths, so that a pair with none has a finite score
	cosines := t[cosinesTerm] + t[endTerms+cosinesTerm]
	walks := t[walksTerm] + t[anyWalksTerm]/4 + t[recentTerms+1]
	score := quickLog(1+walks/floor)/2 + quickLog(1+cosines)/2 + t[cosineTerms+bands-2]
	score += quickLog(1+20*(t[sharedShareTerm]+t[anySharedTerm]/4)) + quickLog(1+t[linkedTerm])
	if walks+t[sharedTerm]+t[anySharedTerm] > 0 {
		score++ // the faintest path says more than none
	}
	return score + quickLog((1+t[degreeTerm])*(1+t[endTerms+degreeTerm]))/8 + quickLog(0.001+t[kindsTerm])
}
