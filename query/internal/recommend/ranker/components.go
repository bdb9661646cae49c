package ranker

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// apartPenalty lowers the score of a pair from two components. It is not fitted: hiding edges cuts a sparse
// graph into pieces, and would teach that pieces are likely to be joined.
const apartPenalty = 4

// findComponents names each node's component by its least node. A node without links gets csr.None.
func findComponents(w *Whole) column[uint32] {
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

// componentOf returns the component that these links lead to. It is csr.None if they lead to none or to several,
// so that a node which has joined two since the fit is apart from neither.
func (c *Census) componentOf(links *Links) uint32 {
	found := uint32(csr.None)
	for _, node := range links.nodes {
		switch {
		case int(node) >= len(c.Components) || c.Components[node] == csr.None || c.forgets(node):
		case found == csr.None:
			found = c.Components[node]
		case found != c.Components[node]:
			return csr.None
		}
	}
	return found
}

func apart(a, b *portrait) bool {
	return a.component != b.component && a.component != csr.None && b.component != csr.None
}
