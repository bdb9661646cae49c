package summarize

import (
	"maps"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// priceOf returns a Price for a partition that no merges made: the most that one of a few random nodes would gain by
// standing alone. At a lower price, the first writes would split off many of the nodes that they touch.
func priceOf(g *csr.Graph, p csr.Partition, seed uint64) (price float64) {
	const nodesTried, maxEntries = 32, 1 << 14 // a supernode with more edges takes too long
	members, score, random := p.Members(), NewScore(p.Count, g.TypicalWeight()), sample.New(seed, 1)
	for range nodesTried {
		node := uint32(random.IntN(g.Order()))
		own, entries := p.Supernode[node], 0
		nodes, _ := members.Neighbors(own)
		for _, u := range nodes {
			entries += g.Len(u)
		}
		if len(nodes) > 1 && entries <= maxEntries {
			alone, all := groupOf(g, p, node), groupOf(g, p, nodes...)
			if at, found := slices.BinarySearch(all.Targets, own); found {
				all.Inner = all.Weights[at]
			}
			price = max(price, -score.Leave(alone, all, own))
		}
	}
	return price
}

// groupOf adds up the edges of these nodes by supernode.
func groupOf(g *csr.Graph, p csr.Partition, nodes ...uint32) (group Group) {
	sums := map[uint32]float64{}
	for _, u := range nodes {
		targets, weights := g.Neighbors(u)
		for i, v := range targets {
			sums[p.Supernode[v]] += csr.Weight(weights, i)
		}
		group.Volume += g.Degree(u)
	}
	group.Targets = slices.Sorted(maps.Keys(sums))
	for _, q := range group.Targets {
		group.Weights = append(group.Weights, sums[q])
	}
	return group
}
