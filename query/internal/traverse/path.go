package traverse

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store"
)

// A search grows a tree of shortest paths from each end (Pohl, 1971), and always the one that is cheaper to grow.
// So it reads a hub's list only if the other side has nothing smaller left.
type search struct {
	*Graph
	sides    [2]side // from the source, and in reverse from the target
	verdicts map[uint32]bool

	cost float64 // of the best path so far,
	via  uint32  // on which both trees have this node
}

type side struct {
	*slots
	reverse   bool
	parents   []uint32 // by slot
	distances []float64

	frontier int  // by hops: the first slot of the last level
	waiting  heap // by cost: the slots to settle
	spent    int  // by cost: its work so far, and that of the next list if it is long
	counted  bool // that list is in spent
}

// Path returns the ids on a shortest path, both ends included, and its cost. Keep applies to the nodes between them.
func (g *Graph) Path(from, to uint32) (ids []string, cost float64, err error) {
	g.Within = true
	g.startFrom(from)
	s := &search{Graph: g, cost: math.Inf(1), verdicts: map[uint32]bool{from: true, to: true}}
	for i, end := range []uint32{from, to} {
		s.sides[i] = side{slots: g.newSlots(), reverse: i == 1, waiting: heap{{}}}
		defer s.sides[i].release()
		s.sides[i].reach(end, csr.None, 0)
	}
	s.meet(from, 0, &s.sides[1])
	if g.Cost == Hops {
		s.byHops()
	} else {
		s.byCost()
	}
	if g.stopped() {
		return nil, 0, g.err()
	}
	if math.IsInf(s.cost, 1) {
		return nil, 0, ErrNoPath
	}
	nodes := s.sides[0].toRoot(s.via)
	slices.Reverse(nodes)
	for _, node := range append(nodes, s.sides[1].toRoot(s.via)[1:]...) {
		ids = append(ids, g.view.Node(node).ID)
	}
	return ids, s.cost, g.view.Err()
}

// reach notes a way to a node, and reports whether it is the shortest so far.
func (d *side) reach(node, parent uint32, distance float64) (slot uint32, shorter bool) {
	slot, added := d.add(node)
	switch {
	case added:
		d.parents, d.distances = append(d.parents, parent), append(d.distances, distance)
	case distance < d.distances[slot]:
		d.parents[slot], d.distances[slot] = parent, distance
	default:
		return slot, false
	}
	return slot, true
}

func (d *side) toRoot(node uint32) (nodes []uint32) {
	for slot, _ := d.find(node); slot != csr.None; slot = d.parents[slot] {
		nodes = append(nodes, d.nodes[slot])
	}
	return nodes
}

// allows reports whether a path may hold a node.
func (s *search) allows(node uint32) bool {
	verdict, known := s.verdicts[node]
	if !known {
		verdict = s.passes(node)
		if s.Keep != nil {
			s.verdicts[node] = verdict
		}
	}
	return verdict
}

// meet notes the path through a node at this distance from one end, if the other side has reached it too.
func (s *search) meet(node uint32, distance float64, other *side) (better bool) {
	slot, found := other.find(node)
	if !found || distance+other.distances[slot] >= s.cost || !s.allows(node) {
		return false
	}
	s.cost, s.via = distance+other.distances[slot], node
	return true
}

// byHops adds a level at a time. The first meeting is then on a shortest path.
func (s *search) byHops() {
	for work := [2]int{s.levelWork(&s.sides[0]), s.levelWork(&s.sides[1])}; s.cost > 0 && min(work[0], work[1]) > 0; {
		i := 0
		if work[1] < work[0] {
			i = 1
		}
		d, other, end := &s.sides[i], &s.sides[1-i], len(s.sides[i].nodes)
		for ; d.frontier < end; d.frontier++ {
			if s.stopped() {
				return
			}
			if !s.allows(d.nodes[d.frontier]) {
				continue
			}
			distance := d.distances[d.frontier] + 1
			for _, node := range s.steps(d.nodes[d.frontier], d.reverse).IDs {
				if _, added := d.reach(node, uint32(d.frontier), distance); added && s.meet(node, distance, other) {
					return
				}
			}
		}
		work[i] = s.levelWork(d)
	}
}

// levelWork estimates the work of adding a level to a side. It reads the degrees of a small frontier, which may hide a hub.
func (s *search) levelWork(d *side) int {
	const small = 32
	frontier := d.nodes[d.frontier:]
	work := readWork * len(frontier)
	if len(frontier) > small {
		return work + len(frontier)*s.entries/s.view.Head().Nodes
	}
	for _, node := range frontier {
		work += s.degree(node)
	}
	return work
}

// byCost is Dijkstra's algorithm on both sides. It ends once their nearest unsettled nodes cannot make a shorter path.
func (s *search) byCost() {
	a, b := &s.sides[0], &s.sides[1]
	for len(a.waiting) > 0 && len(b.waiting) > 0 && a.waiting[0].key+b.waiting[0].key < s.cost && !s.stopped() {
		d, other := a, b
		if b.spent < a.spent {
			d, other = b, a
		}
		next, before := d.waiting[0], s.work
		if next.key > d.distances[next.slot] || !s.allows(d.nodes[next.slot]) {
			d.waiting.pop()
			continue
		}
		var steps store.List
		long := 0
		if s.plain && !d.counted {
			steps, long, _ = s.shortSteps(d.nodes[next.slot])
		} else {
			steps = s.steps(d.nodes[next.slot], d.reverse)
		}
		if !d.counted {
			d.spent += long + s.work - before
		}
		d.counted = long > 0
		if d.counted {
			continue
		}
		d.waiting.pop()
		for i, node := range steps.IDs {
			cost := csr.Weight(steps.Weights, i)
			if s.Cost == Inverse {
				cost = 1 / cost
			}
			if slot, shorter := d.reach(node, next.slot, next.key+cost); shorter {
				d.waiting.push(keyed{next.key + cost, slot})
				s.meet(node, next.key+cost, other)
			}
		}
	}
}
