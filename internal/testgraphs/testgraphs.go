// Package testgraphs makes small seeded graphs for tests.
package testgraphs

import (
	"math/rand/v2"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// Planted returns a graph in which node u belongs to community u % communities. Each node starts
// edgesPerNode edges, nine in ten of them inside its community. With weighted, weights lie in [0.5, 4.5).
func Planted(seed uint64, order, communities, edgesPerNode int, weighted bool) *csr.Graph {
	random := rand.New(rand.NewPCG(seed, 0))
	var edges csr.Edges
	for u := range order {
		for range edgesPerNode {
			v := random.IntN(order)
			if inside := v - v%communities + u%communities; inside < order && random.IntN(10) > 0 {
				v = inside
			}
			weight := 1.0
			if weighted {
				weight = 0.5 + 4*random.Float64()
			}
			if u != v {
				edges.Add(uint32(u), uint32(v), weight)
			}
		}
	}
	return edges.Graph(order, false)
}
