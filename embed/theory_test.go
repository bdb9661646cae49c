package embed

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func adjacency(g *csr.Graph) *mat.Dense {
	a := mat.NewDense(g.Order(), g.Order(), nil)
	for u := range uint32(g.Order()) {
		targets, weights := g.Neighbors(u)
		for i, v := range targets {
			a.Set(int(u), int(v), csr.Weight(weights, i))
		}
	}
	return a
}

// degreePower returns D^power for a's row sums D.
func degreePower(a *mat.Dense, power float64) *mat.DiagDense {
	d := mat.NewDiagDense(a.RawMatrix().Rows, nil)
	for i := range d.Diag() {
		if degree := mat.Sum(a.RowView(i)); degree > 0 {
			d.SetDiag(i, math.Pow(degree, power))
		}
	}
	return d
}

func product(factors ...mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Product(factors...)
	return &m
}

func power(a mat.Matrix, n int) *mat.Dense {
	var m mat.Dense
	m.Pow(a, n)
	return &m
}

// kernel returns (D^-c A D^(c-1))^τ D^(1-2c).
func kernel(a *mat.Dense, c float64, tau int) *mat.Dense {
	return product(power(product(degreePower(a, -c), a, degreePower(a, c-1)), tau), degreePower(a, 1-2*c))
}

// restoration returns R, with R(i, p) = (d_i / D_p)^(1-c) for node i in supernode p.
func restoration(g, summary *csr.Graph, partition csr.Partition, c float64) *mat.Dense {
	r := mat.NewDense(g.Order(), partition.Count, nil)
	for u, p := range partition.Supernode {
		r.Set(u, int(p), math.Pow(g.Degree(uint32(u))/summary.Degree(p), 1-c))
	}
	return r
}

// randomPartition leaves no supernode empty.
func randomPartition(seed uint64, nodes, count int) csr.Partition {
	partition := csr.Partition{Count: count}
	for _, place := range rand.New(rand.NewPCG(seed, 1)).Perm(nodes) {
		partition.Supernode = append(partition.Supernode, uint32(place%count))
	}
	return partition
}

// Lemma 1 of Zhou et al. (2023): the kernel of the reconstructed graph is R K(summary) Rᵀ.
func TestKernelOfTheReconstruction(t *testing.T) {
	for seed := range uint64(10) {
		g := testgraphs.Planted(seed, 30, 3, 4, seed%2 == 0)
		partition := randomPartition(seed, 30, 3+int(seed))
		summary, _, _ := g.Contract(nil, partition, 0)
		q := restoration(g, summary, partition, 0)
		rebuilt := product(q, adjacency(summary), q.T())
		for _, c := range []float64{1, 0.5} {
			r := restoration(g, summary, partition, c)
			for tau := 1; tau <= 4; tau++ {
				if !mat.EqualApprox(kernel(rebuilt, c, tau), product(r, kernel(adjacency(summary), c, tau), r.T()), 1e-12) {
					t.Errorf("seed %d, c = %v, τ = %d: the kernels differ", seed, c, tau)
				}
			}
		}
		r := restoration(g, summary, partition, 0.5)
		if !mat.EqualApprox(product(r.T(), r), degreePower(adjacency(summary), 0), 1e-12) {
			t.Errorf("seed %d: RᵀR is not I at c = 1/2", seed)
		}
	}
}
