package ranker

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

type edge struct {
	from uint32
	Link
}

func wholeOf(order uint32, edges []edge) *Whole {
	w := &Whole{Kinds: make([]string, order), Types: []Type{{Interest, 1, 1}, {Interest, 1, 1}}, Now: NoTime}
	slices.SortStableFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(min(a.from, a.Node), min(b.from, b.Node)), cmp.Compare(max(a.from, a.Node), max(b.from, b.Node)))
	})
	w.Fill(order, func(add func(uint32, Link)) {
		for _, e := range edges {
			add(e.from, e.Link)
			w.Now = max(w.Now, e.Time)
		}
	})
	return w
}

const users, items, tastes = 120, 60, 3

// shop has users who each have about half of the items of one taste, and a few others. The items are numbered last.
func shop(role Role, timed bool) *Whole {
	var edges []edge
	random := rand.New(rand.NewPCG(1, 0))
	for user := range uint32(users) {
		for item := range uint32(items) {
			if chance := random.Float64(); chance < 0.03 || item%tastes == user%tastes && chance < 0.5 {
				link := Link{users + item, role, float32(1 + random.IntN(2)), NoTime}
				if timed {
					link.Time = random.Int64N(1e9)
				}
				edges = append(edges, edge{user, link})
			}
		}
	}
	return wholeOf(users+items, edges)
}

