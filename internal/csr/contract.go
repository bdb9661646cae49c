package csr

import (
	"math/bits"
	"slices"
)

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

	type sum struct {
		weight float64
		count  uint32
	}
	sums, marks := make([]sum, p.Count), make([]uint64, p.Count/64+1)
	var ends []uint32
	for supernode := range uint32(p.Count) {
		first := summary.Offsets[supernode]
		row := summary.Targets[first:first]
		nodes, _ := members.Neighbors(supernode)
		for _, u := range nodes {
			targets, weights := g.Neighbors(u)
			ends = p.lookUp(ends, targets)
			for i, q := range ends {
				if sums[q].count == 0 {
					row = append(row, q)
				}
				sums[q].count++
				sums[q].weight += Weight(weights, i)
			}
		}
		sortDistinct(row, marks)
		for i, q := range row {
			summary.Weights[first+i], counts[first+i], sums[q] = sums[q].weight, sums[q].count, sum{}
		}
	}
	return summary, counts
}

// lookUp returns the nodes' supernodes in buffer. In a loop of their own the cache misses overlap.
func (p Partition) lookUp(buffer, nodes []uint32) []uint32 {
	buffer = slices.Grow(buffer[:0], len(nodes))[:len(nodes)]
	for i, u := range nodes {
		buffer[i] = p.Supernode[u]
	}
	return buffer
}

// sortDistinct sorts distinct numbers. marks has a zero bit for each possible one, and is left so.
func sortDistinct(numbers []uint32, marks []uint64) {
	if len(marks) > 32*len(numbers) { // too few to be worth a scan
		slices.Sort(numbers)
		return
	}
	for _, x := range numbers {
		marks[x/64] |= 1 << (x % 64)
	}
	numbers = numbers[:0]
	for i, word := range marks {
		for ; word != 0; word &= word - 1 {
			numbers = append(numbers, uint32(64*i+bits.TrailingZeros64(word)))
			marks[i] = 0
		}
	}
}

// contractedOffsets counts the entries of each row of the summary, so that it is allocated once.
func (g *Graph) contractedOffsets(p Partition, members *Graph) []int {
	offsets, lastRow := make([]int, p.Count+1), slices.Repeat([]uint32{None}, p.Count)
	entries := 0
	var ends []uint32
	for supernode := range uint32(p.Count) {
		nodes, _ := members.Neighbors(supernode)
		for _, u := range nodes {
			targets, _ := g.Neighbors(u)
			ends = p.lookUp(ends, targets)
			for _, q := range ends {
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
