package csr

import "slices"

// CountPairs returns the number of entries on or above the diagonal: edges, or superedges.
func (g *Graph) CountPairs() (count int) {
	for u := range uint32(g.Order()) {
		targets, _ := g.Neighbors(u)
		below, _ := slices.BinarySearch(targets, u)
		count += len(targets) - below
	}
	return count
}
