package csr

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/parallel"
)

// regroupBands is how many places of a file are written in turn. Each must keep a few pages in memory.
const regroupBands = 256

// regroup replaces the graph with a copy in which the rows of a band of consecutive supernodes lie together, and
// the members with their rows there. It reads the graph in order. The contraction then reads at random only
// within one band at a time, where it would have waited for the disk at every node.
func (c *contraction) regroup(threads int) error {
	g, entries := c.Graph, 0
	bandOf, next := make([]uint8, c.Count), make([]uint32, regroupBands+1) // next is a band's next row
	for supernode := range uint32(c.Count) {
		band := entries / (len(g.Targets)/regroupBands + 1)
		nodes, _ := c.members.Neighbors(supernode)
		for _, u := range nodes {
			entries += g.Len(u)
		}
		bandOf[supernode] = uint8(band)
		next[band+1] += uint32(len(nodes))
	}
	for band := range regroupBands {
		next[band+1] += next[band]
	}
	rowOf, copied := make([]uint32, len(c.Supernode)), &Graph{Offsets: make([]int, len(c.members.Targets)+1)}
	for u, supernode := range c.Supernode {
		if supernode != None {
			rowOf[u] = next[bandOf[supernode]]
			next[bandOf[supernode]]++
			copied.Offsets[rowOf[u]+1] = g.Len(uint32(u))
		}
	}
	for row := range copied.Order() {
		copied.Offsets[row+1] += copied.Offsets[row]
	}
	if err := copied.makeEntries(c.scratch, entries, g.Weights != nil); err != nil {
		return err
	}
	const grain = 1 << 14
	_ = parallel.For(context.Background(), threads, len(rowOf), grain, func(_, lo, hi int) { // never cancelled
		for u := lo; u < hi; u++ {
			if c.Supernode[u] != None {
				targets, weights := g.Neighbors(uint32(u))
				toTargets, toWeights := copied.Neighbors(rowOf[u])
				copy(toTargets, targets)
				copy(toWeights, weights)
			}
		}
	})
	for i, u := range c.members.Targets {
		c.members.Targets[i] = rowOf[u]
	}
	c.Graph = copied
	return nil
}
