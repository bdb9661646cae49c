package cluster

import (
	"context"
	"math/rand/v2"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// A level ends after mostSweeps, or once a sweep moves under one node in settledNodes: the rest adds next to no modularity.
const (
	mostSweeps   = 20
	settledNodes = 1000
)

// louvain partitions a graph for a high modularity (Blondel et al., 2008). It moves each node to its best
// neighbouring community, contracts the communities, and starts again on those until nothing merges.
// An entry on the diagonal holds both directions of the edges inside a node, as in a summary.
func louvain(ctx context.Context, g *csr.Graph, threads int) (csr.Partition, error) {
	random := sample.New(1, 0)
	all := csr.Partition{Supernode: identity(g.Order()), Count: g.Order()}
	for {
		level := moveNodes(ctx, g, rand.New(&random).Perm(g.Order()))
		if err := ctx.Err(); err != nil || level.Count == g.Order() {
			return all, err
		}
		for node, community := range all.Supernode {
			all.Supernode[node] = level.Supernode[community]
		}
		all.Count = level.Count
		g, _ = g.Contract(level, threads)
	}
}

// moveNodes is one level of louvain, which visits the nodes in this order.
func moveNodes(ctx context.Context, g *csr.Graph, order []int) csr.Partition {
	community, degrees, volumes, total := identity(g.Order()), g.Degrees(), g.Degrees(), 0.0
	for _, degree := range degrees {
		total += degree
	}
	links, touched := make([]float64, g.Order()), []uint32(nil)
	for sweep, moved := 0, g.Order(); sweep < mostSweeps && moved > g.Order()/settledNodes && ctx.Err() == nil; sweep++ {
		moved = 0
		for _, u := range order {
			targets, weights := g.Neighbors(uint32(u))
			touched = touched[:0]
			for i, v := range targets {
				if int(v) == u {
					continue
				}
				if links[community[v]] == 0 {
					touched = append(touched, community[v])
				}
				links[community[v]] += csr.Weight(weights, i)
			}
			best, share := community[u], degrees[u]/total
			volumes[best] -= degrees[u]
			bestGain := links[best] - share*volumes[best]
			for _, c := range touched {
				if gain := links[c] - share*volumes[c]; gain > bestGain {
					best, bestGain = c, gain
				}
				links[c] = 0
			}
			if volumes[best] += degrees[u]; best != community[u] {
				community[u] = best
				moved++
			}
		}
	}
	return compact(community)
}

// compact renumbers communities from 0, in place.
func compact(community []uint32) csr.Partition {
	p, numbers := csr.Partition{Supernode: community}, make([]uint32, len(community)) // from 1
	for u, c := range community {
		if numbers[c] == 0 {
			p.Count++
			numbers[c] = uint32(p.Count)
		}
		community[u] = numbers[c] - 1
	}
	return p
}

func identity(n int) []uint32 {
	numbers := make([]uint32, n)
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	return numbers
}
