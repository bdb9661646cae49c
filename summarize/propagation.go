package summarize

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/huge"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// Label propagation partitions a large graph in a few passes over its edges, where the greedy search takes over a hundred.
// Each supernode starts as one node, its seed, which never leaves it. Every other node then joins
// the supernode that has the greatest pull on it.

const (
	// sweeps is how often each node chooses. More changed no score.
	sweeps = 3
	// The nodes of a batch choose at once, from what earlier batches left, so the threads do not change the outcome.
	batches = 64
)

type propagation struct {
	Options
	graph     *csr.Graph
	unit      float64  // the typical weight
	supernode []uint32 // by node; outside until it has joined one
	outside   uint32   // the number after the last supernode's. It has no pull.
	isSeed    []bool
	volumes   []float64
	pulls     []float32
	counters  []voteCounter // by worker
}

// A voteCounter adds up one node's edges by supernode.
type voteCounter struct {
	sums []float32 // all zero between nodes
	ends []uint32
	_    [80]byte // keeps two workers' counters off one cache line
}

// propagateLabels returns a partition into goal supernodes, or more if the hubs and components need them.
func propagateLabels(ctx context.Context, g *csr.Graph, goal int, components []uint32, o Options) (csr.Partition, error) {
	s := &propagation{Options: o, graph: g, unit: g.TypicalWeight(), counters: make([]voteCounter, parallel.Threads(o.Threads))}
	s.chooseSeeds(goal, components)
	nodes := g.Order()
	choices := make([]uint32, nodes/batches+1)
	for sweep := range sweeps {
		for first := 0; first < nodes; first += len(choices) {
			o.Progress.Report("summarize", sweep*nodes+first, sweeps*nodes)
			if err := s.moveBatch(ctx, uint32(first), choices[:min(len(choices), nodes-first)]); err != nil {
				return csr.Partition{}, err
			}
		}
	}
	s.assignUnreached()
	s.distributeLeaves()
	o.Progress.Report("summarize", sweeps*nodes, sweeps*nodes)
	return s.numbered(), nil
}

// chooseSeeds chooses the seed nodes: the hubs, a node of each component that has no hub, and random nodes up to the goal.
// Drawing by degree gave a lower KL error but worse vectors, as it leaves sparse regions too few supernodes.
func (s *propagation) chooseSeeds(goal int, components []uint32) {
	nodes, random := s.graph.Order(), sample.New(s.Seed, 0)
	seeded, order := make([]bool, slices.Max(components)+1), rand.New(&random).Perm(nodes)
	s.isSeed = make([]bool, nodes)
	appoint := func(u int) {
		s.isSeed[u], seeded[components[u]] = true, true
		s.outside++
	}
	for u := range nodes {
		if s.graph.Len(uint32(u)) > len(s.graph.Targets)/goal { // more edges than an average supernode
			appoint(u)
		}
	}
	for _, u := range order {
		if !seeded[components[u]] {
			appoint(u)
		}
	}
	for _, u := range order {
		if int(s.outside) < goal && !s.isSeed[u] {
			appoint(u)
		}
	}
	s.supernode, s.volumes, s.pulls = huge.Make[uint32](nodes), make([]float64, s.outside+1), make([]float32, s.outside+1)
	next := uint32(0)
	for u, isSeed := range s.isSeed {
		s.supernode[u] = s.outside
		if isSeed {
			s.move(uint32(u), next)
			next++
		}
	}
}

// moveBatch lets a batch of nodes choose, and then moves them.
func (s *propagation) moveBatch(ctx context.Context, first uint32, choices []uint32) error {
	err := parallel.For(ctx, s.Threads, len(choices), grain, func(worker, lo, hi int) {
		b := &s.counters[worker]
		if b.sums == nil {
			b.sums = make([]float32, len(s.pulls))
		}
		for i := lo; i < hi; i++ {
			choices[i] = s.choose(first+uint32(i), b)
		}
	})
	for i := 0; i < len(choices) && err == nil; i++ {
		if u := first + uint32(i); choices[i] != s.supernode[u] {
			s.move(u, choices[i])
		}
	}
	return err
}

