package ranker

import (
	"math"
)

// The features of one end of a pair. An end's peers are the nodes that share neighbours with it and link to the other
// end. For a user, they are the similar users who have the item. For an item, they are the similar items that the user
// has.
const (
	degreeFeature = iota
	totalDegreeFeature
	neighborDegreeFeature
	lowRankNormFeature
	normFeature
	peersFeature
	cosinesFeature
	cubesFeature
	nearestFeature
	sharpSharesFeature
	predictedFeature
	growthFeature // the share of its degree that was added after training
	endFeatures
)

// The features of a pair, which follow those of its two ends. Their order is part of the disk format.
const (
	sharedFeature = 2*endFeatures + iota
	sharedShareFeature
	pathsFeature
	walksFeature
	kindsFeature
	productFeature
	lowRankProductFeature
	basketFeature
	cosineFeatures

	// If the graph has times:
	recentFeatures          = cosineFeatures + bands
	recentSquareFeatures    = recentFeatures + len(halfLives)
	recentPredictedFeatures = recentSquareFeatures + len(halfLives)
	recentLinkFeatures      = recentPredictedFeatures + len(halfLives)
	contemporaryFeatures    = recentLinkFeatures + 2
	idleFeatures            = contemporaryFeatures + 2
	ageFeature              = idleFeatures + 2

	sessionFeature    = ageFeature + 1
	firstOrderFeature = sessionFeature + 1
	supportFeature    = firstOrderFeature + orderFeatures
	momentsFeature    = supportFeature + 1
	ownRecencyFeature = momentsFeature + 1

	// If the asked type is Counted:
	repeatRateFeatures   = ownRecencyFeature + 1 // one for each end
	knownFeature         = repeatRateFeatures + 2
	ownCountFeature      = knownFeature + 1
	ownFrequencyFeature  = ownCountFeature + 1
	ownRepeatRateFeature = ownFrequencyFeature + 1
	ownAgeFeature        = ownRepeatRateFeature + 1
	ownLastFeature       = ownAgeFeature + 1
	contactFeature       = ownLastFeature + 1

	// If its nodes have terms:
	termsFeature        = contactFeature + 1
	termCosineFeature   = termsFeature + 1      // with the origin's own terms
	tasteFeature        = termCosineFeature + 1 // with the sum of its items' terms
	tasteSquaresFeature = tasteFeature + 1
	tasteNearestFeature = tasteSquaresFeature + 1
	recentTasteFeature  = tasteNearestFeature + 1
	latestTasteFeature  = recentTasteFeature + 1
	borrowedFeature     = latestTasteFeature + 1
	densityFeature      = borrowedFeature + 1
	tasteShareFeature   = densityFeature + 1
	alikeDegreeFeature  = tasteShareFeature + 1
	alikeCosineFeatures = alikeDegreeFeature + 1 // at two ranks

	// If it has other roles:
	classFeatures      = alikeCosineFeatures + 2
	anySharedFeature   = classFeatures + classes*classes
	anyWalksFeature    = anySharedFeature + 1
	sameRoleFeatures   = anyWalksFeature + 1 // three for each end
	reverseFeature     = sameRoleFeatures + 6
	linkedFeature      = reverseFeature + 1
	bestRuleFeature    = linkedFeature + 1
	worstRuleFeature   = bestRuleFeature + 1
	freshLinkFeature   = worstRuleFeature + 1
	otherDegreeFeature = freshLinkFeature + 1 // one for each end

	// If it has dislikes:
	dislikesFeatures        = otherDegreeFeature + 2 // one for each end
	dislikeShareFeatures    = dislikesFeatures + 2   // likewise
	peerDislikesFeature     = dislikeShareFeatures + 2
	peerDislikeShareFeature = peerDislikesFeature + 1

	featureCount = peerDislikeShareFeature + 1
)

// The features of order, from firstOrderFeature on. Most are shares of the users that were visited.
const (
	nextFeature       = iota // had the candidate right after the origin's latest item
	lastAfterFeature         // soon after it
	lastBeforeFeature        // shortly before it
	freshFeature             // either, among its very latest users
	afterFeature             // soon after the origin's earlier items
	beforeFeature
	matchedAfterFeature // after any of them, weighted by what else the user shares with the origin
	matchedBeforeFeature
	orderFeatures
)

