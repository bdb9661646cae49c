package csr

import "slices"

// Partition assigns nodes to supernodes: the membership matrix P.
type Partition struct {
	Supernode []uint32 // by node; None for a number that no node has
	Count     int      // every supernode number is below Count
}

// Members returns the transpose of the partition: row p lists supernode p's nodes in order.
// It has the shape of a Graph but is not symmetric.
func (p Partition) Members() *Graph {
	members := &Graph{Offsets: make([]int, p.Count+1)}
	for _, supernode := range p.Supernode {
		if supernode != None {
			members.Offsets[supernode+1]++
		}
	}
	for supernode := range p.Count {
		members.Offsets[supernode+1] += members.Offsets[supernode]
	}
	members.Targets = make([]uint32, members.Offsets[p.Count])
	next := slices.Clone(members.Offsets)
	for node, supernode := range p.Supernode {
		if supernode != None {
			members.Targets[next[supernode]] = uint32(node)
			next[supernode]++
		}
	}
	return members
}

// Contract returns the summary W = P A Pᵀ and, parallel to its entries, how many entries of A
// each one adds up.
func (g *Graph) Contract(p Partition) (summary *Graph, counts []uint32) {
	members := p.Members()
	summary = &Graph{Offsets: g.contractedOffsets(p, members)}
	entries := summary.Offsets[p.Count]
	summary.Targets, summary.Weights = make([]uint32, entries), make([]float64, entries)
	counts = make([]uint32, entries)

	// Each supernode's sums are written as a column. W is symmetric, so the rows come out sorted.
	next := slices.Clone(summary.Offsets)
	weightTo, countTo := make([]float64, p.Count), make([]uint32, p.Count)
	reached := make([]uint32, p.Count+1)
	for supernode := range uint32(p.Count) {
		found := 0
		nodes, _ := members.Neighbors(supernode)
		for _, u := range nodes {
			targets, weights := g.Neighbors(u)
			for i, v := range targets {
				q := p.Supernode[v]
				if reached[found] = q; countTo[q] == 0 {
					found++
				}
				countTo[q]++
				weightTo[q] += Weight(weights, i)
			}
		}
		for _, q := range reached[:found] {
			at := next[q]
			summary.Targets[at], summary.Weights[at], counts[at] = supernode, weightTo[q], countTo[q]
			next[q], weightTo[q], countTo[q] = at+1, 0, 0
		}
	}
	return summary, counts
}

// contractedOffsets counts the entries of each row of the summary, so that it is allocated once.
func (g *Graph) contractedOffsets(p Partition, members *Graph) []int {
	offsets, lastRow := make([]int, p.Count+1), slices.Repeat([]uint32{None}, p.Count)
	entries := 0
	for supernode := range uint32(p.Count) {
		nodes, _ := members.Neighbors(supernode)
		for _, u := range nodes {
			targets, _ := g.Neighbors(u)
			for _, v := range targets {
				q := p.Supernode[v]
				if lastRow[q] != supernode {
					entries++
				}
				lastRow[q] = supernode
			}
		}
		offsets[supernode+1] = entries
	}
	return offsets
}
