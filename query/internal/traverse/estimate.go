package traverse

import (
	"cmp"
	"math"
	"slices"
)

// Where every step can be taken back, a node's own list tells what is still to reach it. That has three parts: its own
// residual, one step from its neighbours' residuals, and the later steps. Those tend to the stationary distribution,
// which is proportional to degree. Elsewhere, only the first part is known.
//
// The constants trade time for the share of the exact results that is found, which the benchmarks measure.
const (
	stay = 1 - restart
	// persistence is how much of a node's lead over the stationary distribution is taken to outlast a step.
	persistence = 0.8
	// ownShare is the weight of a node's own residual in that lead. It damps the swing of a bipartite graph.
	ownShare = 0.25
	// optimism favours, as a candidate, a node that many lists hold.
	optimism = 2

	// A ranking is distinct if maxWrong of its results are expected to be wrong, and on average maxEstimated of a
	// score is estimated. It has settled if no score has moved by more than tolerance in a round.
	maxWrong, maxEstimated, tolerance = 0.025, 0.3, 0.01
	// leastError is the relative error of an estimate that is a small share of its score.
	leastError = 0.15
	// Past longRun the tolerance grows with the work. From a hub, the scores drift until the whole graph has been swept
	// many times, long after their order has stopped changing much.
	longRun = 2 << 20
)

// estimates reports whether every step can be taken back.
func (p *pusher) estimates() bool {
	return p.symmetric && (!p.Within || p.Keep == nil) && p.readEntries > 0
}

// best returns the n nodes that look best and may be results, in the order of their estimates. left is the sum of the
// residuals. It reads no list that is longer than longest.
func (p *pusher) best(n int, left float64, longest int) []keyed {
	if !p.estimates() {
		return sorted(p.candidates(n, 0))
	}
	found := p.candidates(n, left)
	for i := 0; i < len(found) && !p.stopped(); i++ {
		if p.open(found[i].slot).length <= longest {
			p.read(found[i].slot)
		}
	}
	for i := 0; i < len(found) && !p.stopped(); i++ {
		found[i].key = p.estimate(found[i].slot, left)
	}
	return sorted(found)
}

func sorted(found []keyed) []keyed {
	slices.SortFunc(found, func(a, b keyed) int { return cmp.Or(cmp.Compare(b.key, a.key), cmp.Compare(a.slot, b.slot)) })
	return found
}

// candidates returns the n nodes that may be results and would score highest if left were spread by degree. How many
// lists hold a node stands in for a degree that is not known.
func (p *pusher) candidates(n int, left float64) (found heap) {
	perEntry := stay * stay * left / float64(max(p.entries, 1))
	perMeeting := optimism * stay * stay * left / float64(max(p.readEntries, 1))
	p.work += len(p.states) / 4
	for slot, s := range p.states {
		score, guess := p.leastScore(uint32(slot)), perMeeting*float64(s.met)
		if s.list != 0 {
			guess = max(guess, perEntry*float64(p.lists[s.list-1].length))
		}
		if score == 0 || len(found) == n && score+guess <= found[0].key || !p.isKept(uint32(slot)) {
			continue
		}
		found.push(keyed{score + guess, uint32(slot)})
		if len(found) > n {
			found.pop()
		}
	}
	return found
}

func (p *pusher) isKept(slot uint32) bool {
	s := &p.states[slot]
	if s.kept == unasked && !p.stopped() {
		s.kept = rejected
		if p.keeps(p.nodes[slot]) {
			s.kept = kept
		}
	}
	return s.kept == kept
}

// leastScore returns what a node's PageRank is known to reach.
func (p *pusher) leastScore(slot uint32) float64 {
	score := restart * p.residuals[slot]
	if at := p.states[slot].list; at != 0 {
		score += p.lists[at-1].score
	}
	return score
}

// estimate returns the PageRank of a node whose list is open.
func (p *pusher) estimate(slot uint32, left float64) float64 {
	l := p.open(slot)
	if l.deadEnd {
		return p.leastScore(slot)
	}
	meanWeight := p.readWeight / float64(p.readEntries)
	stationary := left * min(l.weight/(meanWeight*float64(p.entries)), 1)
	arriving := stationary
	if l.slots != nil {
		arriving = p.arriving(l, meanWeight)
	}
	lead := (1-ownShare)*arriving + ownShare*p.residuals[slot] - stationary
	return p.leastScore(slot) + restart*stay*arriving + stay*stay*(stationary+lead*restart*persistence/(1-stay*persistence))
}

// arriving returns what one step would bring to the node with this list.
func (p *pusher) arriving(l *list, meanWeight float64) (sum float64) {
	usual := p.counted / p.inverses // the harmonic mean of the degrees, for a node whose own is not known
	p.work += l.length
	for i, from := range l.slots {
		weight, s := l.share(i)*l.weight, p.states[from]
		degree := max(usual, weight+meanWeight*float64(s.met-1))
		if s.list != 0 {
			degree = max(p.lists[s.list-1].weight, weight)
		}
		if s.list == 0 || !p.lists[s.list-1].deadEnd {
			sum += p.residuals[from] * weight / degree
		}
	}
	return sum
}

// distinct reports whether the first k stand so far above the other nodes that errors in the estimates would change few.
// An error is taken to be normal, and to grow with the estimated share of the score.
func (p *pusher) distinct(best []keyed, k int) bool {
	if len(best) <= k || !p.estimates() {
		return false
	}
	border, wrong, shares := (best[k-1].key+best[k].key)/2, 0.0, 0.0
	for i, b := range best {
		share := 1 - p.leastScore(b.slot)/b.key
		if share > tolerance {
			wrong += math.Erfc(math.Abs(b.key-border)/(b.key*share*(share+leastError)*math.Sqrt2)) / 4 // a swap has two ends
		}
		if i < k {
			shares += share
		}
	}
	return wrong <= maxWrong*float64(k) && shares <= maxEstimated*float64(k)
}

// settled reports whether the results have about the scores that they had a round before.
func settled(best, before []keyed, q Ranking, work int) bool {
	allowed := tolerance * max(float64(work)/longRun, 1)
	was := make(map[uint32]float64, len(before))
	for _, b := range before {
		was[b.slot] = b.key
	}
	return !slices.ContainsFunc(best[:min(q.K, len(best))], func(b keyed) bool {
		return b.key >= q.Floor/2 && math.Abs(b.key-was[b.slot]) > allowed*b.key
	})
}
