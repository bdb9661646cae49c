package ranker

import (
	"cmp"
	"slices"
)

const (
	// maxSessions is how many queries ask as a session, besides the maxExamples others.
	maxSessions = 8000
	// maxSessionEvents is the longest session in training.
	maxSessionEvents = 64
	// maxCuts is how many queries one session gives.
	maxCuts = 8
	// If the graph has too few new sessions, one in sessionEvery of the other queries is asked as a session too.
	sessionEvery = 4
)

// sessions returns queries that ask for the next event of a session. The best sessions are the nodes whose every
// edge is held out: like a real session, they are new, and the graph does not have them. Others are made from queries.
func (h *holdout) sessions(others []query) (queries []query) {
	for node := range h.full.order() {
		if h.visible[node] > 0 || h.full.Offsets[node+1]-h.full.Offsets[node] > maxSessionEvents {
			continue
		}
		events := h.events(node)
		for cut := 1; cut < len(events); cut++ {
			if events[cut].Time != events[cut-1].Time && h.random.IntN(len(events)) < maxCuts {
				queries = h.appendSession(queries, node, events, cut)
			}
		}
	}
	for i := 0; i < len(others) && len(queries) < len(others)/sessionEvery; i++ {
		q := others[i]
		links, first, earliest := h.full.linksOf(q.origin), h.full.Offsets[q.origin], h.full.Now+1
		if links.Len() > maxDegree {
			continue
		}
		for j := range links.nodes {
			if h.heldOut[first+j] && links.time(j) != NoTime {
				earliest = min(earliest, links.time(j))
			}
		}
		events := h.events(q.origin)
		if cut := slices.IndexFunc(events, func(e Event) bool { return e.Time >= earliest }); cut > 0 {
			queries = h.appendSession(queries, q.origin, events, cut)
		}
	}
	return queries
}

// events returns a node's events that have a time, the earliest first.
func (h *holdout) events(node uint32) (events []Event) {
	links := h.full.linksOf(node)
	for i := range links.nodes {
		if link := links.at(i); link.Time != NoTime {
			for _, time := range append(slices.Clip(h.history.earlier(node, link)), link.Time) {
				events = append(events, Event{link.Node, link.Role, 1, time})
			}
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Time, b.Time) })
	return events
}

// appendSession appends a query for the events at the time of events[cut], given those before.
func (h *holdout) appendSession(queries []query, node uint32, events []Event, cut int) []query {
	next := events[cut]
	q := query{origin: node, role: next.Role, session: events[max(cut-maxSessionEvents, 0):cut], last: events[cut-1].Time, extra: true}
	for _, e := range events[cut:] {
		if e.Time == next.Time && e.Role == next.Role && h.findable(e.Node) && !slices.Contains(q.wanted, e.Node) {
			q.wanted = append(q.wanted, e.Node)
		}
	}
	if q.wanted == nil || h.full.Types[next.Role.Type()].Meaning != Interest {
		return queries
	}
	return append(queries, q)
}

// fromQuery sets the origin to a query's node, or to its session.
func (s *Search) fromQuery(q query) {
	if q.session == nil {
		s.From(q.origin, q.role)
		return
	}
	links := s.basketLinks(slices.Clone(q.session), q.last)
	s.fromLinks(q.origin, s.profileOf(q.origin).kind, &links, q.role)
}
