package ranker

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/internal/sample"
)

// What follows what. For each of the origin's latest items, a search visits the latest users of that item, and counts
// what each had just after it and just before it. Nothing is stored, so a new event counts at once.

const (
	// maxTimeline is the most events that a timeline keeps.
	maxTimeline = 512
	// reach is how many events on either side of an item are counted.
	reach = 6
	// maxTies is the most events with one time that are counted. More say nothing about order.
	maxTies = 32
	// freshVisits is how many of an item's users count as its very latest.
	freshVisits = 48
	// stepDecay is the weight of one of the origin's events, relative to the one after it.
	stepDecay = 0.6
)

// visits says how many users are visited for the origin's latest item, for the one before it, and so on.
var visits = [...]int{384, 128, 64, 48, 32, 32, 24, 24, 16, 16}

// An event is a link in a timeline, which lists a node's links, the latest first.
type event struct {
	node uint32
	role Role
	time int64
}

// A rankedLink is the index of a link, with what orders it by recency. The hash breaks ties, so that links with one
// time have no order that could be learned, and a new edge hardly changes a sample.
type rankedLink struct {
	time  int64
	hash  uint32
	index uint32
}

func compareRecency(a, b rankedLink) int {
	if a.time != b.time {
		return cmp.Compare(b.time, a.time)
	}
	return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.index, b.index))
}

// latest returns the n latest of a node's links whose role keep accepts, the latest first.
func (l *Links) latest(number uint32, n int, keep func(Role) bool) []rankedLink {
	best, full := make([]rankedLink, 0, min(2*n, l.Len())), false
	for i, other := range l.nodes {
		if full && l.time(i) < best[n-1].time || !keep(l.role(i)) {
			continue
		}
		random := sample.New(uint64(number), uint64(other))
		link := rankedLink{l.time(i), uint32(random.Uint64()), uint32(i)}
		if full && compareRecency(link, best[n-1]) > 0 {
			continue
		}
		best = append(best, link)
		if len(best) == 2*n {
			slices.SortFunc(best, compareRecency)
			best, full = best[:n], true
		}
	}
	slices.SortFunc(best, compareRecency)
	return best[:min(len(best), n)]
}

// isInterest reports whether the links of a role are evidence of interest.
func (m *Model) isInterest(role Role) bool { return m.factor(role) > 0 && !m.isDislike(role) }

func (m *Model) newTimeline(number uint32, links *Links) []event {
	latest := links.latest(number, maxTimeline, m.isInterest)
	events := make([]event, len(latest))
	for i, link := range latest {
		events[i] = event{links.nodes[link.index], links.role(int(link.index)), link.time}
	}
	return events
}

func (s *Search) timelineOf(number uint32) []event {
	node := s.graph.Node(number)
	if events := node.timeline.Load(); events != nil {
		return *events
	}
	events := s.model.newTimeline(number, &node.Links)
	if !s.graph.Stopped() {
		s.graph.Charge(24 + 16*len(events))
		node.timeline.Store(&events)
	}
	return events
}

// A tally holds what a search has counted for one node.
type tally struct {
	node     uint32
	own      float32 // 1 / the place of its time among the origin's, the latest first; 0 if the origin has no link to it
	order    [orderFeatures]float32
	borrowed float32 // the links to it of the nodes that are like the origin
}

// tallyOf returns a node's tally, which is valid until the next call.
func (s *Search) tallyOf(node uint32) *tally {
	if s.tallySlots[node] == 0 {
		s.tallies = append(s.tallies, tally{node: node})
		s.tallySlots[node] = uint32(len(s.tallies))
	}
	return &s.tallies[s.tallySlots[node]-1]
}

// countTransitions tallies what follows and precedes the origin's latest events. Those without a time, as in a plain
// basket, count as having one time.
func (s *Search) countTransitions() {
	events := s.model.newTimeline(s.origin.number, &s.origin.sampled)
	for i, e := range events {
		if i == 0 || e.time != events[i-1].time {
			s.moments++
		}
		t := s.tallyOf(e.node)
		t.own = max(t.own, 1/s.moments)
	}
	events = slices.DeleteFunc(events, func(e event) bool { return e.role != s.role && e.role == s.role.inverse() })
	events = events[:min(len(events), len(visits)+maxTies)]
	weight := float32(1)
	for lo, hi := 0, 0; lo < min(len(events), len(visits)) && !s.graph.Stopped(); lo, weight = hi, weight*stepDecay {
		budget := 0
		for ; hi < len(events) && events[hi].time == events[lo].time; hi++ {
			if hi < len(visits) {
				budget += visits[hi]
			}
		}
		for _, e := range events[lo:hi] {
			s.follow(e, budget/(hi-lo), weight/float32(hi-lo), lo == 0)
		}
	}
}

