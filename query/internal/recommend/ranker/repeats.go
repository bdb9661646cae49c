package ranker

import (
	"cmp"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/sample"
)

// An edge whose events repeat keeps their count, as its weight, and the time of the latest. To hold out that event and
// keep the edge, training needs the times of the earlier ones, which it imputes.

// count returns the number of events that a link of this strength stands for.
func (t *Type) count(strength float32) float32 {
	return float32(t.Typical * (math.Exp2(float64(strength)) - 1))
}

func (m *Model) isCounted(role Role) bool {
	return int(role.Type()) < len(m.Types) && m.Types[role.Type()].Counted
}

// markCounted returns the graph's types, with Counted set for each Interest whose weights look like counts of timed
// events: they are whole numbers, of which 1 is commoner than 2, and 2 than any other. Ratings are not like that.
func markCounted(w *TrainingGraph) []Type {
	const largest, tolerance = 16, 0.01
	types := slices.Clone(w.Types)
	histograms := make([][largest + 1]int, len(types)) // at 0: the weights that are not whole
	for i := 0; i < len(w.Links.strengths) && w.Links.times != nil; i++ {
		edgeType := w.Links.role(i).Type()
		count := float64(types[edgeType].count(w.Links.strengths[i]))
		if whole := math.Round(count); w.Links.times[i] != NoTime && whole <= largest {
			if math.Abs(count-whole) > tolerance {
				whole = 0
			}
			histograms[edgeType][int(whole)]++
		}
	}
	for i, h := range histograms {
		types[i].Counted = types[i].Meaning == Interest && h[2] >= minRelevant && h[1] > h[2] && h[2] > slices.Max(h[3:]) && h[0] < h[2]/10
	}
	return types
}

// A history imputes the times of repeated events. It is not safe for concurrent use.
type history struct {
	*TrainingGraph
	first []int64 // by node: the time of its earliest link
	gap   float64 // the usual time from one event of a node to the next
	ties  float64 // the share of events that have the time of the one before, as in a basket
	owned map[uint32]map[linkKey][]int64
}

type linkKey struct {
	node uint32
	role Role
}

// newHistory returns nil if no type is Counted.
func newHistory(w *TrainingGraph) *history {
	if !slices.ContainsFunc(w.Types, func(t Type) bool { return t.Counted }) {
		return nil
	}
	h := &history{TrainingGraph: w, first: make([]int64, w.order()), gap: 1, owned: map[uint32]map[linkKey][]int64{}}
	for node := range w.order() {
		h.first[node] = math.MaxInt64
		for _, time := range w.linksOf(node).times {
			if time != NoTime {
				h.first[node] = min(h.first[node], time)
			}
		}
	}
	const sampleSize = 20_000
	var gaps []int64
	for node := uint32(0); node < w.order(); node += 1 + w.order()/sampleSize {
		if links := w.linksOf(node); links.Len() > 0 && h.owns(node, links.nodes[links.Len()/2]) {
			times := links.sortedTimes()
			for i := max(len(times)-maxLinks, 1); i < len(times); i++ {
				gaps = append(gaps, times[i]-times[i-1])
			}
		}
	}
	slices.Sort(gaps)
	ties, _ := slices.BinarySearch(gaps, 1)
	h.ties = float64(ties) / float64(max(len(gaps), 1))
	if ties < len(gaps) {
		h.gap = float64(gaps[ties+(len(gaps)-ties)/3])
	}
	return h
}

func (l *Links) sortedTimes() []int64 {
	times := slices.DeleteFunc(slices.Clone(l.times), func(time int64) bool { return time == NoTime })
	slices.Sort(times)
	return times
}

// owns reports whether a node is the younger end of an edge, such as a session. Its times say more of the edge's events.
func (h *history) owns(node, other uint32) bool {
	return h.first[node] > h.first[other] || h.first[node] == h.first[other] && node > other
}

// earlier returns the times of the events of a node's link before the latest one, ascending. Both ends agree on them.
func (h *history) earlier(node uint32, link Link) []int64 {
	if h == nil || h.repeats(link) == 0 {
		return nil
	}
	key := linkKey{link.Node, link.Role}
	if !h.owns(node, link.Node) {
		node, key = link.Node, linkKey{node, link.Role.inverse()}
	}
	if h.owned[node] == nil {
		h.owned[node] = h.impute(node)
	}
	return h.owned[node][key]
}

// repeats returns how many events of a link are imputed.
func (h *history) repeats(link Link) int {
	const most = 64
	if t := &h.Types[link.Role.Type()]; t.Counted && link.Time != NoTime {
		return min(max(int(t.count(link.Strength)+0.5)-1, 0), most)
	}
	return 0
}