type features [featureCount]float32

// addPeer adds a peer to an end's features. t sums its paths to that end, and strength is that of its link to the other.
func addPeer(end *[endFeatures]float32, t pathSum, strength, inverseRoots float32) {
	cosine := t.count * inverseRoots
	end[peersFeature] += strength
	end[cosinesFeature] += strength * cosine
	end[cubesFeature] += strength * cosine * cosine * cosine
	if cosine > end[nearestFeature] {
		end[nearestFeature] = cosine
	}
	share := t.share * inverseRoots
	end[sharpSharesFeature] += strength * share * cosine
}

// setFeatures computes the features of the pair of the origin and another node. It returns the pair's context.
func (s *Search) setFeatures(to *profile, t *features) Context {
	*t = features{}
	near, far := (*[endFeatures]float32)(t[:]), (*[endFeatures]float32)(t[endFeatures:])
	mine, theirs := s.origin.inRole(s.role), to.inRole(s.role.inverse())
	s.setEndFeatures(near, s.origin, mine)
	s.setEndFeatures(far, to, theirs)
	s.setRegressionFeatures(mine, theirs, t)
	s.setTwoHopFeatures(to, t)
	s.setThreeHopFeatures(to, t)
	s.setSVDFeatures(to, t)
	for _, pair := range s.roleStats.KindPairs {
		if pair.From == s.origin.kind && pair.To == to.kind {
			t[kindsFeature] = float32(pair.Links) / float32(s.roleStats.Links)
		}
	}
	if s.otherRoles {
		s.setOtherRoleFeatures(to, t)
	}
	if s.withDislikes {
		s.setDislikeFeatures(to, t)
	}
	timed := s.model.Stats.Windows[0] > 0
	if timed {
		s.setTimeFeatures(to, t)
	}
	if s.now != NoTime {
		s.setOrderFeatures(to, t)
	}
	known := s.model.isCounted(s.role) && s.setRepeatFeatures(to, t)
	context, described := Context{Role: s.role, Kind: s.origin.kind, Known: known}, s.model.Vocabulary.Nodes > 0
	if described {
		s.setContentFeatures(to, t)
		context.New = s.isNew(to)
	}
	if s.otherRoles || s.now != NoTime || timed || described || s.role.direction() != Undirected || comesFirst(s.origin, to) {
		return context
	}
	*near, *far = *far, *near // so that the score is the same from either end
	context.Kind = to.kind
	return context
}

func comesFirst(a, b *profile) bool {
	switch {
	case a.kind != b.kind:
		return a.kind < b.kind
	case a.degree != b.degree:
		return a.degree < b.degree
	}
	return a.number < b.number
}

func (s *Search) setEndFeatures(end *[endFeatures]float32, p *profile, f *roleLinks) {
	end[degreeFeature], end[neighborDegreeFeature] = f.degree, p.neighborDegree
	if s.otherRoles {
		end[totalDegreeFeature] = p.degree
	}
	if then, _ := s.model.Stats.degrees(p.number, f.role); f.degree > then && !p.isBasket {
		end[growthFeature] = 1 - then/f.degree
	}
	end[lowRankNormFeature] = f.source.norms[1]
	end[normFeature] = f.source.norms[bands-1]
	if f.role.direction() != Outgoing {
		end[lowRankNormFeature] += p.target.norms[1]
		end[normFeature] += p.target.norms[bands-1]
	}
}

// setRegressionFeatures sets the regression's prediction of each end from the other end's links.
func (s *Search) setRegressionFeatures(mine, theirs *roleLinks, t *features) {
	r := &s.model.Regression
	t[predictedFeature] = max(r.predict(mine.predictors, theirs.column), 0)
	t[endFeatures+predictedFeature] = max(r.predict(theirs.predictors, mine.column), 0)
	for k, recent := range s.recentPredictors {
		t[recentPredictedFeatures+k] = max(r.predict(recent, theirs.column), 0)
	}
}

