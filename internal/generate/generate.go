// Package generate makes large seeded graphs with hubs and planted communities, for benchmarks.
package generate

import (
	"errors"
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// Settings describe a graph.
type Settings struct {
	Nodes       int
	Communities int
	Degree      float64 // the mean, before repeated edges are merged
	Mixing      float64 // the share of edges drawn without regard to community
	Hub         int     // further edges of node 0, to nodes spread over all communities
	Seed        uint64
}

// Default returns the benchmarks' settings: communities of a thousand nodes on average, a mean
// degree of 10, and a fifth of the edges between communities.
func Default(nodes int) Settings {
	return Settings{Nodes: nodes, Communities: max(nodes/1000, 1), Degree: 10, Mixing: 0.2, Seed: 1}
}

// exponent is that of the degrees' power law.
const exponent = 2.5

// Graph returns the edges of [Draw] without their repeats, and each node's community.
func Graph(s Settings) (g *csr.Graph, community []uint32, err error) {
	var edges csr.Edges
	community, err = Draw(s, func(u, v uint32) { edges.Add(u, v, 1) })
	if err != nil {
		return nil, nil, err
	}
	g = edges.Graph(s.Nodes, false)
	g.Weights = nil
	return g, community, nil
}

// Draw yields the edges of a degree-corrected block model (Karrer and Newman, 2011), some more than once, and
// returns each node's community. It holds no edge. Expected degrees follow a power law, cut off at a hundredth of the
// nodes or at 100. The largest community is about ten times the smallest, and a node's number says nothing of its community.
func Draw(s Settings, yield func(u, v uint32)) (community []uint32, err error) {
	switch {
	case s.Nodes < 2 || s.Nodes > 1<<30:
		return nil, errors.New("nodes must be from 2 to 2^30")
	case s.Communities < 1 || s.Communities > s.Nodes:
		return nil, errors.New("communities must be from 1 to the number of nodes")
	case !(s.Degree >= 2 && s.Degree <= 1000):
		return nil, errors.New("the degree must be from 2 to 1000")
	case s.Hub < 0 || s.Hub >= s.Nodes:
		return nil, errors.New("the hub must have fewer edges than there are nodes")
	case !(s.Mixing >= 0 && s.Mixing <= 1):
		return nil, errors.New("mixing must be from 0 to 1")
	}
	random := sample.New(s.Seed, 0)
	sizes := make([]float64, s.Communities)
	for c := range sizes {
		sizes[c] = math.Pow(10, random.Float64())
	}
	bySize := sample.NewAlias(sizes)
	community, weights := make([]uint32, s.Nodes), make([]float64, s.Nodes)
	members, memberWeights := make([][]uint32, s.Communities), make([][]float64, s.Communities)
	const meanWeight = (exponent - 1) / (exponent - 2)
	heaviest := float64(max(s.Nodes/100, 100)) * meanWeight / s.Degree
	for u := range weights {
		c := uint32(u) // none is left empty
		if u >= s.Communities {
			c = bySize.Draw(&random)
		}
		community[u], weights[u] = c, min(math.Pow(1-random.Float64(), -1/(exponent-1)), heaviest)
		members[c], memberWeights[c] = append(members[c], uint32(u)), append(memberWeights[c], weights[u])
	}
	anywhere, inside := sample.NewAlias(weights), make([]sample.Alias, s.Communities)
	for c := range inside {
		inside[c] = sample.NewAlias(memberWeights[c])
	}
	for i := range int(s.Degree * float64(s.Nodes) / 2) {
		u := uint32(i) // every node starts one edge
		if i >= s.Nodes {
			u = anywhere.Draw(&random)
		}
		v := members[community[u]][inside[community[u]].Draw(&random)]
		if random.Float64() < s.Mixing {
			v = u
		}
		for v == u {
			v = anywhere.Draw(&random)
		}
		yield(u, v)
	}
	for v := range s.Hub {
		yield(0, uint32(v+1))
	}
	return community, nil
}
