package index

import (
	"cmp"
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
//
// The effort grows with the square of the summary's drift: one fresh from the summarizer needs little,
// and one grown from an empty graph gets the most.
const (
	minWork   = 0.5 // a node of degree d is visited with the chance work/d,
	maxWork   = 8.0 // where work goes from minWork to maxWork
	fullDrift = 1.0 // as the drift goes from 0 to this, at which the summarizer has seen half the changes at most

	// runChanges is how many changes share their visits. Events come in bursts on one node, where one visit does for all.
	// Much longer runs leave too few visits for the size of the summary to settle.
	runChanges = 256

	// randomNodeWork is for a node drawn at random. It is high because such a node gets no other chance.
	randomNodeWork = 2 * maxWork

	candidates = 10   // supernodes tried in a visit or a merge, each at the cost of reading its superedges
	mergeRate  = 0.25 // visits that also try a merge, which compares whole lists and so costs more
)

// These bound the work that one change can cause, whatever the graph's hubs.
const (
	maxDegree         = 1024 // a node with more edges stays put
	maxMembers        = 256  // a larger supernode merges into no other
	maxFollowers      = 32   // members that are asked to follow one that leaves
	maxFollowerDegree = 64   // a member with more edges is not asked
)

// The price of a supernode, in the units of summarize.Score.
const (
	firstPrice = 8.0  // where no merge by the summarizer has suggested one; the feedback soon corrects it
	minPrice   = 0.01 // the price moves by factors, so it could never recover from 0,
	maxPrice   = 1e6  // nor from growing without end while nothing can merge

	steepness   = 20.0 // the price changes by a factor of e for each 1/steepness of excess
	maxPressure = 3    // but by no more than e³, so that a summary far from its size does not take any merge at all
	maxSettling = 0.25 // the share of the pressure that one transaction may keep, so that a large one does not overshoot
)

type repairer struct {
	*updater
	random   sample.Random
	score    summarize.Score
	effort   float64 // from 0 to 1
	wanted   int     // supernodes
	unmerged bool    // every node is to stand alone

	links    store.List // the visited node's edges, added up by supernode
	sortKeys []uint64   // for each of those edges, its supernode and then its place
	gathered [2][]float64
	tried    []uint32
	fetched  uint32 // means nothing, and keeps the compiler from dropping the reads that add to it
}

func newRepairer(u *updater) *repairer {
	head := u.w.Head()
	drift := min(u.drift(head)/fullDrift, 1)
	r := &repairer{
		updater: u,
		random:  sample.New(u.Settings.Seed, u.Steps),
		score:   summarize.NewScore(u.Supernodes, head.TypicalWeight()),
		effort:  drift * drift,
		wanted:  u.wanted(head),
	}
	r.unmerged = r.wanted >= u.Members(head)
	if r.Price <= 0 {
		r.Price = firstPrice
	}
	return r
}

// wanted returns the target, raised as far as it takes to keep islands from squeezing the rest.
func (s *Summary) wanted(head *store.Head) int {
	ratio, nodes := cmp.Or(s.Built.Ratio, s.Settings.Ratio), s.Members(head)
	rest := summarize.Target(ratio, nodes-s.IslandNodes, head.Edges)
	if ratio > 0 {
		rest = (rest + 1) / 2
	}
	return max(summarize.Target(ratio, nodes, head.Edges), s.Islands+rest, 1)
}

// pressure is the logarithm of the factor between the present price and the settled one.
func (r *repairer) pressure() float64 {
	return min(max(steepness*float64(r.Supernodes-r.wanted)/float64(r.wanted), -maxPressure), maxPressure)
}

func (r *repairer) price() float64 { return r.Price * math.Exp(r.pressure()) }

func (r *repairer) repair(changes []store.Change) {
	r.Steps += uint64(len(changes))
	if r.unmerged && r.Supernodes == r.Members(r.w.Head()) {
		return
	}
	for run := range slices.Chunk(changes, runChanges) {
		r.repairRun(run, minWork+r.effort*(maxWork-minWork))
	}
	// The settled price follows the present one, slowly enough for the size to respond.
	settling := min(float64(len(changes))/float64(r.wanted), maxSettling)
	r.Price = min(max(r.Price*math.Exp(settling*r.pressure()), minPrice), maxPrice)
}

// repairRun visits each node once at most, with the chances that the changes give it added up.
func (r *repairer) repairRun(changes []store.Change, work float64) {
	ends := make([]uint32, 0, 2*len(changes)) // twice a node, plus 1 if the change adds or removes that
	for _, change := range changes {
		if change.V == csr.None {
			ends = append(ends, 2*change.U+1)
		} else {
			ends = append(ends, 2*change.U, 2*change.V)
		}
	}
	slices.Sort(ends)
	chances := 0.0
	for i, end := range ends {
		chances += work + float64(end%2)*maxDegree // a new node is always visited, since it starts alone
		if i+1 == len(ends) || ends[i+1]/2 != end/2 {
			r.consider(end/2, chances)
			chances = 0
		}
	}
	for _, change := range changes {
		if change.V != csr.None && r.random.Float64() < r.effort { // a node whose own edges never change can be misplaced too
			r.consider(uint32(r.random.IntN(int(r.w.Head().Order))), randomNodeWork)
		}
	}
}

func (r *repairer) consider(node uint32, work float64) {
	r.w.Trim()
	degree := r.w.EdgeList(node).Len()
	if r.w.Err() != nil || degree == 0 || degree > maxDegree || r.random.Float64()*float64(degree) >= work {
		return
	}
	r.visit(node)
	if !r.unmerged && r.random.Float64() < mergeRate {
		r.tryMerge(r.supernodeOf(node))
	}
}

// minGain keeps rounding error from moving a node back and forth.
const minGain = 1e-9

// visit leaves a node where it is, moves it, or splits it off, whichever scores best.
func (r *repairer) visit(node uint32) {
	self, p := r.describe(node), r.supernodeOf(node)
	if r.w.Err() != nil {
		return
	}
	leaving, alone := r.score.Leave(self, r.group(p, self.Targets, 0), p), r.members(p).Len() == 1
	best, bestRise := p, -minGain
	if alone {
		bestRise = r.price()
	} else if rise := leaving + r.price(); r.unmerged || rise < bestRise {
		best, bestRise = csr.None, rise
	}
	for _, q := range r.homesFor(node, p, self.Targets) {
		if rise := leaving + r.score.Enter(self, r.group(q, self.Targets, 1), p, q); rise < bestRise {
			best, bestRise = q, rise
		}
	}
	if best == p {
		return
	}
	if alone {
		r.merge(p, best)
		return
	}
	if best == csr.None {
		best = r.newSupernode()
		r.observer.Split(p, best)
	}
	r.move(node, p, best, &r.links)
	if !r.unmerged && r.random.Float64() < r.effort {
		r.follow(p, best)
	}
}

// follow moves to q those members of p that score better there, so that groups can move and split.
func (r *repairer) follow(p, q uint32) {
	members := r.members(p).Chunk(0).IDs
	for _, node := range slices.Clone(members[:min(len(members), maxFollowers)]) {
		if degree := r.w.EdgeList(node).Len(); degree == 0 || degree > maxFollowerDegree || r.members(p).Len() == 1 {
			continue
		}
		self := r.describe(node)
		if r.score.Move(self, r.group(p, self.Targets, 0), r.group(q, self.Targets, 1), p, q) < -minGain {
			r.move(node, p, q, &r.links)
		}
	}
}

// tryMerge joins a supernode with the best of a few that are one or two steps away, if that costs
// less than the price.
func (r *repairer) tryMerge(p uint32) {
	superedges := r.superedges(p)
	if superedges.Len() == 0 || superedges.Chunks() > 1 || r.members(p).Len() > maxMembers {
		return
	}
	own := r.group(p, superedges.Chunk(0).IDs, 0)
	best, bestRise := p, r.price()
	for _, q := range r.partnersFor(p) {
		if rise := r.score.Join(own, r.group(q, own.Targets, 1), p, q); rise < bestRise {
			best, bestRise = q, rise
		}
	}
	if best != p {
		r.merge(p, best)
	}
}

// homesFor returns supernodes that hold a node's neighbours, which are targets, or nodes that share a neighbour
// with it. Each step is taken for all of them before the next, so that their waits for memory overlap.
func (r *repairer) homesFor(node, p uint32, targets []uint32) []uint32 {
	var drawn [candidates]uint32
	near, first, edges := min(candidates/2, len(targets)), r.random.IntN(len(targets)), r.w.EdgeList(node)
	for i := range near {
		drawn[i] = targets[(first+i)%len(targets)]
	}
	var lists [candidates]*store.OpenList
	for i := near; i < candidates; i++ {
		lists[i] = r.w.EdgeList(r.pick(edges, node))
	}
	for i := near; i < candidates; i++ {
		drawn[i] = r.pick(lists[i], node)
	}
	for i := near; i < candidates; i++ {
		drawn[i] = r.supernodeOf(drawn[i])
	}
	return r.distinct(drawn[:], p)
}

// partnersFor returns supernodes that are one or two steps from p.
func (r *repairer) partnersFor(p uint32) []uint32 {
	var drawn [candidates]uint32
	superedges := r.superedges(p)
	for i := range drawn {
		drawn[i] = r.pick(superedges, p)
	}
	for i := 1; i < candidates; i += 2 {
		drawn[i] = r.pick(r.superedges(drawn[i]), drawn[i])
	}
	return r.distinct(drawn[:], p)
}

// distinct returns the drawn supernodes other than p, each once, and starts to fetch their superedges.
func (r *repairer) distinct(drawn []uint32, p uint32) []uint32 {
	r.tried = r.tried[:0]
	for _, q := range drawn {
		if q != p && !r.unmerged && !slices.Contains(r.tried, q) {
			r.tried = append(r.tried, q)
		}
	}
	for _, q := range r.tried {
		if l := r.superedges(q); l.Chunks() == 1 && len(l.Chunk(0).IDs) > 0 {
			ids := l.Chunk(0).IDs
			r.fetched += ids[len(ids)/2]
		}
	}
	return r.tried
}

// pick returns a random entry of a list, or fallback if it is empty.
func (r *repairer) pick(l *store.OpenList, fallback uint32) uint32 {
	ids := l.Chunk(r.random.IntN(l.Chunks())).IDs
	if len(ids) == 0 {
		return fallback
	}
	return ids[r.random.IntN(len(ids))]
}

// describe sets links to a node's edges, added up by supernode, and returns the node as the score sees it.
func (r *repairer) describe(node uint32) summarize.Group {
	edges := r.w.EdgeList(node)
	r.sortKeys, r.gathered[0] = r.sortKeys[:0], r.gathered[0][:0]
	for c := range edges.Chunks() {
		chunk := edges.Chunk(c)
		for i, target := range chunk.IDs {
			r.sortKeys = append(r.sortKeys, uint64(r.supernodeOf(target))<<32|uint64(len(r.sortKeys)))
			r.gathered[0] = append(r.gathered[0], csr.Weight(chunk.Weights, i))
		}
	}
	slices.Sort(r.sortKeys)
	l := store.List{IDs: r.links.IDs[:0], Weights: r.links.Weights[:0], Counts: r.links.Counts[:0]}
	for _, packed := range r.sortKeys {
		if x := uint32(packed >> 32); len(l.IDs) == 0 || l.IDs[len(l.IDs)-1] != x {
			l = store.List{IDs: append(l.IDs, x), Weights: append(l.Weights, 0), Counts: append(l.Counts, 0)}
		}
		l.Weights[len(l.IDs)-1] += r.gathered[0][uint32(packed)]
		l.Counts[len(l.IDs)-1]++
	}
	r.links = l
	return summarize.Group{Volume: edges.Sum(), Targets: l.IDs, Weights: l.Weights}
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
