package traverse

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// Pushing until little is left under way would read the whole graph. So the work is done in rounds that double it. After
// each, the best few nodes get an estimate of their PageRank, and the query ends once more work would change little.
const (
	firstWork = 40_000
	// The nodes that are estimated beyond 1.5 K.
	spareCandidates, workPerCandidate = 15, 2048
	// exactResidual is the probability that an exact ranking leaves under way.
	exactResidual = 1e-10
)

// A Seed is a node at which the walk restarts, in proportion to its weight.
type Seed struct {
	Node   uint32
	Weight float64
}

// A Ranking says which nodes Related returns.
type Ranking struct {
	K         int
	Floor     float64 // the least score
	Exact     bool
	Paths     bool
	ListSeeds bool // they may be results too
}

// A Ranked is a node with its PageRank.
type Ranked struct {
	ID    string
	Score float64
	Path  []string // the likeliest walk to it from a seed, over the lists that were read
}

// Related returns the nodes with the highest personalized PageRank, best first and then by id.
func (g *Graph) Related(seeds []Seed, q Ranking) ([]Ranked, error) {
	if len(seeds) == 0 {
		return nil, nil
	}
	p := &pusher{Graph: g, slots: g.newSlots(), threshold: 1}
	defer p.release()
	p.begin(seeds, q.ListSeeds)
	var best, before []keyed
	for work := firstWork; ; work = 2 * p.work {
		p.pushUntil(min(work, g.MaxWork+1))
		left := 0.0
		for _, residual := range p.residuals {
			left += residual
		}
		before, best = best, p.best(q.K+q.K/2+spareCandidates+work/workPerCandidate, left, work/4)
		if g.stopped() {
			return nil, g.err()
		}
		complete := len(best) >= q.K || p.unread == 0 || left < q.Floor
		if p.threshold <= leastThreshold || complete && (left < exactResidual || !q.Exact && (p.distinct(best, q.K) || work > firstWork && settled(best, before, q, work))) {
			break
		}
	}
	return p.results(best, q), g.view.Err()
}

// begin puts all probability on the seeds, which get the first slots.
func (p *pusher) begin(seeds []Seed, listed bool) {
	all := list{deadEnd: true}
	for _, seed := range seeds {
		slot := p.slotOf(seed.Node)
		p.residuals[slot] += seed.Weight
		all.weight += seed.Weight
	}
	for slot := range p.residuals {
		p.residuals[slot] /= all.weight
		all.slots = append(all.slots, uint32(slot))
		if !listed {
			p.states[slot].kept = rejected
		}
	}
	all.shares, all.length = slices.Clone(p.residuals), len(all.slots)
	p.lists = []list{all}
	if !listed { // seeds that are results themselves do not rule each other out
		p.startFrom(p.nodes...)
	}
}

// results names the best nodes.
func (p *pusher) results(best []keyed, q Ranking) []Ranked {
	var parents []uint32
	if q.Paths {
		parents = p.likeliestWalks()
	}
	var ranked []Ranked
	for i, b := range best {
		if b.key < q.Floor || i >= q.K && b.key < best[q.K-1].key {
			break
		}
		r := Ranked{ID: p.view.Node(p.nodes[b.slot]).ID, Score: b.key}
		for slot := b.slot; q.Paths && slot != csr.None; slot = parents[slot] {
			r.Path = append(r.Path, p.view.Node(p.nodes[slot]).ID)
		}
		slices.Reverse(r.Path)
		ranked = append(ranked, r)
	}
	slices.SortFunc(ranked, func(a, b Ranked) int { return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.ID, b.ID)) })
	return ranked[:min(q.K, len(ranked))]
}

// likeliestWalks returns each slot's parent on the likeliest walk to it, by Dijkstra's algorithm. A seed has none.
func (p *pusher) likeliestWalks() []uint32 {
	parents, costs := slices.Repeat([]uint32{csr.None}, len(p.states)), slices.Repeat([]float64{math.Inf(1)}, len(p.states))
	var waiting heap
	for slot, share := range p.lists[0].shares {
		waiting.push(keyed{-math.Log(share), uint32(slot)})
		costs[slot] = -math.Log(share)
	}
	for len(waiting) > 0 {
		next := waiting.pop()
		if next.key > costs[next.slot] || p.states[next.slot].list == 0 {
			continue
		}
		l := p.open(next.slot)
		for i := 0; i < len(l.slots) && !l.deadEnd; i++ {
			to, cost := l.slots[i], next.key-math.Log((1-restart)*l.share(i))
			if cost < costs[to] && int(to) >= p.lists[0].length {
				parents[to], costs[to] = next.slot, cost
				if p.states[to].list != 0 {
					waiting.push(keyed{cost, to})
				}
			}
		}
	}
	return parents
}
