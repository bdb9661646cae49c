package embed

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func jobOn(t testing.TB, summary *csr.Graph, s Settings) Job {
	t.Helper()
	s, err := s.Resolved()
	if err != nil {
		t.Fatal(err)
	}
	return Job{Summary: summary, Nodes: summary.Order(), Settings: s}
}

func trainedRows(t testing.TB, job Job) dense.Matrix {
	t.Helper()
	trained, err := Train(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return trained.Rows
}

// loopedSummary has weights, a diagonal, and an empty last row.
func loopedSummary(supernodes int) *csr.Graph {
	partition := csr.Partition{Count: supernodes + 1}
	for u := range 2 * supernodes {
		partition.Supernode = append(partition.Supernode, uint32(u%supernodes))
	}
	summary, _, _ := testgraphs.Planted(1, 2*supernodes, 5, 3, true).Contract(nil, partition, 0)
	return summary
}

// densePMI computes Eq. 1 of Zhou et al. (2023), which is their Eq. 2 at window 1. Steps past
// computed are taken at their limit.
func densePMI(summary *csr.Graph, window, computed, negatives int) *mat.Dense {
	w := adjacency(summary)
	sum, volume := mat.NewDense(summary.Order(), summary.Order(), nil), mat.Sum(w)
	for tau := 1; tau <= computed; tau++ {
		sum.Add(sum, kernel(w, 1, tau))
	}
	sum.Apply(func(_, _ int, x float64) float64 {
		return math.Log(max(1, (volume*x+float64(window-computed))/float64(window*negatives)))
	}, sum)
	return sum
}

// relativeGap returns ‖got - want‖ / ‖want‖.
func relativeGap(got, want mat.Matrix) float64 {
	var gap mat.Dense
	gap.Sub(got, want)
	return mat.Norm(&gap, 2) / mat.Norm(want, 2)
}

func TestPMIEqualsTheDenseFormula(t *testing.T) {
	summary := loopedSummary(70)
	identity := dense.New(71, 71)
	for i := range 71 {
		identity.Row(i)[i] = 1
	}
	for name, c := range map[string]struct {
		build     func(context.Context, Job) (*pmi, error)
		settings  Settings
		computed  int
		tolerance float64
	}{
		"exact":               {exactPMI, Settings{Window: 10}, 10, 1e-4},
		"exact, b = 2":        {exactPMI, Settings{Window: 3, Negatives: 2}, 3, 1e-4},
		"exact at T = 1":      {exactPMI, Settings{Window: 1}, 1, 1e-4},
		"first step at T = 1": {firstStepPMI, Settings{Window: 1, Negatives: 2}, 1, 1e-4},
		"first step":          {firstStepPMI, Settings{Window: 10}, 1, 1e-4},
		"sampled":             {sampledPMI, Settings{Window: 4, Samples: 20_000}, 4, 0.05},
	} {
		job := jobOn(t, summary, c.settings)
		m, err := c.build(t.Context(), job)
		got := dense.New(71, 71)
		if err != nil || m.Mul(t.Context(), got, identity) != nil {
			t.Fatal(name, err)
		}
		want := densePMI(summary, job.Settings.Window, c.computed, job.Settings.Negatives)
		if gap := relativeGap(toGonum(got), want); !(gap < c.tolerance) {
			t.Errorf("%s: off by %v", name, gap)
		}
	}
}

// Factors are unique only up to a rotation, so their inner products are compared.
func TestFactorEqualsADenseSVD(t *testing.T) {
	summary := loopedSummary(100)
	for _, window := range []int{1, 10} {
		var exact mat.SVD
		if !exact.Factorize(densePMI(summary, window, window, 1), mat.SVDThin) {
			t.Fatal("no SVD")
		}
		var u mat.Dense
		exact.UTo(&u)
		for dim, tolerance := range map[int]float64{5: 0.02, 128: 1e-4} {
			values := exact.Values(nil)
			clear(values[min(dim, len(values)):])
			want := product(&u, mat.NewDiagDense(len(values), values))
			rows, err := factorize(t.Context(), jobOn(t, summary, Settings{Dim: dim, Window: window}), formOf(Settings{Window: window}, summary.Order(), len(summary.Targets)))
			if err != nil {
				t.Fatal(err)
			}
			got := toGonum(rows)
			if gap := relativeGap(product(got, got.T()), product(want, want.T())); !(gap < tolerance) {
				t.Errorf("window %d, dim %d: off by %v", window, dim, gap)
			}
		}
	}
}

func TestQuickLog(t *testing.T) {
	for x := 1.00001; x < 1e300; x *= 1.01 {
		if got, want := float64(quickLog(x)), math.Log(x); math.Abs(got-want) > 1e-5*max(1, want) {
			t.Fatalf("quickLog(%v) = %v, want %v", x, got, want)
		}
	}
}

// netmfForms choose each form of the matrix on a small summary.
var netmfForms = map[string]Settings{
	"exact":      {Dim: 32},
	"first step": {Dim: 32, Window: 1},
	"sampled":    {Dim: 32, Samples: 500},
}

func cosine(x, y []float32) float64 { return float64(simd.Dot(x, y)) / length(x) / length(y) }

func TestNetMFIsRepeatableAndFindsCommunities(t *testing.T) {
	const order, communities = 300, 6
	g := testgraphs.Planted(1, order, communities, 5, true)
	for name, settings := range netmfForms {
		job := jobOn(t, g, settings)
		job.Threads = 1
		rows := trainedRows(t, job)
		job.Threads = 5
		if !slices.Equal(rows.Data, trainedRows(t, job).Data) {
			t.Errorf("%s: the thread count changed the rows", name)
		}
		right := 0
		for u := range order {
			if cosine(rows.Row(u), rows.Row((u+communities)%order)) > cosine(rows.Row(u), rows.Row((u+1)%order)) {
				right++
			}
		}
		if right < order*95/100 {
			t.Errorf("%s: %d of %d nodes are nearer their own community", name, right, order)
		}
	}
}

func TestNetMFIsStableUnderNewEdges(t *testing.T) {
	grown := testgraphs.Planted(2, 400, 20, 8, false)
	var edges csr.Edges
	seen := 0
	testgraphs.EachEdge(grown, func(u, v uint32, weight float64) {
		seen++
		if seen%21 != 0 {
			edges.Add(u, v, weight)
		}
	})
	for name, settings := range netmfForms {
		before := trainedRows(t, jobOn(t, edges.Graph(400, false), settings))
		after := trainedRows(t, jobOn(t, grown, settings))
		var procrustes mat.SVD
		var u, v mat.Dense
		procrustes.Factorize(product(toGonum(after).T(), toGonum(before)), mat.SVDThin)
		procrustes.UTo(&u)
		procrustes.VTo(&v)
		aligned, old := product(toGonum(after), &u, v.T()), toGonum(before)
		cosines := make([]float64, 400)
		for p := range cosines {
			cosines[p] = mat.Dot(aligned.RowView(p), old.RowView(p)) / length(after.Row(p)) / length(before.Row(p))
		}
		slices.Sort(cosines)
		if !(cosines[200] >= 0.95) {
			t.Errorf("%s: the median cosine is %v", name, cosines[200])
		}
	}
}

func TestNetMFTellsSmallComponentsApart(t *testing.T) {
	const large, pairs = 300, 40
	parts := append([]*csr.Graph{testgraphs.Planted(1, large, 30, 4, false)}, slices.Repeat([]*csr.Graph{testgraphs.Clique(2)}, pairs)...)
	for name, settings := range netmfForms {
		rows := trainedRows(t, jobOn(t, testgraphs.Union(parts...), settings))
		for u := large; u < large+2*pairs-2; u += 2 {
			mate, stranger := cosine(rows.Row(u), rows.Row(u+1)), cosine(rows.Row(u), rows.Row(u+2))
			if !(mate > 0.99 && stranger < 0.95 && length(rows.Row(u)) > 0.99*minRowLength) {
				t.Errorf("%s: node %d has length %v, cosine %v to its mate and %v to a stranger", name, u, length(rows.Row(u)), mate, stranger)
			}
		}
	}
}

// Flattening the spectrum of a graph with little structure must not let noise outweigh that structure.
func TestNetMFKeepsTwoCommunitiesApart(t *testing.T) {
	for _, c := range []struct{ order, dim int }{{30, 4096}, {400, 128}} {
		rows := trainedRows(t, jobOn(t, testgraphs.Planted(1, c.order, 2, 8, false), Settings{Dim: c.dim}))
		margin := 0.0
		for u := range c.order - 2 {
			margin += (cosine(rows.Row(u), rows.Row(u+2)) - cosine(rows.Row(u), rows.Row(u+1))) / float64(c.order-2)
		}
		if rows.Cols != c.dim || !(margin > 0.5) {
			t.Errorf("%+v: %d columns; the cosine is %v higher within a community than across", c, rows.Cols, margin)
		}
	}
}

func BenchmarkNetMF(b *testing.B) {
	for _, size := range [][2]int{{4000, 5}, {40_000, 5}, {40_000, 50}} {
		b.Run(fmt.Sprintf("supernodes=%d/degree=%d", size[0], 2*size[1]), func(b *testing.B) {
			job := jobOn(b, testgraphs.Planted(1, size[0], 50, size[1], true), Settings{})
			for b.Loop() {
				trainedRows(b, job)
			}
		})
	}
}
