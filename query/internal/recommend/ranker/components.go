package ranker

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// disconnectedPenalty lowers the score of a pair from two connected components. It is not learned: holding out edges
// cuts a sparse graph into pieces, so training would conclude that pieces are likely to join.
const disconnectedPenalty = 4

// findComponents labels each node with the lowest node number in its component. A node without links gets csr.None.
func findComponents(w *TrainingGraph) column[uint32] {
	components := slices.Repeat([]uint32{csr.None}, int(w.order()))
	var stack []uint32
	for first := range w.order() {
		if components[first] != csr.None || w.Offsets[first] == w.Offsets[first+1] {
			continue
		}
		for components[first], stack = first, append(stack, first); len(stack) > 0; {
			links := w.linksOf(stack[len(stack)-1])
			stack = stack[:len(stack)-1]
			for _, node := range links.nodes {
				if components[node] == csr.None {
					components[node], stack = first, append(stack, node)
				}
			}
		}
	}
	return components
}

// componentOf returns the component that these links lead to, or csr.None if they lead to none or to several. So a
// node that has joined two components since training gets no penalty toward either.
func (c *Stats) componentOf(links *Links) uint32 {
	found := uint32(csr.None)
	for _, node := range links.nodes {
		switch {
		case int(node) >= len(c.Components) || c.Components[node] == csr.None || c.isRemoved(node):
		case found == csr.None:
			found = c.Components[node]
		case found != c.Components[node]:
			return csr.None
		}
	}
	return found
}

func disconnected(a, b *profile) bool {
	return a.component != b.component && a.component != csr.None && b.component != csr.None
}
