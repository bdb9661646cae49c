package summarize

import (
	"context"
	"math/rand/v2"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// maxLevels bounds Graclus where it crawls: a level takes only one leaf from each hub.
const maxLevels = 64

// Graclus is the coarsening of Dhillon, Guan and Kulis (2007), as Defferrard et al. (2016) use it:
// levels of [Match] until Target supernodes are left. It stops short as Summarize does.
func Graclus(ctx context.Context, g *csr.Graph, o Options) (Result, error) {
	return onLinked(ctx, g, o, graclus)
}

func graclus(ctx context.Context, g *csr.Graph, o Options) (Result, error) {
	nodes := g.Order()
	result, goal, err := begin(ctx, g, o)
	if err != nil || result.Target == nodes {
		return result, err
	}
	var levels *spill.Area // holds g, once it is a contraction
	defer func() { levels.Close() }()
	for level := uint64(0); level < maxLevels && g.Order() > goal; level++ {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		pairs := Match(g, g.Order()-goal, o.Seed, level)
		if pairs.Count == g.Order() {
			break
		}
		csr.Merge(&result.Partition, pairs)
		next := o.Area.Part()
		g, _, err = g.Contract(next, pairs, o.Threads)
		levels.Close()
		levels = next
		if err != nil {
			return Result{}, err
		}
		o.Progress.Report("summarize", nodes-pairs.Count, nodes-goal)
	}
	result.StoppedShort = result.Partition.Count > result.Target
	return result, nil
}

// Match is one level of Graclus. It visits the nodes in random order, and pairs a free node i with
// the free neighbour j of the greatest normalized cut W_ij (1/d_i + 1/d_j), up to most pairs.
func Match(g *csr.Graph, most int, seed, level uint64) csr.Partition {
	degrees, partner := g.Degrees(), identity(g.Order()).Supernode
	random := sample.New(seed, level)
	for _, i := range rand.New(&random).Perm(g.Order()) {
		u := uint32(i)
		if partner[u] != u || most == 0 {
			continue
		}
		best, greatest := u, 0.0
		targets, weights := g.Neighbors(u)
		for at, v := range targets {
			cut := csr.Weight(weights, at) * (1/degrees[u] + 1/degrees[v])
			if v != u && partner[v] == v && cut > greatest {
				best, greatest = v, cut
			}
		}
		partner[u], partner[best] = best, u
		if best != u {
			most--
		}
	}
	pairs := csr.Partition{Supernode: make([]uint32, g.Order())}
	for u, v := range partner {
		if int(v) >= u {
			pairs.Supernode[u], pairs.Supernode[v] = uint32(pairs.Count), uint32(pairs.Count)
			pairs.Count++
		}
	}
	return pairs
}
