package summarize

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
)

const (
	defaultRatio = 0.2 // docs/benchmarks.md shows what other ratios cost and gain

	// The default rule's floor grows with the edges, because a merge loses more the more edges its nodes have.
	edgesPerSupernode = 12
	minFloor          = 1000 // a graph this small trains quickly with no merging
	maxFloor          = 5000 // where training on the summary stops being cheap

	// maxSearchedEdges is where the greedy search starts to take seconds, and longer than the training that it shortens.
	maxSearchedEdges = 1_000_000
	// fullDegree is the mean degree up to which a large graph keeps defaultRatio.
	fullDegree = 12
)

// Target returns how many supernodes a graph should have. Ratio 0 takes the default rule: a fifth
// of the nodes, but no fewer than a floor, so that a small graph is not summarized.
func Target(ratio float64, nodes, edges int) int {
	least := 1
	if ratio == 0 {
		ratio, least = defaultRatio, floor(edges)
	}
	return min(nodes, max(least, int(math.Round(ratio*float64(nodes)))))
}

// largeTarget is the default rule for a graph of over maxSearchedEdges. A vector is the mean of a row
// for each edge, so the more edges the nodes have, the fewer rows it takes to tell them apart.
func largeTarget(nodes, edges int) int {
	degree := 2 * float64(edges) / float64(nodes)
	return max(Target(defaultRatio*min(fullDegree/degree, 1), nodes, edges), floor(edges))
}

// floor returns the fewest supernodes that the default rule leaves.
func floor(edges int) int { return min(max(edges/edgesPerSupernode, minFloor), maxFloor) }

// minSupernodes returns the smallest useful size of a summary of g. A component whose share is at
// most one supernode gets exactly one; the others keep at least half of their share.
func minSupernodes(g *csr.Graph, sizes []int, ratio float64, target int) int {
	tiny, large, rest := 0, 0, 0
	for _, size := range sizes {
		if float64(size)*float64(target) <= float64(g.Order()) {
			tiny++
		} else {
			large++
			rest += size
		}
	}
	share := Target(ratio, rest, len(g.Targets)/2) / 2
	if ratio == 0 {
		share = max(share, min(rest, minFloor))
	}
	return tiny + max(share, large)
}
