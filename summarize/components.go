package summarize

import (
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// componentsFor returns the quicker way to find the components of a graph that was loaded into this area.
func componentsFor(area *spill.Area) func(*csr.Graph) (of []uint32, sizes []int) {
	if area.Started() {
		return componentsInOrder
	}
	return components
}

// components returns each node's component, and their sizes.
func components(g *csr.Graph) (of []uint32, sizes []int) {
	of, seen := make([]uint32, g.Order()), make([]bool, g.Order())
	queue := make([]uint32, 0, g.Order())
	for start := range uint32(g.Order()) {
		if seen[start] {
			continue
		}
		first := len(queue)
		seen[start], queue = true, append(queue, start)
		for at := first; at < len(queue) && len(queue) < g.Order(); at++ { // a dense graph is all seen long before its last row
			targets, _ := g.Neighbors(queue[at])
			for _, v := range targets {
				if !seen[v] {
					seen[v], queue = true, append(queue, v)
				}
			}
		}
		for _, u := range queue[first:] {
			of[u] = uint32(len(sizes))
		}
		sizes = append(sizes, len(queue)-first)
	}
	return of, sizes
}

// componentsInOrder gives what components does, by union-find, which reads the rows in order.
func componentsInOrder(g *csr.Graph) (of []uint32, sizes []int) {
	parent := identity(g.Order()).Supernode // never above the node itself
	root := func(u uint32) uint32 {
		for parent[u] != u {
			parent[u] = parent[parent[u]]
			u = parent[u]
		}
		return u
	}
	for u := range uint32(g.Order()) {
		targets, _ := g.Neighbors(u)
		own := u
		for _, v := range targets {
			if v >= u {
				break
			}
			if parent[v] != own {
				other := root(v)
				parent[max(own, other)], own = min(own, other), min(own, other)
			}
		}
	}
	of = parent // each node's parent has been replaced by its component before the node is reached
	for u, above := range parent {
		if int(above) == u {
			of[u], sizes = uint32(len(sizes)), append(sizes, 0)
		} else {
			of[u] = of[above]
		}
		sizes[of[u]]++
	}
	return of, sizes
}
