package summarize

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// mustSummarize also checks what holds of every result.
func mustSummarize(t testing.TB, g *csr.Graph, o Options) Result {
	t.Helper()
	result, err := Summarize(t.Context(), g, o)
	if err != nil {
		t.Fatal(err)
	}
	next := uint32(0)
	for u, p := range result.Partition.Supernode {
		if (g.Len(uint32(u)) == 0) != (p == csr.None) {
			t.Fatalf("node %d has %d edges and the supernode %d", u, g.Len(uint32(u)), p)
		}
		if p == csr.None {
			continue
		}
		if p > next {
			t.Fatalf("node %d is in supernode %d before any is in %d", u, p, next)
		}
		next = max(next, p+1)
	}
	if count := result.Partition.Count; int(next) != count || count < result.Target || result.StoppedShort != (count > result.Target) {
		t.Fatalf("%d supernodes in use, Count %d, Target %d, StoppedShort %v", next, count, result.Target, result.StoppedShort)
	}
	return result
}

func TestFindsPlantedCommunities(t *testing.T) {
	g := testgraphs.Planted(1, 600, 6, 10, true)
	result := mustSummarize(t, g, Options{Ratio: 0.2})
	if result.Partition.Count != 120 || result.Price <= 0 {
		t.Errorf("%d supernodes at price %v", result.Partition.Count, result.Price)
	}
	members, strays := result.Partition.Members(), 0
	for u, p := range result.Partition.Supernode {
		if nodes, _ := members.Neighbors(p); int(nodes[0])%6 != u%6 {
			strays++
		}
	}
	if strays > 30 {
		t.Errorf("%d of 600 nodes are with another community", strays)
	}
	control := directKL(g, randomPartition(rand.New(rand.NewPCG(1, 1)), 600, 120))
	if kl := directKL(g, result.Partition); kl > 0.8*control {
		t.Errorf("KL is %v, and %v for a random partition", kl, control)
	}
}

func TestOnlyTheSeedDecides(t *testing.T) {
	g := testgraphs.Planted(2, 1500, 5, 3, false)
	partition := func(g *csr.Graph, seed uint64, threads int) []uint32 {
		return mustSummarize(t, g, Options{Ratio: 0.2, Seed: seed, Threads: threads}).Partition.Supernode
	}
	want := partition(g, 1, 1)
	if !slices.Equal(partition(g, 1, 7), want) {
		t.Error("the thread count changed the partition")
	}
	if !slices.Equal(partition(testgraphs.Reweighted(g, func(float64) float64 { return 1e-50 }), 1, 1), want) {
		t.Error("the unit of weight changed the partition")
	}
	if slices.Equal(partition(g, 2, 1), want) {
		t.Error("the seed did not change the partition")
	}
}

func TestTarget(t *testing.T) {
	for _, c := range []struct {
		ratio              float64
		nodes, edges, want int
	}{
		{0, 0, 0, 0}, {0, 800, 3000, 800}, {0, 100_000, 300_000, 20_000},
		{1, 77, 100, 77}, {0.2, 100, 300, 20}, {1e-9, 100, 300, 1}, {0.5, 0, 0, 0},
	} {
		if got := Target(c.ratio, c.nodes, c.edges); got != c.want {
			t.Errorf("Target(%v, %d, %d) = %d, want %d", c.ratio, c.nodes, c.edges, got, c.want)
		}
	}
	for nodes := range 60_000 {
		if Target(0, nodes+1, 40_000) < Target(0, nodes, 40_000) || Target(0, nodes+1, 5*nodes+5) < Target(0, nodes, 5*nodes) {
			t.Fatalf("Target falls after %d nodes", nodes)
		}
	}
}

func TestTinyComponentsDoNotCollapseTheRest(t *testing.T) {
	parts := []*csr.Graph{testgraphs.Planted(3, 1000, 5, 4, false), testgraphs.Isolated(500)}
	g := testgraphs.Union(append(parts, slices.Repeat([]*csr.Graph{testgraphs.Clique(2)}, 500)...)...)
	for ratio, least := range map[float64]int{0.1: 50, 0: 1000} {
		result := mustSummarize(t, g, Options{Ratio: ratio})
		if large := int(result.Partition.Supernode[1500]); !result.StoppedShort || large < least*9/10 {
			t.Errorf("ratio %v: the large component has %d supernodes; StoppedShort is %v", ratio, large, result.StoppedShort)
		}
	}
}

func TestHub(t *testing.T) {
	result := mustSummarize(t, testgraphs.Star(30_000), Options{Ratio: 0.01})
	if result.StoppedShort || result.Partition.Members().Len(0) != 1 {
		t.Errorf("%d supernodes, and %d nodes in the hub's", result.Partition.Count, result.Partition.Members().Len(0))
	}
}

func TestDegenerateGraphs(t *testing.T) {
	for name, g := range testgraphs.Degenerate() {
		for _, ratio := range []float64{0, 1e-9, 0.3, 1} {
			result := mustSummarize(t, g, Options{Ratio: ratio})
			summary, _, _ := g.Contract(nil, result.Partition, 0)
			q := Measure(g, summary)
			if sum := q.KL + q.DescriptionLength + result.Price; math.IsNaN(sum) || math.IsInf(sum, 0) || q.KL < 0 {
				t.Errorf("%s at %v: %+v, price %v", name, ratio, q, result.Price)
			}
			if whole := ratio == 0 || ratio == 1; whole && (result.Partition.Count != g.CountLinked() || q.KL != 0) {
				t.Errorf("%s at %v was not left whole", name, ratio)
			}
		}
	}
}

func TestBadRatio(t *testing.T) {
	for _, ratio := range []float64{-0.1, 1.1, math.NaN(), math.Inf(1)} {
		if _, err := Summarize(t.Context(), testgraphs.Star(3), Options{Ratio: ratio}); err == nil {
			t.Errorf("ratio %v was accepted", ratio)
		}
	}
}

func TestCancelMidway(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stop := func(_ string, done, _ int) {
		if done > 0 {
			cancel()
		}
	}
	_, err := Summarize(ctx, testgraphs.Planted(1, 500, 2, 3, false), Options{Ratio: 0.1, Progress: stop})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkSummarize(b *testing.B) {
	run := func(name string, build func() *csr.Graph) {
		b.Run(name, func(b *testing.B) {
			g := build()
			for b.Loop() {
				mustSummarize(b, g, Options{Ratio: 0.2})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(g.Targets)/2), "ns/edge")
		})
	}
	for _, nodes := range []int{20_000, 200_000} {
		run(fmt.Sprint("planted/", nodes), func() *csr.Graph { return testgraphs.Planted(1, nodes, 50, 10, false) })
	}
	run("hub", func() *csr.Graph { return testgraphs.Star(1_000_000) })
}
