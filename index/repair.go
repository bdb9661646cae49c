package index

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/store"
	"github.com/gelsumm/gelsumm/summarize"
)

// The partition is repaired as in MoSSo (Ko, Kook and Shin, 2020): each change gives the nodes at
// its ends a chance, in inverse proportion to their degree, to go where the score is lowest. Each
// supernode also carries a price, which rises while there are too many and falls while there are
// too few, and so steers merges and splits toward the ratio.
var (
	visitWork  = 2.0  // a node of degree d is visited with chance visitWork/d
	candidates = 6    // supernodes tried in a visit or a merge
	mergeRate  = 0.25 // merges tried for a visit
	steepness  = 20.0 // the price changes by a factor of e for each 1/steepness of excess
	nearRate   = 0.0
	patience   = 1.0
)

const (
	maxDegree  = 1024 // a node with more edges, or a supernode with more superedges, stays put
	maxMembers = 256  // a larger supernode merges into no other

	firstPrice = 8.0
	leastPrice = 0.01
	mostPrice  = 1e6
)

type repairer struct {
	*updater
	random sample.Random
	score  summarize.Score
	wanted int  // supernodes
	whole  bool // every node is to stand alone

	links    store.List // the visited node's edges, added up by supernode
	order    []uint64
	gathered [2][]float64
	tried    []uint32
}

func newRepairer(u *updater) *repairer {
	head := u.w.Head()
	r := &repairer{
		updater: u,
		random:  sample.New(u.Settings.Seed, u.Steps),
		score:   summarize.NewScore(u.Supernodes, head.TypicalWeight()),
		wanted:  u.Summary.wanted(head),
	}
	r.whole = r.wanted >= head.Nodes
	if r.Price <= 0 {
		r.Price = firstPrice
	}
	return r
}

// wanted returns the target, raised as far as it takes to keep islands from squeezing the rest.
func (s *Summary) wanted(head *store.Head) int {
	rest := summarize.Target(s.Settings.Ratio, head.Nodes-s.IslandNodes, head.Edges)
	if s.Settings.Ratio > 0 {
		rest = (rest + 1) / 2
	}
	return max(summarize.Target(s.Settings.Ratio, head.Nodes, head.Edges), s.Islands+rest, 1)
}

// pressure is the logarithm of the factor between the present price and the settled one.
func (r *repairer) pressure() float64 {
	const most = 3
	return min(max(steepness*float64(r.Supernodes-r.wanted)/float64(r.wanted), -most), most)
}

func (r *repairer) price() float64 { return r.Price * math.Exp(r.pressure()) }

func (r *repairer) repair(changes []store.Change) {
	r.Steps += uint64(len(changes))
	if r.whole && r.Supernodes == r.w.Head().Nodes {
		return
	}
	for _, change := range changes {
		if change.V == csr.None || r.w.Err() != nil {
			continue
		}
		r.consider(change.U, visitWork)
		r.consider(change.V, visitWork)
		if r.random.Float64() < nearRate {
			r.consider(uint32(r.random.IntN(int(r.w.Head().Order))), 1000)
		}
	}
	// The settled price follows the present one, slowly enough for the size to respond.
	settling := min(float64(len(changes))/float64(r.wanted)/patience, 0.25)
	r.Price = min(max(r.Price*math.Exp(settling*r.pressure()), leastPrice), mostPrice)
}

func (r *repairer) consider(node uint32, work float64) {
	edges := r.w.EdgeList(node)
	degree := edges.Len()
	if degree == 0 || degree > maxDegree || r.random.Float64()*float64(degree) >= work {
		return
	}
	r.visit(node, edges)
	if !r.whole && r.random.Float64() < mergeRate {
		r.tryMerge(r.supernodeOf(node))
	}
}

