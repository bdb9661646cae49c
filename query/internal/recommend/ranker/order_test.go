package ranker

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// walks has sessions that each step through a few items of a ring, one a minute, and tend to stay on an even item.
// The items are numbered first.
func walks() *TrainingGraph {
	const sessions, minute = 1500, 60_000
	var edges []edge
	random := rand.New(rand.NewPCG(1, 0))
	for session := range uint32(sessions) {
		item, time := random.Uint32N(items), int64(session)*minute
		for range 2 + random.IntN(4) {
			item, time = (item+1)%items, time+minute
			count := 1.0
			for item%2 == 0 && count < 3 && random.Float64() < 0.9/count/count {
				count, time = count+1, time+minute
			}
			edges = append(edges, edge{items + session, Link{item, Outgoing, Strength(count, 1), time}})
		}
	}
	w := graphOf(items+sessions, edges)
	for item := range items {
		w.Kinds[item] = "item"
	}
	return w
}

func TestASessionGetsWhatComesNextOrARepeat(t *testing.T) {
	t.Parallel()
	w := walks()
	m := trained(t, w, 1)
	s := m.NewSearch(newTrainingView(w), m.Stats.Now)
	defer s.Release()
	for _, c := range []struct {
		session []uint32
		known   bool
		want    uint32
	}{
		{[]uint32{11, 31}, true, 32},
		{[]uint32{31, 11}, true, 12},
		{[]uint32{9, 10}, true, 10},
		{[]uint32{9, 10}, false, 11},
		{[]uint32{9, 10, 10, 10}, true, 11},
	} {
		var events []Event
		for i, node := range c.session {
			events = append(events, Event{node, Outgoing, 1, int64(i)})
		}
		s.FromBasket(events, Outgoing)
		if got := slices.Collect(s.Ranking(Options{Known: c.known})); got[0].Node != c.want {
			t.Errorf("%v with known = %t gets %v, and should get %d first", c.session, c.known, got[:3], c.want)
		}
	}
}

func TestCountsAreRepeatsAndRatingsAreNot(t *testing.T) {
	t.Parallel()
	w := walks()
	if !markCounted(w)[0].Counted {
		t.Error("the counts are not taken for counts")
	}
	for i := range w.Links.strengths {
		w.Links.strengths[i] = Strength([]float64{1, 2, 3, 3, 4, 4, 4, 5, 5}[i%9], 1)
	}
	if markCounted(w)[0].Counted {
		t.Error("the ratings are taken for counts")
	}
}

func TestHoldingOutARepeatKeepsTheSameEdgeAtBothEnds(t *testing.T) {
	t.Parallel()
	w := walks()
	w.Types = markCounted(w)
	rest, _, _ := holdOut(w, newHistory(w), 0, 500, nil)
	reduced := 0
	for node := range rest.order() {
		links, all := rest.linksOf(node), w.linksOf(node)
		for i, other := range links.nodes {
			link, back := links.at(i), rest.linksOf(other)
			j, end := back.span(node)
			if j == end || back.at(j) != (Link{node, link.Role.inverse(), link.Strength, link.Time}) {
				t.Fatalf("node %d has %v, and its other end does not", node, link)
			}
			if k, _ := all.span(other); link != all.at(k) {
				reduced++
				if link.Strength >= all.strength(k) || link.Time >= all.time(k) {
					t.Fatalf("%v became %v", all.at(k), link)
				}
			}
		}
	}
	if reduced == 0 {
		t.Error("no repeat was held out")
	}
}
