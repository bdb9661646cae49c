package cluster

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// A level ends after maxSweeps, or once a sweep moves under one node in settledNodes: the rest adds next to no modularity.
const (
	maxSweeps    = 20
	settledNodes = 1000
	// refiningSweeps is low because each reads every edge of the whole graph.
	refiningSweeps = 2
)

// louvain partitions a graph for a high modularity (Blondel et al., 2008). It moves each node to its best
// neighbouring community, contracts the communities, and starts again on those until nothing merges.
// An entry on the diagonal holds both directions of the edges inside a node, as in a summary.
func louvain(ctx context.Context, g *csr.Graph, threads int) (csr.Partition, error) {
	random := sample.New(1, 0)
	all := csr.Partition{Supernode: identity(g.Order()), Count: g.Order()}
	for {
		level := moveFromSingletons(ctx, g, &random)
		if err := ctx.Err(); err != nil || level.Count == g.Order() {
			return all, err
		}
		csr.Merge(&all, level)
		g, _, _ = g.Contract(nil, level, threads)
	}
}

// louvainByNodes partitions a job's nodes. Only the first level runs on the summary. A supernode that
// straddles two communities would then merge them, so each node first gets to leave its supernode.
func louvainByNodes(ctx context.Context, job *Job) (csr.Partition, error) {
	random := sample.New(1, 0)
	first := moveFromSingletons(ctx, job.Summary, &random)
	refined := moveNodes(ctx, job.Graph, ofNodes(job, first), identity(job.Graph.Order()), refiningSweeps)
	if err := ctx.Err(); err != nil {
		return refined, err
	}
	contracted, _, _ := job.Graph.Contract(nil, refined, job.Threads)
	rest, err := louvain(ctx, contracted, job.Threads)
	csr.Merge(&refined, rest)
	return refined, err
}

// ofNodes returns the partition that puts each node of a job in its supernode's community.
func ofNodes(job *Job, communities csr.Partition) csr.Partition {
	p := csr.Partition{Supernode: slices.Clone(job.Partition.Supernode)}
	csr.Merge(&p, communities)
	return p
}

// moveFromSingletons is moveNodes in a random order, with each node starting in its own community.
func moveFromSingletons(ctx context.Context, g *csr.Graph, random rand.Source) csr.Partition {
	order := identity(g.Order())
	rand.New(random).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return moveNodes(ctx, g, csr.Partition{Supernode: identity(g.Order()), Count: g.Order()}, order, maxSweeps)
}

// moveNodes is one level of louvain, which visits the nodes in this order. It changes p in place.
func moveNodes(ctx context.Context, g *csr.Graph, p csr.Partition, order []uint32, sweeps int) csr.Partition {
	community, degrees, volumes, total := p.Supernode, g.Degrees(), make([]float64, p.Count), 0.0
	for u, degree := range degrees {
		if community[u] != csr.None {
			volumes[community[u]] += degree
			total += degree
		}
	}
	links, touched := make([]float64, p.Count), []uint32(nil)
	for sweep, moved := 0, g.Order(); sweep < sweeps && moved > g.Order()/settledNodes && ctx.Err() == nil; sweep++ {
		moved = 0
		for visited, u := range order {
			if visited%blockRows == 0 && ctx.Err() != nil {
				break
			}
			if community[u] == csr.None {
				continue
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
			volumes[best] += degrees[u]
			if best != community[u] {
				community[u] = best
				moved++
			}
		}
	}
	return compact(p)
}

// compact renumbers communities from 0, in place.
func compact(sparse csr.Partition) csr.Partition {
	p, numbers := csr.Partition{Supernode: sparse.Supernode}, make([]uint32, sparse.Count) // from 1
	for u, c := range p.Supernode {
		if c == csr.None {
			continue
		}
		if numbers[c] == 0 {
			p.Count++
			numbers[c] = uint32(p.Count)
		}
		p.Supernode[u] = numbers[c] - 1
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