// choose returns the supernode with the greatest product of its pull and the node's weight to it.
func (s *propagation) choose(u uint32, b *voteCounter) uint32 {
	own := s.supernode[u]
	if s.isSeed[u] {
		return own
	}
	targets, weights := s.graph.Neighbors(u)
	b.ends = slices.Grow(b.ends[:0], len(targets))[:len(targets)]
	ends, sums, supernode, pulls := b.ends, b.sums, s.supernode, s.pulls
	for i, v := range targets { // in a loop of their own the cache misses overlap
		ends[i] = supernode[v]
	}
	for i, p := range ends {
		sums[p] += s.weight(weights, i)
	}
	best, most := own, float32(0)
	if own != s.outside { // the node's own volume does not count against staying
		most = sums[own] * pullOf(s.volumes[own]-s.volume(u))
	}
	for _, p := range ends {
		if pull := sums[p] * pulls[p]; pull > most {
			best, most = p, pull
		}
		sums[p] = 0
	}
	return best
}

func (s *propagation) weight(weights []float64, i int) float32 {
	if weights == nil {
		return 1
	}
	return float32(min(max(weights[i]/s.unit, 1/weightRange), weightRange))
}

func (s *propagation) volume(u uint32) float64 {
	return min(s.graph.Degree(u)/s.unit, weightRange)
}

// pullOf falls with a supernode's volume. If it fell more slowly, the first to grow would absorb its whole community.
func pullOf(volume float64) float32 { return float32(1 / math.Sqrt(max(volume, 1/weightRange))) }

func (s *propagation) move(u, to uint32) {
	volume := s.volume(u)
	if from := s.supernode[u]; from != s.outside {
		s.volumes[from] -= volume
		s.pulls[from] = pullOf(s.volumes[from])
	}
	s.volumes[to] += volume
	s.supernode[u], s.pulls[to] = to, pullOf(s.volumes[to])
}

// assignUnreached gives each node that the sweeps did not reach the supernode of the nearest one that they did.
func (s *propagation) assignUnreached() {
	var queue []uint32
	join := func(u, p uint32) { s.supernode[u], queue = p, append(queue, u) }
	var shore [][2]uint32
	for u, p := range s.supernode {
		if p != s.outside {
			continue
		}
		targets, _ := s.graph.Neighbors(uint32(u))
		if i := slices.IndexFunc(targets, func(v uint32) bool { return s.supernode[v] != s.outside }); i >= 0 {
			shore = append(shore, [2]uint32{uint32(u), s.supernode[targets[i]]})
		}
	}
	for _, pair := range shore {
		join(pair[0], pair[1])
	}
	for at := 0; at < len(queue); at++ {
		targets, _ := s.graph.Neighbors(queue[at])
		for _, v := range targets {
			if s.supernode[v] == s.outside {
				join(v, s.supernode[queue[at]])
			}
		}
	}
}

// distributeLeaves keeps a hub from gathering all the nodes that have no other choice, which a search would have to read
// together. They go in turn to those of its neighbours that are seeds and still alone, which are similar to them.
func (s *propagation) distributeLeaves() {
	const maxMembers, maxLeafEdges = 256, 8
	sizes := make([]int, s.outside)
	for _, p := range s.supernode {
		sizes[p]++
	}
	for u, own := range s.supernode {
		if !s.isSeed[u] || sizes[own] <= maxMembers {
			continue
		}
		var leaves, lone []uint32
		targets, _ := s.graph.Neighbors(uint32(u))
		for _, v := range targets {
			switch p := s.supernode[v]; {
			case s.graph.Len(v) > maxLeafEdges:
			case p == own:
				leaves = append(leaves, v)
			case sizes[p] == 1:
				lone = append(lone, p)
			}
		}
		for i := 0; i < len(leaves) && len(lone) > 0; i++ {
			s.supernode[leaves[i]] = lone[i%len(lone)]
			sizes[lone[i%len(lone)]]++
		}
	}
}

// numbered returns the partition, with supernodes in the order of their first nodes.
func (s *propagation) numbered() csr.Partition {
	p, numbers := csr.Partition{Supernode: s.supernode}, slices.Repeat([]uint32{csr.None}, int(s.outside))
	for u, old := range p.Supernode {
		if numbers[old] == csr.None {
			numbers[old] = uint32(p.Count)
			p.Count++
		}
		p.Supernode[u] = numbers[old]
	}
	return p
}
