package csr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// entries returns g as a map, and checks that its rows are sorted without repeats.
func entries(t *testing.T, g *Graph) map[[2]uint32]float64 {
	t.Helper()
	all := map[[2]uint32]float64{}
	for u := range uint32(g.Order()) {
		targets, weights := g.Neighbors(u)
		for i, v := range targets {
			if i > 0 && targets[i-1] >= v {
				t.Fatalf("row %d is %v", u, targets)
			}
			all[[2]uint32{u, v}] = Weight(weights, i)
		}
	}
	return all
}

func mustEqual(t *testing.T, what string, got, want map[[2]uint32]float64) {
	t.Helper()
	for at, w := range want {
		if got[at] != w {
			t.Fatalf("%s: %v at %v, want %v", what, got[at], at, w)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d entries, want %d", what, len(got), len(want))
	}
}

func TestBuildAndContractAgreeWithMaps(t *testing.T) {
	const order = 20 // the last number is no node's
	for seed := range uint64(100) {
		random, sum := rand.New(rand.NewPCG(seed, 0)), seed%2 == 0
		var edges Edges
		want := map[[2]uint32]float64{}
		for range seed {
			u, v := random.Uint32N(order-1), random.Uint32N(order-1)
			w := float64(1 + random.Uint64N(1+seed%3))
			if u == v {
				continue
			}
			edges.Add(u, v, w)
			if old := want[[2]uint32{u, v}]; sum {
				w += old
			} else {
				w = max(w, old)
			}
			want[[2]uint32{u, v}], want[[2]uint32{v, u}] = w, w
		}
		g := edges.Graph(order, sum)
		mustEqual(t, "graph", entries(t, g), want)

		p := Partition{Supernode: slices.Repeat([]uint32{None}, order), Count: 1 + random.IntN(order)}
		for u := range order - 1 {
			p.Supernode[u] = random.Uint32N(uint32(p.Count))
		}
		if seed%5 == 0 { // mostly empty supernodes, so that rows are sorted by comparison
			p.Count = 50_000
		}
		wantWeights, wantCounts := map[[2]uint32]float64{}, map[[2]uint32]float64{}
		for at, w := range want {
			at = [2]uint32{p.Supernode[at[0]], p.Supernode[at[1]]}
			wantWeights[at] += w
			wantCounts[at]++
		}
		summary, counts, _ := g.Contract(nil, p, 0)
		mustEqual(t, "summary", entries(t, summary), wantWeights)
		for i, count := range counts {
			summary.Weights[i] = float64(count)
		}
		mustEqual(t, "counts", entries(t, summary), wantCounts)
	}
}

func TestDegreesAndTypicalWeight(t *testing.T) {
	var edges Edges
	edges.Add(0, 1, 1)
	if got := edges.Graph(2, false).TypicalWeight(); got != 1 {
		t.Errorf("unweighted: %v", got)
	}
	edges.Add(1, 2, 100)
	g := edges.Graph(4, false)
	if !slices.Equal(g.Degrees(), []float64{1, 101, 100, 0}) || math.Abs(g.TypicalWeight()-10) > 1e-12 {
		t.Errorf("degrees %v, typical weight %v", g.Degrees(), g.TypicalWeight())
	}
}

func TestBuildAcrossBandsAndBlocks(t *testing.T) {
	for _, order := range []uint32{2, 700, 1 << 16, 300_000} {
		random := rand.New(rand.NewPCG(uint64(order), 0))
		edges, want := Edges{Threads: 3}, map[[2]uint32]float64{}
		for i := range 2*blockEdges + 5 {
			u, v, w := random.Uint32N(order), random.Uint32N(order), float64(1+i%3)
			if i%4 == 0 {
				u = order - 1 // a hub
			}
			if u != v {
				edges.Add(u, v, w)
				want[[2]uint32{u, v}] += w
				want[[2]uint32{v, u}] += w
			}
		}
		mustEqual(t, "graph", entries(t, edges.Graph(int(order), true)), want)
	}
}
