package embed

import (
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
)

func TestStrongestKeepsCommunitiesAndCutsNoneOff(t *testing.T) {
	const order, group = 1200, 20
	var edges csr.Edges
	for p := uint32(1); p < order; p++ {
		for q := range p {
			edges.Add(p, q, 1)
			if p/group == q/group {
				edges.Add(p, q, 100)
			}
		}
		edges.Add(order, p, 1) // weak at every other end
	}
	kept, _ := dropWeakEdges(nil, edges.Graph(order+1, false))
	for p := uint32(1); p < order; p++ {
		targets, _ := kept.Neighbors(p)
		if len(targets) != group || slices.ContainsFunc(targets, func(q uint32) bool { return q != order && q/group != p/group }) {
			t.Fatalf("row %d keeps %v", p, targets)
		}
	}
	if kept.Len(order) != order-1 {
		t.Errorf("the supernode without a strong superedge keeps %d", kept.Len(order))
	}
}