// setTwoHopFeatures counts the paths of two hops. If the origin is a hub, it counts from the end with fewer links.
func (s *Search) setTwoHopFeatures(to *profile, t *features) {
	var shared pathSum
	if slot := s.slots[to.number]; slot != 0 {
		shared = s.twoHops[slot-1].asked
		if s.otherRoles {
			copy(t[classFeatures:], s.others[slot-1].byClass[:])
			t[anySharedFeature] = s.others[slot-1].any.share
		}
	}
	mine, theirs := s.origin.inRole(s.role).count, to.inRole(s.role).count
	if mine > maxLinks && (theirs < mine || theirs == mine && to.number < s.origin.number) {
		shared = pathSum{}
		for i, middle := range to.sampled.nodes {
			for j, end := s.links.span(middle); j < end && to.sampled.role(i) == s.role; j++ {
				if degree, all := s.degrees(middle, s.role.inverse()); s.links.role(j) == s.role && all <= maxDegree {
					shared.add(to.sampled.strength(i)*s.links.strength(j), 1/degree)
				}
			}
		}
	}
	t[sharedFeature], t[sharedShareFeature] = shared.count, shared.share
}

// setThreeHopFeatures counts the paths of three hops.
func (s *Search) setThreeHopFeatures(to *profile, t *features) {
	near, far := (*[endFeatures]float32)(t[:]), (*[endFeatures]float32)(t[endFeatures:])
	back, links := s.role.inverse(), &to.sampled
	inverse := 1 / max(s.origin.inRole(s.role).degree, 1)
	for i, node := range links.nodes {
		slot := s.slots[node]
		if slot == 0 || s.twoHops[slot-1].inverse == 0 {
			continue
		}
		r, role, strength := &s.twoHops[slot-1], links.role(i), links.strength(i)
		if role == back && r.asked.count > 0 {
			addPeer(near, r.asked, strength, sqrt(r.inverse*inverse))
			t[pathsFeature] += strength * r.asked.count
			t[walksFeature] += strength * r.asked.share * r.inverse
		}
		if role != back {
			strength *= s.gain(role)
			if !s.otherRoles || strength == 0 {
				continue
			}
		}
		var o *otherPaths
		if s.otherRoles {
			o = &s.others[slot-1]
			t[anyWalksFeature] += strength * o.any.share * o.inverse
			if role == back {
				addSameRolePeer(t[sameRoleFeatures:], o.sameRole, strength, o.inverse/max(s.origin.degree, 1))
			}
		}
		if role == back && s.stepMatrix.built {
			s.stepMatrix.add(slot-1, strength, r, o)
			continue
		}
		for at := r.step; at != 0; {
			step := &s.steps[at-1]
			at = step.before
			if step.role != role {
				continue
			}
			l, path := &s.oneHops[step.oneHop], strength*step.strength
			if l.asked.count == 0 && l.sameRole.count == 0 {
				s.touched = append(s.touched, step.oneHop)
			}
			if role == back {
				l.asked.add(path, r.inverse)
			}
			if o != nil {
				l.sameRole.add(path, o.inverse)
			}
		}
	}
	s.sumStepRows()
	inverse = 1 / max(to.inRole(back).degree, 1)
	for _, at := range s.touched {
		l := &s.oneHops[at]
		if inverseRoots := sqrt(inverse / l.degree); l.asked.count > 0 {
			addPeer(far, l.asked, l.strength, inverseRoots)
			for k := 0; k < len(halfLives) && l.recency[0] > 0; k++ {
				cosine := l.asked.count * inverseRoots
				t[recentFeatures+k] += l.recency[k] * l.asked.share / l.degree
				t[recentSquareFeatures+k] += l.recency[k] * cosine * cosine
			}
		}
		if s.otherRoles {
			addSameRolePeer(t[sameRoleFeatures+3:], l.sameRole, l.strength, 1/(l.all*max(to.degree, 1)))
		}
		l.asked, l.sameRole = pathSum{}, pathSum{}
	}
	s.touched = s.touched[:0]
}

