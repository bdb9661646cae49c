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

func graphOf(order uint32, edges []edge) *TrainingGraph {
	w := &TrainingGraph{Kinds: make([]string, order), Types: []Type{{Meaning: Interest, Factor: 1, Typical: 1}, {Meaning: Interest, Factor: 1, Typical: 1}}, Now: NoTime}
	slices.SortStableFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(min(a.from, a.Node), min(b.from, b.Node)), cmp.Compare(max(a.from, a.Node), max(b.from, b.Node)))
	})
	_ = w.Fill(order, func(add func(uint32, Link)) {
		for _, e := range edges {
			add(e.from, e.Link)
			w.Now = max(w.Now, e.Time)
		}
	})
	return w
}

const users, items, tastes = 120, 60, 3

// shop has users who each have about half of the items of one taste, and a few others. The items are numbered last.
func shop(role Role, timed bool) *TrainingGraph {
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
	return graphOf(users+items, edges)
}

func trained(t *testing.T, w *TrainingGraph, threads int) *Model {
	t.Helper()
	m, err := Train(t.Context(), w, threads, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func ranked(m *Model, w *TrainingGraph, origin uint32, role Role) []Scored {
	s := m.NewSearch(newTrainingView(w), m.Stats.Now)
	defer s.Release()
	s.From(origin, role)
	return slices.Collect(s.Ranking(Options{}))
}

func TestAModelFindsTastesAndIsTheSameOnAnyThreadsAndAfterStorage(t *testing.T) {
	for role, timed := range map[Role]bool{Undirected: false, Outgoing: true} {
		w := shop(role, timed)
		m := trained(t, w, 1)
		stored, _ := m.Encode()
		if other, _ := trained(t, w, 3).Encode(); !bytes.Equal(stored, other) {
			t.Error("the threads change the model")
		}
		decoded, err := Decode(stored)
		if err != nil || m.Scorer.Network == nil || len(m.Regression.Blocks) == 0 {
			t.Fatalf("got %v, or the model lacks a part", err)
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
	full := trained(t, shop(Undirected, false), 1)
	for what, damage := range map[string]func(*Model){
		"offsets":    func(m *Model) { m.Stats.Offsets = m.Stats.Offsets[:3] },
		"types":      func(m *Model) { m.Types = nil },
		"rank":       func(m *Model) { m.SVD.Rank++ },
		"inputs":     func(m *Model) { m.Scorer.Inputs = m.Scorer.Inputs[1:] },
		"regression": func(m *Model) { m.Regression.Blocks = []Block{{Nodes: []uint32{1}}} },
	} {
		m := *full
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
		w := graphOf(uint32(g.Order()), edges)
		m := trained(t, w, 1)
		for origin := range min(w.order(), 5) {
			for _, r := range ranked(m, w, origin, Undirected) {
				if !(math.Abs(float64(r.Score)) < 1e6) || r.Node == origin {
					t.Fatalf("%s: node %d gets %v", name, origin, r)
				}
			}
		}
	}
}

func TestHeldOutEdgesAreGoneFromBothEndsAndAreTheLatest(t *testing.T) {
	for _, timed := range []bool{false, true} {
		w := shop(Outgoing, timed)
		rest, queries, _ := holdOut(w, nil, 0, 100, nil)
		if len(queries) == 0 || rest.Links.Len() < w.Links.Len()*3/4 {
			t.Fatalf("%d queries, and %d of %d links are left", len(queries), rest.Links.Len(), w.Links.Len())
		}
		for _, q := range slices.DeleteFunc(queries, func(q query) bool { return q.session != nil }) {
			all, mine := w.linksOf(q.origin), rest.linksOf(q.origin)
			for _, node := range q.wanted {
				theirs := rest.linksOf(node)
				if !all.has(node, q.role) || mine.has(node, q.role) || theirs.has(q.origin, q.role.inverse()) {
					t.Fatalf("the edge from %d to %d is not held out", q.origin, node)
				}
				if at, _ := all.span(node); timed && all.time(at) <= slices.Max(mine.times) {
					t.Errorf("node %d keeps an edge later than that to %d", q.origin, node)
				}
			}
		}
	}
}

func TestTheStepMatrixGivesTheSameFeaturesAsTheSteps(t *testing.T) {
	for _, role := range []Role{Undirected, Outgoing} {
		w := shop(role, true)
		m := trained(t, w, 1)
		s := m.NewSearch(newTrainingView(w), m.Stats.Now)
		s.From(1, role)
		if !s.stepMatrix.built {
			t.Fatal("there is no matrix")
		}
		for item := range uint32(items) {
			var quick, slow features
			s.stepMatrix.built = true
			s.setFeatures(s.profileOf(users+item), &quick)
			s.stepMatrix.built = false
			s.setFeatures(s.profileOf(users+item), &slow)
			for feature := range quick {
				if math.Abs(float64(quick[feature]-slow[feature])) > 1e-4*math.Abs(float64(slow[feature])) {
					t.Fatalf("feature %d of item %d is %v, not %v", feature, item, quick[feature], slow[feature])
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
	m := trained(t, graphOf(people+5, edges), 1)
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
