package summarize

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/generate"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func mustSpread(t *testing.T, g *csr.Graph, goal int, o Options) csr.Partition {
	t.Helper()
	of, _ := components(g)
	p, err := propagateLabels(t.Context(), g, goal, of, o)
	if err != nil {
		t.Fatal(err)
	}
	members := p.Members()
	for q := range uint32(p.Count) {
		nodes, _ := members.Neighbors(q)
		if len(nodes) == 0 || slices.ContainsFunc(nodes, func(u uint32) bool { return of[u] != of[nodes[0]] }) {
			t.Fatalf("supernode %d is empty or spans components: %v", q, nodes)
		}
	}
	return p
}

func TestALargeGraphIsSpreadWithinItsCommunities(t *testing.T) {
	g, community, err := generate.Graph(generate.Settings{Nodes: 80_000, Communities: 200, Degree: 36, Mixing: 0.2, Hub: 30_000, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	result := mustSummarize(t, g, Options{Threads: 1})
	if result.StoppedShort || result.Target >= Target(0, g.Order(), len(g.Targets)/2)/2 || result.Price <= 0 {
		t.Errorf("%d supernodes of %d wanted, at price %v", result.Partition.Count, result.Target, result.Price)
	}
	counts, commonest, placed := map[[2]uint32]int{}, make([]int, result.Partition.Count), 0
	for u, p := range result.Partition.Supernode {
		counts[[2]uint32{p, community[u]}]++
		commonest[p] = max(commonest[p], counts[[2]uint32{p, community[u]}])
	}
	for _, count := range commonest {
		placed += count
	}
	if placed < g.Order()*9/10 {
		t.Errorf("only %d of %d nodes are in a supernode of their community", placed, g.Order())
	}
	if again := mustSummarize(t, g, Options{Threads: 3}); !slices.Equal(again.Partition.Supernode, result.Partition.Supernode) {
		t.Error("the threads changed the partition")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Summarize(ctx, g, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSpreadingOnDegenerateGraphs(t *testing.T) {
	graphs := testgraphs.Degenerate()
	var path csr.Edges
	for u := range uint32(999) {
		path.Add(u+1, u, 1)
	}
	graphs["long path"] = path.Graph(1000, false)
	for name, g := range graphs {
		if goal := g.Order()/50 + 1; g.Order() > 0 {
			if p := mustSpread(t, g, goal, Options{}); p.Count < goal {
				t.Errorf("%s: %d supernodes", name, p.Count)
			}
		}
	}
}

func TestSpreadingFollowsWeightsInAnyUnit(t *testing.T) {
	var edges csr.Edges
	for u := range uint32(600) { // a ring whose heavy edges make pairs
		edges.Add(u, (u+1)%600, float64(1+1023*(1-u%2)))
	}
	g := edges.Graph(600, false)
	p, together := mustSpread(t, g, 150, Options{}), 0
	for u := 0; u < 600; u += 2 {
		if p.Supernode[u] == p.Supernode[u+1] {
			together++
		}
	}
	scaled := mustSpread(t, testgraphs.Reweighted(g, func(w float64) float64 { return w * 0x1p200 }), 150, Options{})
	if together < 240 || !slices.Equal(scaled.Supernode, p.Supernode) {
		t.Errorf("%d of 300 pairs stayed together, or the unit mattered", together)
	}
}

func TestAHubDoesNotGatherItsLeaves(t *testing.T) {
	p := mustSpread(t, testgraphs.Star(10_000), 1000, Options{})
	for q, members := uint32(0), p.Members(); int(q) < p.Count; q++ {
		if members.Len(q) > 11 {
			t.Fatalf("supernode %d has %d members", q, members.Len(q))
		}
	}
}