// addSameRolePeer is addPeer for paths of any role.
func addSameRolePeer(three []float32, t pathSum, strength, inverseDegrees float32) {
	cosine := t.count * sqrt(inverseDegrees)
	three[0] += strength * t.share * sqrt(inverseDegrees)
	three[1] += strength * cosine * cosine * cosine
	three[2] = max(three[2], cosine)
}

func (s *Search) setSVDFeatures(to *profile, t *features) {
	factors, theirs := &s.model.SVD, &to.inRole(s.role.inverse()).source
	var all dotProducts
	all.add(factors, &s.origin.inRole(s.role).source, &to.target)
	all.add(factors, theirs, &s.origin.target)
	for band := range bands {
		t[cosineFeatures+band] = all.cosine(band)
	}
	t[productFeature], t[lowRankProductFeature] = max(all.products[bands-1], 0), max(all.products[1], 0)
}

// setOtherRoleFeatures describes the pair's links of other roles.
func (s *Search) setOtherRoleFeatures(to *profile, t *features) {
	t[otherDegreeFeature], t[otherDegreeFeature+1] = s.origin.inRole(s.role.inverse()).degree, to.inRole(s.role).degree
	for i, end := s.links.span(to.number); i < end; i++ {
		link := s.links.at(i)
		if link.Role == s.role || s.gain(link.Role) == 0 {
			continue
		}
		share := s.roleStats.share(link.Role)
		if link.Role == s.role.inverse() {
			t[reverseFeature] = link.Strength
		}
		if t[linkedFeature] == 0 || share < t[worstRuleFeature] {
			t[worstRuleFeature] = share
		}
		t[linkedFeature] += link.Strength
		t[bestRuleFeature] = max(t[bestRuleFeature], share)
		if link.Time != NoTime && s.origin.last != NoTime {
			t[freshLinkFeature] = max(t[freshLinkFeature], 1/(0.01+s.inWindows(s.origin.last-link.Time)))
		}
	}
}

func (s *Search) setTimeFeatures(to *profile, t *features) {
	last, theirs := s.origin.last, to.inRole(s.role.inverse())
	if last == NoTime {
		t[basketFeature], last = 1, s.now
	} else if s.origin.isBasket {
		t[sessionFeature] = 1
	}
	for k, window := range s.model.Stats.Windows {
		t[recentLinkFeatures+k] = theirs.between(s.now-window, math.MaxInt64)
		t[contemporaryFeatures+k] = theirs.between(last-window, last+window)
	}
	t[idleFeatures] = s.inWindows(s.now - last)
	if to.last != NoTime {
		t[idleFeatures+1] = s.inWindows(s.now - to.last)
		t[ageFeature] = s.inWindows(last - to.first)
	}
}

// inWindows converts a duration to a number of short windows. A negative one counts as 0.
func (s *Search) inWindows(time int64) float32 {
	const longest = 200
	return float32(math.Min(float64(max(time, 0))/float64(max(s.model.Stats.Windows[0], 1)), longest))
}

// prior is a fixed formula of the features. It is the score of an untrained model, and the network's first input.
func prior(t *features) float32 {
	const floor = 1e-4 // keeps the score finite for a pair without paths
	cosines := t[cosinesFeature] + t[endFeatures+cosinesFeature]
	walks := t[walksFeature] + t[anyWalksFeature]/4 + t[recentFeatures+1]
	score := fastLog(1+walks/floor)/2 + fastLog(1+cosines)/2 + t[cosineFeatures+bands-2]
	score += fastLog(1+20*(t[sharedShareFeature]+t[anySharedFeature]/4)) + fastLog(1+t[linkedFeature])
	if follows := transitionScore((*[orderFeatures]float32)(t[firstOrderFeature:])); follows > 0 {
		score += fastLog(1+100*follows) / 2
	}
	score += fastLog((1 + repeatOdds*t[contactFeature]) * (1 + 8*(t[tasteFeature]+t[termCosineFeature])) * (1 + t[borrowedFeature]))
	if walks+t[sharedFeature]+t[anySharedFeature] > 0 {
		score++ // any path is better than none
	}
	return score + fastLog((1+t[degreeFeature])*(1+t[endFeatures+degreeFeature]))/8 + fastLog(0.001+t[kindsFeature])
}