func fitted(t *testing.T, w *Whole, threads int) *Model {
	t.Helper()
	m, err := Fit(t.Context(), w, threads, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func ranked(m *Model, w *Whole, origin uint32, role Role) []Scored {
	s := m.Survey(newMemory(w), m.Census.Now)
	defer s.Release()
	s.From(origin, role)
	return slices.Collect(s.Ranking(Wish{}))
}

func TestAFitFindsTastesAndIsTheSameOnAnyThreadsAndAfterStorage(t *testing.T) {
	for role, timed := range map[Role]bool{Undirected: false, Outgoing: true} {
		w := shop(role, timed)
		m := fitted(t, w, 1)
		stored, _ := m.Encode()
		if other, _ := fitted(t, w, 3).Encode(); !bytes.Equal(stored, other) {
			t.Error("the threads change the model")
		}
		decoded, err := Decode(stored)
		if err != nil || m.Scorer.Network == nil || len(m.Regression.Catalogues) == 0 {
			t.Fatalf("got %v, or the fit lacks a part", err)
		}
		for user := range uint32(20) {
			got := ranked(m, w, user, role)
			if !slices.Equal(got, ranked(decoded, w, user, role)) {
				t.Errorf("user %d gets another list from the stored model", user)
			}
			if slices.ContainsFunc(got[:3], func(r Scored) bool { return r.Node < users || r.Node%tastes != user%tastes }) {
				t.Errorf("user %d gets %v", user, got[:3])
			}
			if !slices.IsSortedFunc(got, func(a, b Scored) int { return cmp.Compare(b.Score, a.Score) }) {
				t.Errorf("user %d's scores rise", user)
			}
		}
	}
}

func TestDecodeRefusesPartsThatDisagree(t *testing.T) {
	whole := fitted(t, shop(Undirected, false), 1)
	for what, damage := range map[string]func(*Model){
		"offsets":    func(m *Model) { m.Census.Offsets = m.Census.Offsets[:3] },
		"types":      func(m *Model) { m.Types = nil },
		"rank":       func(m *Model) { m.Spectrum.Rank++ },
		"inputs":     func(m *Model) { m.Scorer.Inputs = m.Scorer.Inputs[1:] },
		"regression": func(m *Model) { m.Regression.Catalogues = []Catalogue{{Nodes: []uint32{1}}} },
	} {
		m := *whole
		damage(&m)
		stored, _ := m.Encode()
		if _, err := Decode(stored); err == nil {
			t.Errorf("a model with wrong %s is accepted", what)
		}
	}
}

func TestDegenerateGraphsGetFiniteScores(t *testing.T) {
	for name, g := range testgraphs.Degenerate() {
		var edges []edge
		testgraphs.EachEdge(g, func(u, v uint32, weight float64) {
			edges = append(edges, edge{u, Link{v, Undirected, Strength(weight, 1), NoTime}})
		})
		w := wholeOf(uint32(g.Order()), edges)
		m := fitted(t, w, 1)
		for origin := range min(w.order(), 5) {
			for _, r := range ranked(m, w, origin, Undirected) {
				if !(math.Abs(float64(r.Score)) < 1e6) || r.Node == origin {
					t.Fatalf("%s: node %d gets %v", name, origin, r)
				}
			}
		}
	}
}

func TestHiddenEdgesAreGoneFromBothEndsAndAreTheLatest(t *testing.T) {
	for _, timed := range []bool{false, true} {
		w := shop(Outgoing, timed)
		rest, questions := hide(w, 0, 100)
		if len(questions) == 0 || rest.Links.Len() < w.Links.Len()*3/4 {
			t.Fatalf("%d questions, and %d of %d links are left", len(questions), rest.Links.Len(), w.Links.Len())
		}
		for _, q := range questions {
			all, mine := w.linksOf(q.origin), rest.linksOf(q.origin)
			for _, node := range q.wanted {
				theirs := rest.linksOf(node)
				if !all.has(node, q.role) || mine.has(node, q.role) || theirs.has(q.origin, q.role.inverse()) {
					t.Fatalf("the edge from %d to %d is not hidden", q.origin, node)
				}
				if at, _ := all.span(node); timed && all.time(at) <= slices.Max(mine.times) {
					t.Errorf("node %d keeps an edge later than that to %d", q.origin, node)
				}
			}
		}
	}
}

func TestTheTableOfCrossingsGivesTheTermsThatTheStepsDo(t *testing.T) {
	for _, role := range []Role{Undirected, Outgoing} {
		w := shop(role, true)
		m := fitted(t, w, 1)
		s := m.Survey(newMemory(w), m.Census.Now)
		if s.From(1, role); !s.crossings.tabulated {
			t.Fatal("there is no table")
		}
		for item := range uint32(items) {
			var quick, slow terms
			s.crossings.tabulated = true
			s.describe(s.portrait(users+item), &quick)
			s.crossings.tabulated = false
			s.describe(s.portrait(users+item), &slow)
			for term := range quick {
				if math.Abs(float64(quick[term]-slow[term])) > 1e-4*math.Abs(float64(slow[term])) {
					t.Fatalf("term %d of item %d is %v, not %v", term, item, quick[term], slow[term])
				}
			}
		}
		s.Release()
	}
}

func TestTheRegressionSharesTheCreditOfTwins(t *testing.T) {
	// Items 0 and 1 always come together, and half the time with 2. Item 3 has no twin, and comes with 4 as often.
	const people = 80
	var edges []edge
	for user := range uint32(people) {
		for _, item := range [][]uint32{{0, 1}, {0, 1, 2}, {3}, {3, 4}}[user%4] {
			edges = append(edges, edge{user, Link{people + item, Outgoing, 1, NoTime}})
		}
	}
	m := fitted(t, wholeOf(people+5, edges), 1)
	weight := func(from, to uint32) float32 {
		return m.Regression.predict([]predictor{{m.columnOf(people+from, Incoming), 1}}, m.columnOf(people+to, Incoming))
	}
	if twin, alone, unrelated := weight(0, 2), weight(3, 4), weight(0, 4); !(0 < twin && twin < 0.9*alone) || unrelated != 0 {
		t.Errorf("a twin adds %v, an item alone %v, and an unrelated one %v", twin, alone, unrelated)
	}
}

func TestAQueueYieldsByScoreAndThenByNumber(t *testing.T) {
	var q queue
	var want []Scored
	random := rand.New(rand.NewPCG(1, 0))
	for node := range uint32(200) {
		want = append(want, Scored{node, float32(random.IntN(21)-10) / 4})
		q.push(node, want[node].Score)
	}
	slices.SortStableFunc(want, func(a, b Scored) int { return cmp.Compare(b.Score, a.Score) })
	for _, next := range want {
		if got := q.pop(); got != next {
			t.Fatalf("got %v, not %v", got, next)
		}
	}
}
