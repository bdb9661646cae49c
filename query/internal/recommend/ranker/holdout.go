package ranker

import (
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/spill"
)

const (
	// heldOutShare is the share of an origin's edges that one round holds out.
	heldOutShare = 0.15
	// maxHeldOutShare bounds the share of all edges that are held out, so that the rest still resembles the graph.
	maxHeldOutShare = 0.12
	// latestShare is the share of all edges that a round holds out because they are the latest.
	latestShare = 0.03
	// staleShare is the share of the edges that a simulated stale model lacks, as when a refresh is long overdue.
	staleShare = 0.2
	// Only one node in dislikeStride is asked for its dislikes, which leaves more of the training for interests.
	dislikeStride = 4
)

// A query asks for a node's held-out links of one role.
type query struct {
	origin  uint32
	role    Role
	wanted  []uint32
	extra   bool // it does not count toward maxExamples
	onlyNew bool // its candidates are the new nodes
	// session holds the events before the wanted ones, if the origin is to ask as a session. The latest is at the time last.
	session []Event
	last    int64
}

// A holdout is one choice of edges to hold out.
type holdout struct {
	full    *TrainingGraph
	random  sample.Random
	history *history
	heldOut []bool       // by link
	reduced map[int]Link // by link: what is left of one whose earlier events are not held out
	count   int          // of held-out links, two per edge
	visible []int        // by node: the links that it has left
	now     int64
}

// holdOut returns the graph without some of its edges, and up to wanted queries for those edges. If edges have times,
// it holds out the latest of the graph and the latest of each origin.
func holdOut(w *TrainingGraph, past *history, round, wanted int, area *spill.Area) (rest *TrainingGraph, queries []query, err error) {
	heldOut, err := spill.Make[bool](area, w.Links.Len())
	if err != nil {
		return nil, nil, err
	}
	h := &holdout{
		full: w, history: past, random: sample.New(1, uint64(round)), now: w.Now,
		heldOut: heldOut, reduced: map[int]Link{}, visible: make([]int, w.order()),
	}
	var origins []uint32
	for node := range w.order() {
		h.visible[node] = w.Offsets[node+1] - w.Offsets[node]
		if h.visible[node] >= 2 {
			origins = append(origins, node)
		}
	}
	shuffler := rand.New(&h.random)
	shuffler.Shuffle(len(origins), func(i, j int) { origins[i], origins[j] = origins[j], origins[i] })
	asked := make([]bool, w.order())
	if times := sampleTimes(w); len(times) > 0 && times[0] < times[len(times)-1] {
		last, _ := slices.BinarySearch(times, times[len(times)-1]) // very many edges may have the last time
		h.holdOutAfter(times[min(int(float64(len(times)-1)*(1-latestShare*float64(1+round%3))), max(last-1, len(times)*2/3))])
		for _, origin := range origins {
			if more := h.queries(origin, h.now); more != nil && len(queries) < wanted/2 {
				queries, asked[origin] = append(queries, more...), true
			}
		}
	}
	if w.Now == NoTime && 2*heldOutShare*float64(wanted) >= maxHeldOutShare*float64(len(origins)) {
		// Most nodes will be queried, so all lose the same share. Otherwise the network learns to spot those that lost more.
		for _, origin := range origins {
			h.holdOutAt(origin, maxHeldOutShare/2)
		}
		for _, origin := range origins {
			queries, asked[origin] = append(queries, h.queries(origin, NoTime)...), true
		}
		origins = nil
	}
	limit, after := h.count+int(maxHeldOutShare*float64(w.Links.Len())), map[uint32]int64{}
	expected := len(queries)
	for _, origin := range origins {
		if h.count > limit || expected >= wanted {
			break
		}
		if !asked[origin] {
			after[origin] = h.holdOutAt(origin, heldOutShare)
			expected += len(h.queries(origin, after[origin]))
		}
	}
	for _, origin := range origins {
		cut, chosen := after[origin]
		if !chosen && w.Now == NoTime && len(queries) < wanted && expected < wanted { // the other end of a held-out edge makes a query too
			cut, chosen = NoTime, true
		}
		if chosen {
			queries = append(queries, h.queries(origin, cut)...)
		}
	}
	shuffle := func(queries []query) []query {
		shuffler.Shuffle(len(queries), func(i, j int) { queries[i], queries[j] = queries[j], queries[i] })
		return queries
	}
	queries = shuffle(queries)[:min(len(queries), wanted)]
	var sessions, ofNew []query
	if w.Now != NoTime {
		sessions = shuffle(h.sessions(queries))
	}
	if w.terms != nil {
		nodes := make([]uint32, w.order())
		for i, node := range shuffler.Perm(len(nodes)) {
			nodes[i] = uint32(node)
		}
		ofNew = shuffle(h.makeNew(nodes))
	}
	rest, err = w.without(area, func(i int) (Link, bool) {
		if !h.heldOut[i] {
			return w.Links.at(i), true
		}
		link, found := h.reduced[i]
		return link, found
	})
	if err != nil {
		return nil, nil, err
	}
	rest.Now = h.now
	if sessions == nil && ofNew == nil {
		return rest, queries, nil
	}
	part := func(queries []query, most int) []query { return queries[:min(len(queries), most*wanted/maxExamples)] }
	return rest, shuffle(slices.Concat(queries, part(sessions, maxSessions), part(ofNew, maxNewQueries))), nil
}

