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
	summary = &Graph{Offsets: make([]int, 1, p.Count+1), Weights: []float64{}}
	members := p.Members()
	weightTo, countTo := make([]float64, p.Count), make([]uint32, p.Count)
	for supernode := range uint32(p.Count) {
		first := len(summary.Targets)
		nodes, _ := members.Neighbors(supernode)
		for _, u := range nodes {
			targets, weights := g.Neighbors(u)
			for i, v := range targets {
				q := p.Supernode[v]
				if countTo[q] == 0 {
					summary.Targets = append(summary.Targets, q)
				}
				countTo[q]++
				weightTo[q] += Weight(weights, i)
			}
		}
		slices.Sort(summary.Targets[first:])
		for _, q := range summary.Targets[first:] {
			summary.Weights = append(summary.Weights, weightTo[q])
			counts = append(counts, countTo[q])
			weightTo[q], countTo[q] = 0, 0
		}
		summary.Offsets = append(summary.Offsets, len(summary.Targets))
	}
	return summary, counts
}
