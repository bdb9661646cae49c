package summarize

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// directKL compares every edge with its reconstruction d_i d_j W_pq / (D_p D_q).
func directKL(g *csr.Graph, partition csr.Partition) float64 {
	summary, _, _ := g.Contract(nil, partition, 0)
	kl := 0.0
	testgraphs.EachEdge(g, func(u, v uint32, w float64) {
		p, q := partition.Supernode[u], partition.Supernode[v]
		rebuilt := weightOf(summary, p, q) * g.Degree(u) / summary.Degree(p) * g.Degree(v) / summary.Degree(q)
		kl += 2 * w * math.Log(w/rebuilt)
	})
	return kl
}

func weightOf(g *csr.Graph, p, q uint32) float64 {
	targets, weights := g.Neighbors(p)
	return (&cursor{targets, weights}).seek(q)
}

func scoreFromScratch(s Score, g *csr.Graph, partition csr.Partition) float64 {
	summary, _, _ := g.Contract(nil, partition, 0)
	total := directKL(g, partition) / s.unit
	for p := range uint32(summary.Order()) {
		targets, _ := summary.Neighbors(p)
		below, _ := slices.BinarySearch(targets, p)
		total += s.superedgeCost * float64(len(targets)-below)
	}
	return total
}

func supernodeGroup(summary *csr.Graph, p uint32) Group {
	targets, weights := summary.Neighbors(p)
	return Group{Volume: summary.Degree(p), Inner: weightOf(summary, p, p), Targets: targets, Weights: weights}
}

// moved returns the partition with the chosen nodes in supernode q, which may be a new one.
func moved(partition csr.Partition, q uint32, chosen func(node, supernode uint32) bool) csr.Partition {
	after := csr.Partition{Supernode: slices.Clone(partition.Supernode), Count: partition.Count + 1}
	for u, p := range partition.Supernode {
		if chosen(uint32(u), p) {
			after.Supernode[u] = q
		}
	}
	return after
}

// only returns the group with just the entries for targets.
func only(g Group, targets []uint32) Group {
	cut := Group{Volume: g.Volume, Inner: g.Inner}
	for i, x := range g.Targets {
		if slices.Contains(targets, x) {
			cut.Targets, cut.Weights = append(cut.Targets, x), append(cut.Weights, g.Weights[i])
		}
	}
	return cut
}

func randomPartition(random *rand.Rand, nodes, count int) csr.Partition {
	partition := csr.Partition{Supernode: make([]uint32, nodes), Count: count}
	for u := range partition.Supernode {
		partition.Supernode[u] = random.Uint32N(uint32(count))
	}
	return partition
}

func TestRisesEqualTheScoreFromScratch(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		g := testgraphs.Planted(seed, 24, 3, 1+random.IntN(4), seed%3 > 0)
		if seed%3 == 2 {
			g = testgraphs.Reweighted(g, func(w float64) float64 { return w * 1e60 })
		}
		partition := randomPartition(random, g.Order(), 2+random.IntN(20))
		summary, _, _ := g.Contract(nil, partition, 0)
		s := NewScore(partition.Count, g.TypicalWeight())
		u, alone := random.Uint32N(uint32(g.Order())), uint32(partition.Count)
		p := partition.Supernode[u]
		q := (p + 1 + random.Uint32N(alone-1)) % alone
		isNode := func(node, _ uint32) bool { return node == u }
		split, _, _ := g.Contract(nil, moved(partition, alone, isNode), 0)
		node, from, to := supernodeGroup(split, alone), supernodeGroup(summary, p), supernodeGroup(summary, q)

		before := scoreFromScratch(s, g, partition)
		check := func(name string, got float64, after csr.Partition) {
			if want := scoreFromScratch(s, g, after) - before; !(math.Abs(got-want) < 1e-8) {
				t.Fatalf("seed %d: %s = %v, but the score rose by %v", seed, name, got, want)
			}
		}
		check("Join", s.Join(from, to, p, q), moved(partition, q, func(_, at uint32) bool { return at == p }))
		check("Leave", s.Leave(node, only(from, node.Targets), p), moved(partition, alone, isNode))
		check("Move", s.Move(node, from, to, p, q), moved(partition, q, isNode))
		check("Move on cut lists", s.Move(node, only(from, node.Targets), only(to, node.Targets), p, q), moved(partition, q, isNode))
	}
}

func TestScoreDoesNotAllocate(t *testing.T) {
	g := testgraphs.Planted(1, 30, 2, 5, true)
	s, a, b, c := NewScore(30, 1), supernodeGroup(g, 0), supernodeGroup(g, 2), supernodeGroup(g, 4)
	if n := testing.AllocsPerRun(10, func() { _ = s.Join(a, b, 0, 2) + s.Leave(a, b, 2) + s.Move(a, b, c, 2, 4) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestMeasure(t *testing.T) {
	for seed := range uint64(20) {
		g := testgraphs.Planted(seed, 50, 3, 3, seed%2 == 0)
		partition := randomPartition(rand.New(rand.NewPCG(seed, 2)), 50, 12)
		summary, _, _ := g.Contract(nil, partition, 0)
		got := Measure(g, summary)
		if want := directKL(g, partition); math.Abs(got.KL-want) > 1e-8 {
			t.Errorf("seed %d: KL = %v, want %v", seed, got.KL, want)
		}
		heavy := testgraphs.Reweighted(g, func(w float64) float64 { return 1000 * w })
		summary, _, _ = heavy.Contract(nil, partition, 0)
		scaled := Measure(heavy, summary)
		if math.Abs(scaled.KL/got.KL-1000) > 1e-6 || math.Abs(scaled.DescriptionLength-got.DescriptionLength) > 1e-6 {
			t.Errorf("seed %d: %+v became %+v under 1000 times the weights", seed, got, scaled)
		}
	}
}

func TestDescriptionLengthOfOneEdge(t *testing.T) {
	g := testgraphs.Clique(2)
	summary, _, _ := g.Contract(nil, csr.Partition{Supernode: []uint32{0, 0}, Count: 1}, 0)
	// 3 L(s=1) + 2 L(d=1) + L(e=1) + B(1, 1) + L(W=2), and each direction is rebuilt as a half.
	want := 7*math.Log2(2.865064) + 1 + 2*math.Ln2
	if got := Measure(g, summary).DescriptionLength; math.Abs(got-want) > 1e-5 {
		t.Errorf("got %v, want %v", got, want)
	}
}
