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
	// mendingSweeps is low because each reads every edge of the whole graph.
	mendingSweeps = 2
)

// louvain partitions a graph for a high modularity (Blondel et al., 2008). It moves each node to its best
// neighbouring community, contracts the communities, and starts again on those until nothing merges.
// An entry on the diagonal holds both directions of the edges inside a node, as in a summary.
func louvain(ctx context.Context, g *csr.Graph, threads int) (csr.Partition, error) {
	random := sample.New(1, 0)
	all := csr.Partition{Supernode: identity(g.Order()), Count: g.Order()}
	for {
		level := moveNodes(ctx, g, identity(g.Order()), shuffled(g.Order(), &random), mostSweeps)
		if err := ctx.Err(); err != nil || level.Count == g.Order() {
			return all, err
		}
		all = compose(all, level)
		g, _ = g.Contract(level, threads)
	}
}

// louvainByNodes partitions a job's nodes. Only the first level runs on the summary. A supernode that
// straddles two communities would then merge them, so each node first gets to leave its supernode.
func louvainByNodes(ctx context.Context, job *Job) (csr.Partition, error) {
	random := sample.New(1, 0)
	first := moveNodes(ctx, job.Summary, identity(job.Summary.Order()), shuffled(job.Summary.Order(), &random), mostSweeps)
	mended := moveNodes(ctx, job.Graph, compose(job.Partition, first).Supernode, identity(job.Graph.Order()), mendingSweeps)
	if err := ctx.Err(); err != nil {
		return mended, err
	}
	contracted, _ := job.Graph.Contract(mended, job.Threads)
	rest, err := louvain(ctx, contracted, job.Threads)
	return compose(mended, rest), err
}

// compose returns the partition that puts each node where outer puts its part of inner.
func compose(inner, outer csr.Partition) csr.Partition {
	both := csr.Partition{Supernode: make([]uint32, len(inner.Supernode)), Count: outer.Count}
	for node, part := range inner.Supernode {
		both.Supernode[node] = outer.Supernode[part]
	}
	return both
}

func shuffled(n int, random rand.Source) []uint32 {
	order := make([]uint32, n)
	for i, node := range rand.New(random).Perm(n) {
		order[i] = uint32(node)
	}
	return order
}

// moveNodes is one level of louvain, which visits the nodes in this order. It changes community in place.
func moveNodes(ctx context.Context, g *csr.Graph, community, order []uint32, sweeps int) csr.Partition {
	degrees, volumes, total := g.Degrees(), make([]float64, g.Order()), 0.0
	for u, degree := range degrees {
		volumes[community[u]] += degree
		total += degree
	}
	links, touched := make([]float64, g.Order()), []uint32(nil)
	for sweep, moved := 0, g.Order(); sweep < sweeps && moved > g.Order()/settledNodes && ctx.Err() == nil; sweep++ {
		moved = 0
		for visited, u := range order {
			if visited%blockRows == 0 && ctx.Err() != nil {
				break
			}
			targets, weights := g.Neighbors(u)
			touched = touched[:0]
			for i, v := range targets {
				if v == u {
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
