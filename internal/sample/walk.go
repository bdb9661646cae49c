package sample

import (
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// Walker takes random steps on a graph, along each edge in proportion to its weight. It is safe
// for concurrent use.
type Walker struct {
	offsets []int
	slots   []slot // an alias table per node, whose choices are its neighbours
}

// NewWalker returns a Walker for g. It takes 12 bytes per entry of g, from the area or, if that is nil, the heap.
func NewWalker(area *spill.Area, g *csr.Graph) (*Walker, error) {
	all, err := spill.Make[slot](area, len(g.Targets))
	if err != nil {
		return nil, err
	}
	w := &Walker{offsets: g.Offsets, slots: all}
	var b builder
	for u := range uint32(g.Order()) {
		targets, weights := g.Neighbors(u)
		slots := w.slots[g.Offsets[u]:g.Offsets[u+1]]
		if len(weights) == 0 {
			for i, v := range targets {
				slots[i].choices = [2]uint32{v, v}
			}
			continue
		}
		b.fill(slots, weights)
		for i, s := range slots {
			slots[i].choices = [2]uint32{targets[s.choices[0]], targets[s.choices[1]]}
		}
	}
	return w, nil
}

// Step returns a random neighbour of u, or u if it has none.
func (w *Walker) Step(r *Random, u uint32) uint32 {
	slots := w.slots[w.offsets[u]:w.offsets[u+1]]
	if len(slots) == 0 {
		return u
	}
	return draw(slots, r.Uint64())
}

// Walk fills path with a walk that starts at u.
func (w *Walker) Walk(r *Random, u uint32, path []uint32) {
	for i := range path {
		if i > 0 {
			u = w.Step(r, u)
		}
		path[i] = u
	}
}
