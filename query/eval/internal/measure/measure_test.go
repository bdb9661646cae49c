package measure

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSplits(t *testing.T) {
	labels := [][]string{{"a"}, {"b"}, {"a"}, {"b"}, nil}
	for _, c := range []struct {
		splits      []string
		train, test []uint32
	}{
		{[]string{"train", "test", "val", "", "test"}, []uint32{0}, []uint32{1}},
		{[]string{"train", "", "val", "", ""}, []uint32{0}, []uint32{1, 3}},
		{[]string{"test", "", "val", "", ""}, []uint32{1, 3}, []uint32{0}},
	} {
		if got := must(NewClassification(labels, c.splits, seeded())); !slices.Equal(got.Train, c.train) || !slices.Equal(got.Test, c.test) {
			t.Errorf("%q: trains on %v and tests %v", c.splits, got.Train, got.Test)
		}
	}
	c := must(NewClassification(labels, make([]string, 5), seeded()))
	if all := slices.Sorted(slices.Values(slices.Concat(c.Train, c.Test))); len(c.Train) != 2 || !slices.Equal(all, []uint32{0, 1, 2, 3}) {
		t.Errorf("the halves are %v and %v", c.Train, c.Test)
	}
	if _, err := NewClassification(labels, slices.Repeat([]string{"train"}, 5), seeded()); err == nil {
		t.Error("a split without test nodes was accepted")
	}
}

func TestSmoothedNoiseFindsCommunitiesAndNoiseDoesNot(t *testing.T) {
	const n = 400
	labels := make([][]string, n)
	for node := range labels {
		labels[node] = []string{strconv.Itoa(node % 4)}
	}
	c := must(NewClassification(labels, make([]string, n), seeded()))
	smooth := must(SmoothedNoise(t.Context(), testgraphs.Planted(1, n, 4, 5, true), 32, seeded(), 0))
	rough := must(SmoothedNoise(t.Context(), testgraphs.Isolated(n), 32, seeded(), 0))
	if high, low := must(c.Score(t.Context(), smooth, 0)), must(c.Score(t.Context(), rough, 0)); high < 0.9 || low > 0.4 {
		t.Errorf("smoothed noise scores %v and plain noise %v", high, low)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Score(ctx, smooth, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
}

func countComponents(g *csr.Graph) int {
	count, sets := g.Order(), newUnionFind(g.Order())
	testgraphs.EachEdge(g, func(u, v uint32, _ float64) {
		if sets.join(u, v) {
			count--
		}
	})
	return count
}

func TestHidingKeepsComponentsAndWeights(t *testing.T) {
	g := testgraphs.Union(testgraphs.Planted(1, 200, 4, 2, true), testgraphs.Star(20), testgraphs.Isolated(3), testgraphs.Clique(4))
	for share, want := range map[float64]int{0.1: (g.CountPairs() + 5) / 10, 0.99: g.CountPairs() - g.Order() + countComponents(g)} {
		l := must(NewLinkPrediction(g, share, seeded()))
		if l.Hidden.CountPairs() != want || countComponents(l.Kept) != countComponents(g) {
			t.Errorf("hid %d edges, want %d; %d components, want %d", l.Hidden.CountPairs(), want, countComponents(l.Kept), countComponents(g))
		}
		var both csr.Edges
		testgraphs.EachEdge(l.Kept, both.Add)
		testgraphs.EachEdge(l.Hidden, both.Add)
		if whole := both.Graph(g.Order(), true); !slices.Equal(whole.Targets, g.Targets) || !slices.Equal(whole.Weights, g.Weights) {
			t.Error("the kept and the hidden edges do not add up to the graph")
		}
	}
	for _, g := range []*csr.Graph{testgraphs.Isolated(0), testgraphs.Star(5), testgraphs.Clique(5)} {
		if _, err := NewLinkPrediction(g, 0.1, seeded()); err == nil {
			t.Errorf("%v was accepted", g)
		}
	}
}

// pairScorer is a Scorer defined by its Pair.
type pairScorer func(u, v uint32) float32

func (s pairScorer) Pair(u, v uint32) float32 { return s(u, v) }

func (s pairScorer) Rows(scores dense.Matrix, nodes []uint32) {
	for i, u := range nodes {
		for v := range scores.Cols {
			scores.Row(i)[v] = s(u, uint32(v))
		}
	}
}

func TestLinkScores(t *testing.T) {
	g := testgraphs.Planted(1, 200, 10, 4, false)
	l := must(NewLinkPrediction(g, 0.1, seeded()))
	hits := func(s Scorer) float64 { return must(l.Hits(t.Context(), s, 0)) }
	oracle := pairScorer(func(u, v uint32) float32 {
		if targets, _ := g.Neighbors(u); slices.Contains(targets, v) {
			return 1
		}
		return 0
	})
	if l.AUC(oracle) != 1 || hits(oracle) != 1 {
		t.Errorf("an oracle scores %v and %v", l.AUC(oracle), hits(oracle))
	}
	if blind := pairScorer(func(_, _ uint32) float32 { return 0 }); l.AUC(blind) != 0.5 || math.Abs(hits(blind)-10.0/192) > 0.002 {
		t.Errorf("a constant scores %v and %v", l.AUC(blind), hits(blind))
	}
	for _, s := range []Scorer{AdamicAdar(l.Kept), Cosine(must(SmoothedNoise(t.Context(), l.Kept, 16, seeded(), 0)))} {
		if byRows, byPairs := hits(s), hits(pairScorer(s.Pair)); byRows != byPairs || byRows < 0.2 {
			t.Errorf("%T: hits are %v by rows and %v by pairs", s, byRows, byPairs)
		}
	}
	if got := AdamicAdar(testgraphs.Clique(4)).Pair(0, 1); math.Abs(float64(got)-2/math.Log(3)) > 1e-6 {
		t.Errorf("two shared neighbours with three edges each score %v", got)
	}
}
