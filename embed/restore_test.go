package embed

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

var refinements = []string{refineMean, RefinePaper, refineNone}

func toGonum(m dense.Matrix) *mat.Dense {
	wide := mat.NewDense(m.Rows, m.Cols, nil)
	wide.Apply(func(i, j int, _ float64) float64 { return float64(m.Row(i)[j]) }, wide)
	return wide
}

// randomModel has rows about as long as netmf's.
func randomModel(g *csr.Graph, supernodes, dim int) *Memory {
	m := &Memory{Graph: g, Partition: randomPartition(1, g.Order(), supernodes), Rows: dense.New(supernodes, dim)}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range m.Rows.Data {
		m.Rows.Data[i] = random.Float32() - 0.3
	}
	return m
}

// restoreAll reads every node alone and in a batch, and checks that the two agree.
func restoreAll(t *testing.T, rule Rule, m *Memory, nodes int) (dense.Matrix, []Outcome) {
	t.Helper()
	batch, err := rule.Batch(t.Context(), m, 2)
	if err != nil {
		t.Fatal(err)
	}
	vectors, outcomes := dense.New(nodes, rule.Settings.Dim), make([]Outcome, nodes)
	for u := range nodes {
		lone, batched := vectors.Row(u), make([]float32, vectors.Cols)
		outcomes[u] = rule.Restore(m, uint32(u), lone)
		outcome := batch(uint32(u), batched)
		near := func(x, y float32) bool { return math.Abs(float64(x-y)) <= 1e-5*max(1, math.Abs(float64(x))) }
		if outcome != outcomes[u] || !slices.EqualFunc(lone, batched, near) {
			t.Fatalf("%s: node %d reads %v, %v alone and %v, %v in a batch", rule.Settings.Refine, u, outcomes[u], lone, outcome, batched)
		}
	}
	return vectors, outcomes
}

// filter returns the refinement F as a dense matrix.
func filter(rule Rule, g *csr.Graph) *mat.Dense {
	a := adjacency(g)
	switch rule.Settings.Refine {
	case refineMean:
		f := product(degreePower(a, -1), a)
		for u := range g.Order() {
			f.Set(u, u, selfShare)
		}
		return product(degreePower(f, -1), f)
	case RefinePaper:
		for u := range g.Order() {
			a.Set(u, u, rule.Loop)
		}
		return kernel(a, 0.5, rule.Settings.Hops)
	}
	return power(a, 0)
}

func TestRestorationEqualsTheDenseFormula(t *testing.T) {
	for _, weighted := range []bool{false, true} {
		g := testgraphs.Union(testgraphs.Planted(1, 40, 3, 3, weighted), testgraphs.Star(40))
		m := randomModel(g, 15, 11)
		summary, _, _ := g.Contract(nil, m.Partition, 0)
		for _, refine := range refinements {
			for hops := 1; hops <= 3; hops++ {
				rule := Rule{Settings: Settings{Dim: 11, Refine: refine, Hops: hops}, Loop: g.TypicalWeight()}
				got, _ := restoreAll(t, rule, m, g.Order())
				want := product(filter(rule, g), restoration(g, summary, m.Partition, 1), toGonum(m.Rows))
				if !mat.EqualApprox(toGonum(got), want, 1e-5) {
					t.Errorf("%s, %d hops, weighted %v: not F R E_s", refine, hops, weighted)
				}
			}
		}
	}
}

// A float32 sum of a hub's many equal terms would drift far past the tolerance.
func TestRestorationAtAHub(t *testing.T) {
	m := randomModel(testgraphs.Star(100_000), 1, 4)
	for _, refine := range refinements {
		got, _ := restoreAll(t, Rule{Settings: Settings{Dim: 4, Refine: refine, Hops: 2}, Loop: 1}, m, 2)
		if refine != RefinePaper && !mat.EqualApprox(toGonum(got).RowView(0), toGonum(m.Rows).RowView(0), 1e-5) {
			t.Errorf("%s: the hub reads %v from the one row %v", refine, got.Row(0), m.Rows.Row(0))
		}
	}
}

func TestOutcomes(t *testing.T) {
	g := testgraphs.Union(testgraphs.Clique(2), testgraphs.Clique(2), testgraphs.Isolated(1))
	m := randomModel(g, 5, 3)
	m.Partition.Supernode, m.Missing = []uint32{0, 1, 2, 3, 4}, []bool{false, true, true, true, false}
	for _, refine := range refinements {
		want := []Outcome{Restored, Restored, NotEmbedded, NotEmbedded, NoSignal}
		if refine == refineNone {
			want[1] = NotEmbedded
		}
		vectors, got := restoreAll(t, Rule{Settings: Settings{Dim: 3, Refine: refine, Hops: 2}, Loop: 1}, m, 5)
		for u, outcome := range got {
			if outcome != want[u] || (length(vectors.Row(u)) > 0) != (outcome == Restored) {
				t.Errorf("%s: node %d reads %v, %v; want %v", refine, u, outcome, vectors.Row(u), want[u])
			}
		}
	}
}
