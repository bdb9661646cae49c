package ranker

import (
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/sample"
)

const (
	// hiddenShare is the share of an origin's edges that a round hides.
	hiddenShare = 0.15
	// mostHiddenShare bounds the share of all edges, so that what is left is still like the graph.
	mostHiddenShare = 0.12
	// lateShare is the share of a graph's edges, the latest, that a round hides whoever has them.
	lateShare = 0.03
	// staleShare is the share of the edges that a stale model lacks. It allows for a refresh that is well overdue.
	staleShare = 0.2
	// Only one node in dislikeStride is asked for its dislikes, which leaves more of the training for interests.
	dislikeStride = 4
)

// A question asks for the hidden links of one role that a node has.
type question struct {
	origin uint32
	role   Role
	wanted []uint32
}

// A hiding is one choice of edges to hide.
type hiding struct {
	whole   *Whole
	random  sample.Random
	hidden  []bool // beside the links
	count   int    // of hidden links, two for each edge
	visible []int  // by node
	now     int64
}

// hide returns a graph without some of its edges, and about as many questions as are wanted, if it has that many.
// Where edges have times, it hides the latest: of the graph, and of each origin.
func hide(w *Whole, round, wanted int) (rest *Whole, questions []question) {
	h := &hiding{whole: w, random: sample.New(1, uint64(round)), hidden: make([]bool, w.Links.Len()), visible: make([]int, w.order()), now: w.Now}
	var origins []uint32
	for node := range w.order() {
		if h.visible[node] = w.Offsets[node+1] - w.Offsets[node]; h.visible[node] >= 2 {
			origins = append(origins, node)
		}
	}
	shuffler := rand.New(&h.random)
	shuffler.Shuffle(len(origins), func(i, j int) { origins[i], origins[j] = origins[j], origins[i] })
	asked := make([]bool, w.order())
	if times := sampleTimes(w); len(times) > 0 && times[0] < times[len(times)-1] {
		h.hideLate(times[int(float64(len(times)-1)*(1-lateShare*float64(1+round%3)))])
		for _, origin := range origins {
			if more := h.questions(origin, h.now); more != nil && len(questions) < wanted/2 {
				questions, asked[origin] = append(questions, more...), true
			}
		}
	}
	if w.Now == NoTime && 2*hiddenShare*float64(wanted) >= mostHiddenShare*float64(len(origins)) {
		// Where most nodes are asked anyway, all lose alike. The network would learn to spot those that lost more.
		for _, origin := range origins {
			h.hideAt(origin, mostHiddenShare/2)
		}
		for _, origin := range origins {
			questions, asked[origin] = append(questions, h.questions(origin, NoTime)...), true
		}
		origins = nil
	}
	limit, after := h.count+int(mostHiddenShare*float64(w.Links.Len())), map[uint32]int64{}
	expected := len(questions)
	for _, origin := range origins {
		if h.count > limit || expected >= wanted {
			break
		}
		if !asked[origin] {
			after[origin] = h.hideAt(origin, hiddenShare)
			expected += len(h.questions(origin, after[origin]))
		}
	}
	for _, origin := range origins {
		cut, chosen := after[origin]
		if !chosen && w.Now == NoTime && len(questions) < wanted && expected < wanted { // the far end of a random edge serves as well
			cut, chosen = NoTime, true
		}
		if chosen {
			questions = append(questions, h.questions(origin, cut)...)
		}
	}
	shuffler.Shuffle(len(questions), func(i, j int) { questions[i], questions[j] = questions[j], questions[i] })
	rest = w.without(h.hidden)
	rest.Now = h.now
	return rest, questions[:min(len(questions), wanted)]
}

// hideLate hides every edge that is later than this time.
func (h *hiding) hideLate(now int64) {
	h.now = now
	for node := range h.whole.order() {
		for i := h.whole.Offsets[node]; i < h.whole.Offsets[node+1]; i++ {
			if h.whole.Links.time(i) > now {
				h.hidden[i] = true
				h.count++
				h.visible[node]--
			}
		}
	}
}

// hideAt hides a node's latest edges, and returns the time that they are after. It draws those without
// a time at random, and all if their times are equal, and then returns NoTime.
func (h *hiding) hideAt(node uint32, share float64) (after int64) {
	links, first := h.whole.linksOf(node), h.whole.Offsets[node]
	var times []int64
	for _, time := range links.times {
		if time != NoTime {
			times = append(times, time)
		}
	}
	after = NoTime
	if slices.Sort(times); len(times) > 0 && times[0] < times[len(times)-1] {
		kept := len(times) - 1 - int(share*float64(len(times)))
		after = max(times[kept]-1, times[0])
	}
	for i := range links.nodes {
		link := links.at(i)
		late := after != NoTime && link.Time > after
		drawn := (after == NoTime || link.Time == NoTime) && h.random.Float64() < share
		if !late && !drawn || h.hidden[first+i] || h.visible[node] < 2 || h.visible[link.Node] < 2 {
			continue
		}
		back := h.whole.linksOf(link.Node)
		for j, end := back.span(node); j < end; j++ {
			if back.role(j) == link.Role.inverse() {
				h.hidden[first+i], h.hidden[h.whole.Offsets[link.Node]+j] = true, true
			}
		}
		h.count += 2
		h.visible[node]--
		h.visible[link.Node]--
	}
	return after
}

// questions returns one for each role in which a node has hidden links after a time, or without one.
func (h *hiding) questions(node uint32, after int64) (questions []question) {
	links, first := h.whole.linksOf(node), h.whole.Offsets[node]
	for i := range links.nodes {
		link := links.at(i)
		if !h.hidden[first+i] || link.Time <= after && link.Time != NoTime || h.visible[node] == 0 || h.visible[link.Node] == 0 {
			continue
		}
		if h.whole.Types[link.Role.Type()].Meaning == Dislike && node%dislikeStride != 0 {
			continue
		}
		at := slices.IndexFunc(questions, func(q question) bool { return q.role == link.Role })
		if at < 0 {
			at, questions = len(questions), append(questions, question{origin: node, role: link.Role})
		}
		questions[at].wanted = append(questions[at].wanted, link.Node)
	}
	return questions
}

// earlier returns the graph before the latest of its edges, or as it is if they have no times.
func (w *Whole) earlier() *Whole {
	times := sampleTimes(w)
	if times == nil {
		return w
	}
	then, late := times[int(float64(len(times)-1)*(1-staleShare))], make([]bool, w.Links.Len())
	for i := range late {
		late[i] = w.Links.time(i) > then
	}
	old := w.without(late)
	old.Now = then
	return old
}
