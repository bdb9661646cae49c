package csr

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// Partition assigns nodes to supernodes: the membership matrix P.
type Partition struct {
	Supernode []uint32 // by node; None for a number that no node has, or an isolated node without one
	Count     int      // every supernode number is below Count
}

// Merge replaces each supernode of p, in place, with the one that groups assigns it to.
func Merge(p *Partition, groups Partition) {
	for node, supernode := range p.Supernode {
		if supernode != None {
			p.Supernode[node] = groups.Supernode[supernode]
		}
	}
	p.Count = groups.Count
}

// CountMembers returns how many nodes have a supernode.
func (p Partition) CountMembers() (count int) {
	for _, supernode := range p.Supernode {
		if supernode != None {
			count++
		}
	}
	return count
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

// A contraction's workers each keep a table with a place for every supernode, which bounds their number.
const (
	maxContractors = 16
	contractGrain  = 256
)

// Contract returns the summary W = P A Pᵀ and, parallel to its entries, how many entries of A
// each one adds up. threads is 0 for every core, and does not change the result.
// The results are in the area. A nil area is the heap, and then the error is nil.
func (g *Graph) Contract(area *spill.Area, p Partition, threads int) (summary *Graph, counts []uint32, err error) {
	c := contraction{Graph: g, Partition: p, members: p.Members(), summary: &Graph{Offsets: make([]int, p.Count+1)}, scratch: area.Part()}
	defer c.scratch.Close()
	if area.Started() {
		if err := c.regroup(threads); err != nil {
			return nil, nil, err
		}
	}
	workers := make([]contractor, min(parallel.Threads(threads), maxContractors))
	eachRow := func(do func(*contractor, uint32)) (err error) {
		_ = parallel.For(context.Background(), len(workers), p.Count, contractGrain, func(worker, lo, hi int) { // never cancelled
			w := workers[worker]
			if w.marks == nil {
				w = contractor{contraction: &c, marks: make([]uint64, p.Count/64+1), places: make([]uint32, p.Count)}
			}
			for supernode := lo; supernode < hi && w.reach(uint32(supernode)); supernode++ {
				do(&w, uint32(supernode))
			}
			workers[worker] = w
		})
		for _, w := range workers {
			err = cmp.Or(err, w.err)
		}
		return err
	}
	if err := eachRow((*contractor).measure); err != nil { // first, so that the summary is allocated once
		return nil, nil, err
	}
	for supernode := range p.Count {
		c.summary.Offsets[supernode+1] += c.summary.Offsets[supernode]
	}
	entries := c.summary.Offsets[p.Count]
	if err := c.summary.makeEntries(area, entries, true); err != nil {
		return nil, nil, err
	}
	c.counts, err = spill.Make[uint32](area, entries)
	if err != nil {
		return nil, nil, err
	}
	return c.summary, c.counts, eachRow((*contractor).fill)
}

type contraction struct {
	*Graph
	Partition
	members, summary *Graph
	counts           []uint32
	scratch          *spill.Area
}

// contractor makes rows of a summary on one goroutine.
type contractor struct {
	*contraction
	marks  []uint64 // a bit for each supernode; all zero between rows
	places []uint32 // by supernode: its place in the present row
	ends   []uint32 // the supernode at the far end of each of the members' edges
	row    []uint32 // those, each once
	err    error
}

// reach sets ends and row, and marks the row. It returns false after a failure to spill.
func (c *contractor) reach(supernode uint32) bool {
	nodes, _ := c.members.Neighbors(supernode)
	ends := c.ends[:0]
	for _, u := range nodes {
		targets, _ := c.Neighbors(u)
		if len(targets) > cap(ends)-len(ends) && c.err == nil {
			ends, c.err = spill.Grow(c.scratch, ends, len(targets))
		}
		if c.err != nil {
			return false
		}
		ends = append(ends, targets...)
	}
	for i, v := range ends { // in a loop of their own the cache misses overlap
		ends[i] = c.Supernode[v]
	}
	longest := min(len(ends), c.Count+1)
	row, kept := slices.Grow(c.row[:0], longest)[:longest], uint64(0)
	for _, q := range ends {
		row[kept] = q
		kept += ^c.marks[q/64] >> (q % 64) & 1
		c.marks[q/64] |= 1 << (q % 64)
	}
	c.ends, c.row = ends, row[:kept]
	return true
}

func (c *contractor) unmark() {
	for _, q := range c.row {
		c.marks[q/64] = 0
	}
}

func (c *contractor) measure(supernode uint32) {
	c.summary.Offsets[supernode+1] = len(c.row)
	c.unmark()
}

func (c *contractor) fill(supernode uint32) {
	sortMarked(c.row, c.marks)
	c.unmark()
	first := c.summary.Offsets[supernode]
	copy(c.summary.Targets[first:], c.row)
	for i, q := range c.row {
		c.places[q] = uint32(i)
	}
	sums, counts, ends := c.summary.Weights[first:], c.counts[first:], c.ends
	nodes, _ := c.members.Neighbors(supernode)
	for _, u := range nodes {
		targets, weights := c.Neighbors(u)
		for i, q := range ends[:len(targets)] {
			sums[c.places[q]] += Weight(weights, i)
			counts[c.places[q]]++
		}
		ends = ends[len(targets):]
	}
}

// sortMarked sorts distinct numbers, which are the bits set in marks.
func sortMarked(numbers []uint32, marks []uint64) {
	if len(marks) > 32*len(numbers) { // too few to be worth a scan
		slices.Sort(numbers)
		return
	}
	numbers = numbers[:0]
	for i, word := range marks {
		for ; word != 0; word &= word - 1 {
			numbers = append(numbers, uint32(64*i+bits.TrailingZeros64(word)))
		}
	}
}