// impute draws the times of the earlier events of a node's links. An event falls at an earlier time of the node, as
// often as the graph has such ties. Otherwise it falls into a gap between two times: the likelier, the more room the
// gap has left, and the nearer it is to the link's own time.
func (h *history) impute(node uint32) map[linkKey][]int64 {
	const lookBack, maxRoom, minRoom = 128, 4, 0.02
	links, random := h.linksOf(node), sample.New(3, uint64(node))
	var repeated []Link
	times := slices.Compact(links.sortedTimes())
	room := make([]float64, len(times)) // for events before each time
	for i := range links.nodes {
		if link := links.at(i); h.repeats(link) > 0 {
			repeated, room[0] = append(repeated, link), room[0]+float64(h.repeats(link))
		}
	}
	for i := 1; i < len(times); i++ {
		room[i] = min(max(float64(times[i]-times[i-1])/h.gap-1, 0), maxRoom)
		room[0] -= room[i]
	}
	slices.SortStableFunc(repeated, func(a, b Link) int { return cmp.Compare(a.Time, b.Time) })
	imputed := make(map[linkKey][]int64, len(repeated))
	for _, link := range repeated {
		own, _ := slices.BinarySearch(times, link.Time)
		var drawn []int64
		for range h.repeats(link) {
			if own > 0 && random.Float64() < 2*h.ties {
				drawn = append(drawn, times[random.IntN(own)])
				continue
			}
			chosen, total := own, 0.0
			for i := own; i >= max(own-lookBack, 0); i-- {
				odds := max(room[i], minRoom) / float64(1+own-i)
				total += odds
				if random.Float64()*total < odds {
					chosen = i
				}
			}
			width := 2 * h.gap
			if chosen > 0 {
				width = float64(times[chosen]-times[chosen-1]) - 1
			}
			room[chosen]--
			drawn = append(drawn, times[chosen]-1-int64(random.Float64()*width))
		}
		slices.Sort(drawn)
		imputed[linkKey{link.Node, link.Role}] = drawn
	}
	return imputed
}

// until returns a link without its events after a time. It reports false if none is left.
func (h *history) until(node uint32, link Link, time int64) (Link, bool) {
	earlier := h.earlier(node, link)
	kept, _ := slices.BinarySearch(earlier, time+1)
	if kept == 0 {
		return link, false
	}
	t := &h.Types[link.Role.Type()]
	link.Strength, link.Time = Strength(math.Round(float64(t.count(link.Strength)))*float64(kept)/float64(len(earlier)+1), t.Typical), earlier[kept-1]
	return link, true
}

// repeatRate returns the share of a node's events of one role that were repeats.
func (f *roleLinks) repeatRate() float32 {
	const prior, smoothing = 0.1, 4
	return (f.repeats + prior*smoothing) / (f.repeats + float32(f.count) + smoothing)
}

// setRepeatFeatures says how much both ends tend to repeat, and describes the origin's own link to the candidate. It
// reports whether there is such a link.
func (s *Search) setRepeatFeatures(to *profile, t *features) (known bool) {
	t[repeatRateFeatures], t[repeatRateFeatures+1] = s.origin.inRole(s.role).repeatRate(), to.inRole(s.role.inverse()).repeatRate()
	strength, last := float32(0), int64(NoTime)
	for i, end := s.links.span(to.number); i < end; i++ {
		link := s.links.at(i)
		if link.Role.Type() == s.role.Type() {
			strength, last = strength+link.Strength, max(last, link.Time)
		}
		if link.Role == s.role {
			known, t[knownFeature] = true, 1
			t[ownCountFeature] = s.model.Types[s.role.Type()].count(link.Strength)
			t[ownFrequencyFeature] = t[ownCountFeature] / max(s.moments, 1)
			t[ownRepeatRateFeature] = t[repeatRateFeatures+1]
			if link.Time != NoTime && s.origin.last != NoTime {
				t[ownAgeFeature] = s.inWindows(s.origin.last - link.Time)
			}
			if t[ownRecencyFeature] == 1 {
				t[ownLastFeature] = t[repeatRateFeatures+1]
			}
		}
	}
	if strength > 0 {
		t[contactFeature] = strength * float32(math.Pow(float64(t[ownRecencyFeature]), rankPower))
		if last != NoTime {
			t[contactFeature] /= sqrt(1 + s.inWindows(max(s.now, s.origin.last)-last))
		}
	}
	return known
}