// A visit is a user of an item, with the time at which the user had it.
type visit struct {
	timeline []event
	time     int64
}

// follow visits at most budget users of one of the origin's items.
func (s *Search) follow(item event, budget int, weight float32, last bool) {
	s.visited = s.visited[:0]
	for _, e := range s.timelineOf(item.node) {
		if len(s.visited) == budget || e.time == NoTime {
			break
		}
		if e.role == item.role.inverse() && e.node != s.origin.number {
			s.visited = append(s.visited, visit{s.timelineOf(e.node), e.time})
		}
	}
	const smoothing = 2 // users added to the denominator, so that a transition seen once is not certain
	share, freshShare := weight/float32(len(s.visited)+smoothing), weight/float32(min(len(s.visited), freshVisits)+smoothing)
	if last {
		s.support += weight * float32(len(s.visited))
	}
	for n, v := range s.visited {
		if n == freshVisits {
			freshShare = 0
		}
		s.countAround(v, item, share, freshShare, last)
	}
	clear(s.visited)
}

// tiesFrom returns where the run of events that have the time of events[i] ends, going by step.
func tiesFrom(events []event, i, step int) int {
	end := i + step
	for end >= 0 && end < len(events) && events[end].time == events[i].time && (end-i)*step <= maxTies {
		end += step
	}
	return end
}

// countAround tallies the events of one user around an item. Events with one time count alike, whatever their order in
// the timeline, so that two nodes with the same edges get the same tally.
func (s *Search) countAround(v visit, item event, share, freshShare float32, last bool) {
	events := v.timeline
	first, found := slices.BinarySearchFunc(events, v.time, func(e event, time int64) int { return cmp.Compare(time, e.time) })
	if !found {
		return
	}
	end := tiesFrom(events, first, 1)
	ties := end - first
	if ties > maxTies || !slices.ContainsFunc(events[first:end], func(e event) bool { return e.node == item.node }) {
		return
	}
	steps := max(reach-ties/2, 0) // from the item's ties; its own place among them is the middle on average
	lo, hi := first, end
	for lo > 0 && first-lo < steps {
		lo = tiesFrom(events, lo-1, -1) + 1
	}
	for hi < len(events) && hi-end < steps {
		hi = tiesFrom(events, hi, 1)
	}
	var match float32 // how much else the user shares with the origin around this event
	for _, e := range events[lo:hi] {
		if slot := s.tallySlots[e.node]; slot != 0 && e.node != item.node {
			match += s.tallies[slot-1].own
		}
	}
	for i, next := lo, 0; i < hi; i = next {
		next = min(tiesFrom(events, i, 1), hi)
		if next-i > maxTies || events[i].time == NoTime {
			continue
		}
		var after, before, adjacent float32
		switch {
		case i < first:
			after = nearness(first-next, next-i, steps, ties)
			if next == first {
				adjacent = 1 / float32((next-i)*ties)
			}
		case i > first:
			before = nearness(i-end, next-i, steps, ties)
		default:
			after = 0.25 * min(2*reach/float32(ties), 1)
			before = after
		}
		for _, e := range events[i:next] {
			if e.node == item.node && i == first || e.role != s.role && e.role != item.role {
				continue
			}
			scale := float32(1)
			if e.role != s.role {
				scale = 0.25
			}
			after, before, t := scale*after, scale*before, &s.tallyOf(e.node).order
			if last {
				t[lastAfterFeature] += share * after
				t[lastBeforeFeature] += share * before
				t[freshFeature] += freshShare * (after + before/2)
				t[nextFeature] += share * scale * adjacent
			} else {
				t[afterFeature] += share * after
				t[beforeFeature] += share * before
			}
			t[matchedAfterFeature] += share * match * after
			t[matchedBeforeFeature] += share * match * before
		}
	}
}

// nearness returns the mean of 1 / distance over a run of events that starts gap events away from an item's ties.
// Those beyond steps count 0.
func nearness(gap, length, steps, ties int) (mean float32) {
	for step := gap + 1; step <= min(gap+length, steps); step++ {
		mean += 1 / (float32(step) + float32(ties-1)/2)
	}
	return mean / float32(length)
}

// transitionScore is a fixed blend of the features of order.
func transitionScore(t *[orderFeatures]float32) float32 {
	return t[lastAfterFeature] + t[afterFeature] + t[matchedAfterFeature] + (t[lastBeforeFeature]+t[beforeFeature])/2
}

func (s *Search) setOrderFeatures(to *profile, t *features) {
	t[supportFeature], t[momentsFeature] = s.support, s.moments
	if slot := s.tallySlots[to.number]; slot != 0 {
		copy(t[firstOrderFeature:], s.tallies[slot-1].order[:])
		t[ownRecencyFeature] = s.tallies[slot-1].own
	}
}