// findable reports whether a search can still find a node.
func (h *holdout) findable(node uint32) bool { return h.visible[node] > 0 || h.full.Described(node) }

// holdOutAfter holds out every edge that is later than this time.
func (h *holdout) holdOutAfter(now int64) {
	h.now = now
	for node := range h.full.order() {
		for i := h.full.Offsets[node]; i < h.full.Offsets[node+1]; i++ {
			if h.full.Links.time(i) > now {
				h.holdOutLink(node, i, now)
			}
		}
	}
}

// holdOutLink holds out the events of a node's link that come after a time, or all of them if that is NoTime.
func (h *holdout) holdOutLink(node uint32, i int, after int64) {
	h.heldOut[i] = true
	h.count++
	if rest, found := h.history.until(node, h.full.Links.at(i), after); found {
		h.reduced[i] = rest
	} else {
		h.visible[node]--
	}
}

// holdOutAt holds out a node's latest edges, and returns the time that they come after. Edges without a time are drawn
// at random. If all times are equal, all edges are drawn at random, and it returns NoTime.
func (h *holdout) holdOutAt(node uint32, share float64) (after int64) {
	links, first := h.full.linksOf(node), h.full.Offsets[node]
	times := links.sortedTimes()
	after = NoTime
	if len(times) > 0 && times[0] < times[len(times)-1] {
		kept := len(times) - 1 - int(share*float64(len(times)))
		after = max(times[kept]-1, times[0])
	}
	for i := range links.nodes {
		link := links.at(i)
		late := after != NoTime && link.Time > after
		drawn := (after == NoTime || link.Time == NoTime) && h.random.Float64() < share
		if !late && !drawn || h.heldOut[first+i] || h.visible[node] < 2 || h.visible[link.Node] < 2 {
			continue
		}
		back := h.full.linksOf(link.Node)
		for j, end := back.span(node); j < end; j++ {
			if back.role(j) == link.Role.inverse() {
				h.holdOutLink(node, first+i, after)
				h.holdOutLink(link.Node, h.full.Offsets[link.Node]+j, after)
			}
		}
	}
	return after
}

// queries returns one query for each role of a node's held-out links. It skips the links that have a time up to after.
func (h *holdout) queries(node uint32, after int64) (queries []query) {
	links, first := h.full.linksOf(node), h.full.Offsets[node]
	for i := range links.nodes {
		link := links.at(i)
		if !h.heldOut[first+i] || link.Time <= after && link.Time != NoTime || h.visible[node] == 0 || !h.findable(link.Node) {
			continue
		}
		if h.full.Types[link.Role.Type()].Meaning == Dislike && node%dislikeStride != 0 {
			continue
		}
		at := slices.IndexFunc(queries, func(q query) bool { return q.role == link.Role })
		if at < 0 {
			at, queries = len(queries), append(queries, query{origin: node, role: link.Role})
		}
		queries[at].wanted = append(queries[at].wanted, link.Node)
	}
	return queries
}

// earlier returns the graph without the latest staleShare of its edges. A graph without times is returned unchanged.
func (w *TrainingGraph) earlier() (*TrainingGraph, error) {
	times := sampleTimes(w)
	if times == nil {
		return w, nil
	}
	then := times[int(float64(len(times)-1)*(1-staleShare))]
	old, err := w.without(w.Area, func(i int) (Link, bool) { return w.Links.at(i), w.Links.time(i) <= then })
	if err == nil {
		old.Now = then
	}
	return old, err
}
