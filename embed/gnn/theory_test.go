package gnn

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// restorationError returns both sides of Eq. 15 of Zhou et al. (2023), and ‖E‖, for that many ReLU layers
// without bias and features in the range of R:
//
//	‖E − R E_s‖ ≤ C^K √(2 KL(A ‖ A_r)) Π‖W‖ ‖X‖
func restorationError(t *testing.T, g *csr.Graph, supernodes, layers int) (gap, bound, size float64) {
	settings := embed.Settings{Model: "gcn", Layers: layers + 1, Dim: 6, Scale: "none"}
	coarse, whole := newJob(t, g, supernodes, 1, settings), newJob(t, g, g.Order(), 1, settings)
	random, seeds := rand.New(rand.NewPCG(7, 8)), newSparseRows(4, 0)
	for range supernodes {
		for j := range uint32(seeds.Cols) {
			seeds.put(j, random.NormFloat64())
		}
		seeds.endRow()
	}
	features := product(newConvolution(must(newTask(coarse))).restoration, seeds.Sparse)
	coarse.Data.Features, whole.Data.Features = features, features
	var c *convolution
	var results []dense.Matrix
	for _, job := range []embed.Job{coarse, whole} {
		c = newConvolution(must(newTask(job)))
		if err := c.initialize(1); err != nil { // the same weights both times, and biases of zero
			t.Fatal(err)
		}
		hidden, _ := c.forward(nil)
		results = append(results, evaluate(spread(&operator{Sparse: c.restoration}, hidden)))
	}
	bound = math.Sqrt(2*reconstructionKL(g, coarse.Data)) * norm(features.Values)
	for _, layer := range c.layers[:layers] {
		bound *= norm(c.graph.Values) * norm(layer.thetas[0].leaf.Data) // C = √Σ(1 − λ)² is the norm of Â
	}
	return distance(results[0].Data, results[1].Data), bound, norm(results[1].Data)
}

// reconstructionKL is KL(Ã ‖ Ã_r) for Ã = A + I, where Ã_r(i, j) = d_i/d_p · W_pq · d_j/d_q.
func reconstructionKL(g *csr.Graph, data *embed.Data) (kl float64) {
	each := func(visit func(i, j uint32, weight float64)) {
		for i := range uint32(g.Order()) {
			visit(i, i, 1)
			targets, weights := g.Neighbors(i)
			for at, j := range targets {
				visit(i, j, csr.Weight(weights, at)/data.Loop)
			}
		}
	}
	of, degree, volume, w := data.Partition.Supernode, map[uint32]float64{}, map[uint32]float64{}, map[[2]uint32]float64{}
	each(func(i, j uint32, weight float64) {
		degree[i] += weight
		volume[of[i]] += weight
		w[[2]uint32{of[i], of[j]}] += weight
	})
	each(func(i, j uint32, weight float64) {
		kl += weight * math.Log(weight/(degree[i]/volume[of[i]]*w[[2]uint32{of[i], of[j]}]*degree[j]/volume[of[j]]))
	})
	return max(kl, 0)
}

func TestRestorationIsExactWhereTheGraphEqualsItsReconstruction(t *testing.T) {
	const order, supernodes = 23, 5
	var edges csr.Edges // cliques of unequal sizes, each joined wholly to the next
	for u := range uint32(order) {
		for v := range u {
			if apart := int(u%supernodes) - int(v%supernodes); apart*apart <= 1 {
				edges.Add(u, v, 1)
			}
		}
	}
	for layers := 1; layers <= 3; layers++ {
		if gap, _, size := restorationError(t, edges.Graph(order, false), supernodes, layers); !(gap < 1e-5*size) {
			t.Errorf("%d layers: the error is %v in %v", layers, gap, size)
		}
	}
}

func TestRestorationErrorIsBounded(t *testing.T) {
	for seed := range 12 {
		g := testgraphs.Planted(uint64(seed), 20+seed, 3, 3, seed%2 == 0)
		if gap, bound, _ := restorationError(t, g, 4+seed, 1+seed%3); !(gap > 0 && gap <= bound) {
			t.Errorf("graph %d: the error is %v, and its bound %v", seed, gap, bound)
		}
	}
}

func TestChebyshevFiltersFollowTheirRecurrence(t *testing.T) {
	g := testgraphs.Planted(1, 12, 2, 2, true)
	c := must(newSignalClassifier(g, 2, SignalOptions{ChebOrder: 4}))
	signal := dense.New(g.Order(), 1)
	signal.Data[3], signal.Data[7] = 1, -2
	basis := c.basis([][]float32{signal.Data})
	for k := range basis.Cols {
		terms, column := make([]*expr, basis.Cols), make([]float32, basis.Rows)
		for i := range terms {
			terms[i] = constant(dense.New(g.Order(), 1))
		}
		for i := range column {
			column[i] = basis.Row(i)[k]
		}
		terms[k] = constant(signal)
		if got := evaluate(chebyshev(c.stages[0].graph, terms)); distance(got.Data, column) > 1e-5 {
			t.Errorf("T_%d gives %v, want %v", k, got.Data, column)
		}
	}
}

func TestThePerceptronGivesWhatTheRowOfAnIsolatedNodeWould(t *testing.T) {
	t.Parallel()
	const nodes = 24
	g := testgraphs.Union(testgraphs.Planted(1, nodes-4, 2, 2, true), testgraphs.Isolated(4))
	for _, settings := range []embed.Settings{{Model: "gcn"}, {Model: "chebnet", ChebOrder: 3, Layers: 3}} {
		settings.Dim, settings.Epochs = 6, 5
		job := newJob(t, g, nodes, 1, settings)
		trained := must(train(t.Context(), job))
		for node := nodes - 4; node < nodes; node++ {
			vector, scores := trained.Network.Perceptron.Apply(job.Data.Features.Row(node))
			if d := distance(vector, trained.Rows.Row(node)) + distance(scores, trained.Scores.Row(node)); !(d < 1e-4) || norm(scores) == 0 {
				t.Errorf("%s: node %d is %v from its rows", settings.Model, node, d)
			}
		}
	}
}
