package summarize

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
)

const (
	defaultRatio = 0.2 // docs/benchmarks.md shows what other ratios cost and gain

	// The default rule's floor grows with the edges, because a merge loses more the more edges its nodes have.
	edgesPerSupernode = 12
	leastFloor        = 1000 // a graph this small trains quickly with no merging
	mostFloor         = 5000 // where training on the summary stops being cheap
)

// Target returns how many supernodes a graph should have. Ratio 0 takes the default rule: a fifth
// of the nodes, but no fewer than a floor, so that a small graph is left whole.
func Target(ratio float64, nodes, edges int) int {
	least := 1
	if ratio == 0 {
		ratio, least = defaultRatio, floor(edges)
	}
	return min(nodes, max(least, int(math.Round(ratio*float64(nodes)))))
}

// floor returns the fewest supernodes that the default rule leaves.
func floor(edges int) int { return min(max(edges/edgesPerSupernode, leastFloor), mostFloor) }

// fewest returns the size below which a summary of g stops being sensible. A component that earns at
// most one supernode takes a whole one; the others keep at least half of their share.
func fewest(g *csr.Graph, ratio float64, target int) int {
	tiny, large, rest := 0, 0, 0
	for _, size := range componentSizes(g) {
		if float64(size)*float64(target) <= float64(g.Order()) {
			tiny++
		} else {
			large++
			rest += size
		}
	}
	share := Target(ratio, rest, len(g.Targets)/2) / 2
	if ratio == 0 {
		share = max(share, min(rest, leastFloor))
	}
	return tiny + max(share, large)
}

func componentSizes(g *csr.Graph) (sizes []int) {
	seen := make([]bool, g.Order())
	queue := make([]uint32, 0, g.Order())
	for start := range uint32(g.Order()) {
		if seen[start] {
			continue
		}
		seen[start], queue = true, append(queue[:0], start)
		for at := 0; at < len(queue); at++ {
			targets, _ := g.Neighbors(queue[at])
			for _, v := range targets {
				if !seen[v] {
					seen[v], queue = true, append(queue, v)
				}
			}
		}
		sizes = append(sizes, len(queue))
	}
	return sizes
}
