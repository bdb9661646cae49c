package traverse

import (
	"cmp"
	"slices"
	"strings"
)

// A Reached is a node, with the fewest steps that lead to it.
type Reached struct {
	ID   string
	Hops int
}

// Expand returns the other nodes within this many steps of one, nearest first and then by id.
func (g *Graph) Expand(from uint32, hops int) ([]Reached, error) {
	g.startFrom(from)
	seen := g.newSlots()
	defer seen.release()
	seen.add(from)
	var reached []Reached
	for hop, frontier := 1, []uint32{from}; hop <= hops && len(frontier) > 0; hop++ {
		first := len(seen.nodes)
		for i := 0; i < len(frontier) && !g.stopped(); i++ {
			for _, node := range g.steps(frontier[i], false).IDs {
				seen.add(node)
			}
		}
		frontier = frontier[:0]
		slices.Sort(seen.nodes[first:]) // reads are quicker in this order, and slots are not looked up here
		for _, number := range seen.nodes[first:] {
			node := g.node(number)
			if g.stopped() {
				return nil, g.err()
			}
			if g.isExcluded(number) {
				continue
			}
			kept := g.Keep == nil || g.Keep(number, node)
			if kept {
				reached = append(reached, Reached{node.ID, hop})
			}
			if kept || !g.Within {
				frontier = append(frontier, number)
			}
		}
	}
	slices.SortFunc(reached, func(a, b Reached) int { return cmp.Or(cmp.Compare(a.Hops, b.Hops), strings.Compare(a.ID, b.ID)) })
	return reached, g.err()
}
