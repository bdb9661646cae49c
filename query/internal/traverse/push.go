package traverse

import (
	"github.com/gelsumm/gelsumm/store"
)

// Personalized PageRank is where a walk spends its time if at each step it restarts, with probability α, at a seed. A
// walk also restarts from a node that it cannot leave.
//
// A pusher computes it by forward push (Andersen, Chung and Lang, 2006). Each node has a score and a residual, which is
// probability that is still under way. A push adds α of a node's residual to its score, and hands the rest to its
// neighbours. Nodes are pushed while their residual per unit of work is above a threshold, which is then halved. So a
// hub is read only when its share is worth that.

const restart = 0.15 // α

type pusher struct {
	*Graph
	*slots
	residuals []float64 // by slot
	states    []state
	lists     []list // the first holds the seeds

	threshold  float64
	leastWorth float64 // the least residual that may be worth a push
	queue      []uint32
	next       int // in the queue

	unread int // the slots whose lists have not been read

	// Sums over the other lists. inverses is that of 1 over their weights.
	readEntries                   int
	readWeight, inverses, counted float64
}

type state struct {
	list   uint32 // its place in lists plus 1, or 0 if it is unread
	met    uint32 // in how many lists
	queued bool
	kept   verdict
}

type verdict uint8

const (
	unasked verdict = iota
	kept
	rejected
)

// A list is the steps from a node. If it is long, only its length and weight may be known.
type list struct {
	score   float64
	slots   []uint32
	shares  []float64 // nil if they are equal
	length  int
	weight  float64
	deadEnd bool // the steps are the restart
}

func (p *pusher) slotOf(node uint32) uint32 {
	slot, added := p.add(node)
	if added {
		p.residuals, p.states = append(p.residuals, 0), append(p.states, state{})
		p.unread++
	}
	return slot
}

// open returns a slot's list, which it reads unless that is long.
func (p *pusher) open(slot uint32) *list {
	if p.states[slot].list == 0 {
		var l list
		var steps store.List
		if node := p.nodes[slot]; int(slot) < len(p.lists[0].slots) || p.passes(node) {
			steps, l.length, l.weight = p.shortSteps(node)
		}
		if l.length == 0 {
			p.fill(&l, steps)
		}
		if !l.deadEnd {
			p.inverses, p.counted = p.inverses+1/l.weight, p.counted+1
		}
		p.lists = append(p.lists, l)
		p.states[slot].list = uint32(len(p.lists))
	}
	return &p.lists[p.states[slot].list-1]
}

// read is open for a list of any length.
func (p *pusher) read(slot uint32) *list {
	l := p.open(slot)
	if l.slots == nil {
		p.fill(l, p.steps(p.nodes[slot], false))
	}
	return l
}

func (p *pusher) fill(l *list, steps store.List) {
	p.unread--
	if len(steps.IDs) == 0 {
		*l = p.lists[0]
		return
	}
	l.slots, l.length, l.weight = make([]uint32, len(steps.IDs)), len(steps.IDs), steps.Sum()
	for i, node := range steps.IDs {
		l.slots[i] = p.slotOf(node)
		p.states[l.slots[i]].met++
	}
	if steps.Weights != nil {
		l.shares = make([]float64, len(steps.Weights))
		for i, weight := range steps.Weights {
			l.shares[i] = weight / l.weight
		}
	}
	p.readEntries, p.readWeight = p.readEntries+l.length, p.readWeight+l.weight
}

func (l *list) share(i int) float64 {
	if l.shares == nil {
		return 1 / float64(l.length)
	}
	return l.shares[i]
}

// price returns the work of pushing a slot, as far as it is known.
func (p *pusher) price(slot uint32) float64 {
	at := p.states[slot].list
	switch {
	case at == 0:
		return 2 * readWork
	case p.lists[at-1].slots == nil:
		return float64(2*readWork + p.lists[at-1].length)
	}
	return leastPrice * float64(1+p.lists[at-1].length)
}

// leastPrice is for each edge of a list that has been read. It is above the work, because to push the same lists again
// and again tells less than to read new ones.
const leastPrice = 8

// leastThreshold keeps the residuals in the range of float64.
const leastThreshold = 1e-280

// pushUntil pushes until the query has done this much work.
func (p *pusher) pushUntil(work int) {
	for p.work < work && p.threshold > leastThreshold {
		if p.next == len(p.queue) {
			p.lowerThreshold()
			continue
		}
		slot := p.queue[p.next]
		p.next, p.states[slot].queued = p.next+1, false
		if p.states[slot].list == 0 && p.stopped() {
			return
		}
		p.open(slot)
		if p.residuals[slot] >= p.threshold*p.price(slot) {
			p.push(slot)
		}
	}
}

func (p *pusher) lowerThreshold() {
	p.threshold, p.queue, p.next = p.threshold/2, p.queue[:0], 0
	p.leastWorth = p.threshold * leastPrice
	p.work += 1 + len(p.residuals)/16
	for slot, residual := range p.residuals {
		if residual >= p.leastWorth {
			p.enqueue(uint32(slot))
		}
	}
	if p.stopped() {
		p.threshold = 0
	}
}

func (p *pusher) enqueue(slot uint32) {
	if !p.states[slot].queued && p.residuals[slot] >= p.threshold*p.price(slot) {
		p.queue, p.states[slot].queued = append(p.queue, slot), true
	}
}

func (p *pusher) push(slot uint32) {
	l := p.read(slot)
	residuals, moving := p.residuals, (1-restart)*p.residuals[slot]
	l.score, residuals[slot] = l.score+restart*residuals[slot], 0
	p.work += 1 + l.length
	each := moving / float64(l.length)
	for i, to := range l.slots {
		if l.shares != nil {
			each = moving * l.shares[i]
		}
		residuals[to] += each
		if residuals[to] >= p.leastWorth {
			p.enqueue(to)
		}
	}
}
