package traverse

import "sync"

// slots numbers the nodes that a query meets from 0 on, so that what it knows of them fits in short arrays.
type slots struct {
	nodes []uint32 // by slot
	of    []uint32 // by node: its slot plus 1, or 0
}

var spareSlots = sync.Pool{New: func() any { return new(slots) }}

// newSlots returns empty slots, which the caller releases.
func (g *Graph) newSlots() *slots {
	s := spareSlots.Get().(*slots)
	if order := int(g.view.Head().Order); len(s.of) < order {
		s.of = make([]uint32, order+order/8)
	}
	return s
}

func (s *slots) release() {
	for _, node := range s.nodes {
		s.of[node] = 0
	}
	s.nodes = s.nodes[:0]
	spareSlots.Put(s)
}

func (s *slots) find(node uint32) (slot uint32, found bool) { return s.of[node] - 1, s.of[node] != 0 }

// add returns a node's slot, and whether that is new.
func (s *slots) add(node uint32) (slot uint32, added bool) {
	if s.of[node] == 0 {
		s.nodes = append(s.nodes, node)
		s.of[node], added = uint32(len(s.nodes)), true
	}
	return s.of[node] - 1, added
}
