package store

import (
	"context"
	"reflect"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// CheckGraph verifies the committed nodes and edges against each other, and returns the edges.
// Any damage becomes the view's error.
func (v *View) CheckGraph(ctx context.Context, area *spill.Area) Lists {
	head, ids, edges := v.Head(), v.LoadIDs(ctx), v.LoadGraph(ctx, area)
	for number, node := range v.Nodes(ctx) {
		if node.ID != ids[number] {
			v.Damaged("node number %d is both %q and %q", number, node.ID, ids[number])
		}
	}
	v.ScanFeatures(ctx, func(number uint32, features Features) {
		if ids[number] == "" || limits.Features(features.Indices, features.Values) != nil {
			v.Damaged("node number %d has invalid features", number)
		}
	})
	for u := uint32(0); u < head.Order && v.err == nil; u++ {
		if edges.Exists[u] != (ids[u] != "") {
			v.Damaged("node number %d has an id or a list of edges, but not both", u)
		}
		v.checkEdges(edges.Graph, u, ids)
	}
	v.CheckTotals(v.table(edgesTable), edges)
	v.checkTyped(ctx, area, edges)
	v.ScanProperties(ctx, func(number uint32, properties map[string]any) {
		for name, value := range properties {
			if checked, err := limits.Property(name, value); ids[number] == "" || err != nil || value == nil || !reflect.DeepEqual(checked, value) {
				v.Damaged("node number %d has invalid properties", number)
			}
		}
	})
	for name, value := range v.Values(ctx) {
		if limits.Name("value name", name, limits.MaxName) != nil || value == "" || len(value) > limits.MaxText {
			v.Damaged("the value %.40q is invalid", name)
		}
	}
	vacant := v.Cells(v.table(vacantTable)).All(head.Order - min(head.Order, uint32(head.Nodes)))
	slices.Sort(vacant)
	for i, number := range vacant {
		if number >= head.Order || ids[number] != "" || i > 0 && vacant[i-1] == number {
			v.Damaged("node number %d is wrongly listed as vacant", number)
		}
	}
	return edges
}

func (v *View) checkEdges(g *csr.Graph, u uint32, ids []string) {
	targets, weights := g.Neighbors(u)
	for i, target := range targets {
		if int(target) >= len(ids) || target == u || i > 0 && target <= targets[i-1] {
			v.Damaged("the edges of %q are out of order", ids[u])
			return
		}
		back, backWeights := g.Neighbors(target)
		j, found := slices.BinarySearch(back, u)
		if weight := csr.Weight(weights, i); !found || csr.Weight(backWeights, j) != weight || !(weight > 0) {
			v.Damaged("the two directions of the edge between %q and %q disagree", ids[u], ids[target])
		}
	}
}

// CheckTotals verifies the stored totals of a table's long lists against their entries.
func (v *View) CheckTotals(t Table, lists Lists) {
	for id := uint32(0); int(id) < lists.Order() && v.err == nil; id++ {
		if lists.Len(id) <= v.graph.maxChunk()/2 {
			continue
		}
		if length, sum := v.listTotals(t, id); length != lists.Len(id) || !Near(sum, lists.Degree(id)) {
			v.Damaged("the totals of list %d in table %c are wrong", id, t.Letter())
		}
	}
}

// Near reports whether a running sum agrees with the exact one, as far as rounding allows.
func Near(running, exact float64) bool {
	const tolerance = 1e-6
	return running >= exact*(1-tolerance) && running <= exact*(1+tolerance)
}
