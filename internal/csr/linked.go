package csr

import "github.com/gelsumm/gelsumm/internal/spill"

// CountLinked returns the number of nodes that have an edge.
func (g *Graph) CountLinked() (count int) {
	for u := range uint32(g.Order()) {
		count += min(g.Len(u), 1)
	}
	return count
}

// Linked returns the graph without its isolated nodes, and each node's number in it, or None.
// If no node is isolated it returns g itself, and nil.
func (g *Graph) Linked(area *spill.Area) (linked *Graph, numbers []uint32, err error) {
	count := g.CountLinked()
	if count == g.Order() {
		return g, nil, nil
	}
	linked = &Graph{Offsets: make([]int, 1, count+1), Weights: g.Weights}
	if err := linked.makeEntries(area, len(g.Targets), false); err != nil {
		return nil, nil, err
	}
	numbers = make([]uint32, g.Order())
	for u := range numbers {
		numbers[u] = None
		if g.Len(uint32(u)) > 0 {
			numbers[u] = uint32(linked.Order())
			linked.Offsets = append(linked.Offsets, g.Offsets[u+1])
		}
	}
	for i, v := range g.Targets {
		linked.Targets[i] = numbers[v]
	}
	return linked, numbers, nil
}