// visit leaves a node where it is, moves it, or splits it off, whichever scores best.
func (r *repairer) visit(node uint32, edges *store.OpenList) {
	r.addUp(edges)
	p := r.supernodeOf(node)
	if r.w.Err() != nil {
		return
	}
	self := summarize.Group{Volume: edges.Sum(), Targets: r.links.IDs, Weights: r.links.Weights}
	from, alone := r.group(p, self.Targets, 0), r.members(p).Len() == 1
	best, bestRise, leaving := p, -1e-9, 0.0
	if alone {
		bestRise = r.price()
	} else if leaving = r.score.Leave(self, from, p); r.whole || leaving+r.price() < bestRise {
		best, bestRise = csr.None, leaving+r.price()
	}
	for _, q := range r.sampleCandidates(p, func() uint32 { return self.Targets[r.random.IntN(len(self.Targets))] }) {
		if rise := r.score.Move(self, from, r.group(q, self.Targets, 1), p, q); rise < bestRise {
			best, bestRise = q, rise
		}
	}
	switch {
	case best == p:
	case best == csr.None:
		child := r.newSupernode()
		r.observer.Split(p, child)
		r.move(node, p, child, &r.links)
	case alone:
		r.merge(p, best)
	default:
		r.move(node, p, best, &r.links)
	}
}

// tryMerge joins a supernode with the best of a few candidates, if that costs less than the price.
func (r *repairer) tryMerge(p uint32) {
	superedges := r.superedges(p)
	if superedges.Len() == 0 || superedges.Chunks() > 1 || r.members(p).Len() > maxMembers {
		return
	}
	own := r.group(p, superedges.Chunk(0).IDs, 0)
	best, bestRise := p, r.price()
	for _, q := range r.sampleCandidates(p, func() uint32 { return r.step(p) }) {
		if rise := r.score.Join(own, r.group(q, own.Targets, 1), p, q); rise < bestRise {
			best, bestRise = q, rise
		}
	}
	if best != p {
		r.merge(p, best)
	}
}

// sampleCandidates returns distinct supernodes other than p, each a first step or one step beyond it.
func (r *repairer) sampleCandidates(p uint32, firstStep func() uint32) []uint32 {
	r.tried = r.tried[:0]
	for i := 0; i < candidates && !r.whole; i++ {
		q := firstStep()
		if i%2 > 0 {
			q = r.step(q)
		}
		if q != p && !slices.Contains(r.tried, q) {
			r.tried = append(r.tried, q)
		}
	}
	return r.tried
}

// step follows a random superedge of p.
func (r *repairer) step(p uint32) uint32 {
	superedges := r.superedges(p)
	targets := superedges.Chunk(r.random.IntN(superedges.Chunks())).IDs
	if len(targets) == 0 {
		return p
	}
	return targets[r.random.IntN(len(targets))]
}

// addUp sets links to a node's edges, added up by supernode.
func (r *repairer) addUp(edges *store.OpenList) {
	r.order, r.gathered[0] = r.order[:0], r.gathered[0][:0]
	for c := range edges.Chunks() {
		chunk := edges.Chunk(c)
		for i, target := range chunk.IDs {
			r.order = append(r.order, uint64(r.supernodeOf(target))<<32|uint64(len(r.order)))
			r.gathered[0] = append(r.gathered[0], csr.Weight(chunk.Weights, i))
		}
	}
	slices.Sort(r.order)
	l := store.List{IDs: r.links.IDs[:0], Weights: r.links.Weights[:0], Counts: r.links.Counts[:0]}
	for _, packed := range r.order {
		if x := uint32(packed >> 32); len(l.IDs) == 0 || l.IDs[len(l.IDs)-1] != x {
			l = store.List{IDs: append(l.IDs, x), Weights: append(l.Weights, 0), Counts: append(l.Counts, 0)}
		}
		l.Weights[len(l.IDs)-1] += r.gathered[0][uint32(packed)]
		l.Counts[len(l.IDs)-1]++
	}
	r.links = l
}

// group describes supernode p to the score, with at least its entries for targets. It may use one
// of two buffers, and is valid until that is used again or p changes.
func (r *repairer) group(p uint32, targets []uint32, buffer int) summarize.Group {
	superedges := r.superedges(p)
	inner, _ := superedges.Find(p)
	g := summarize.Group{Volume: superedges.Sum(), Inner: inner}
	if superedges.Chunks() == 1 && superedges.Chunk(0).Weights != nil {
		g.Targets, g.Weights = superedges.Chunk(0).IDs, superedges.Chunk(0).Weights
		return g
	}
	weights := r.gathered[buffer][:0]
	for _, x := range targets {
		weight, _ := superedges.Find(x)
		weights = append(weights, weight)
	}
	g.Targets, g.Weights, r.gathered[buffer] = targets, weights, weights
	return g
}
