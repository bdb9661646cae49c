package index

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store"
)

// Check verifies a committed summary against the graph: every node with an edge is in one supernode, and
// all else equals what that membership implies. What is wrong goes to the view's Err. Its own error is a failure to spill.
func Check(ctx context.Context, area *spill.Area, v *store.View, s *Summary, g store.Lists) error {
	p := s.Partition(v)
	for node, supernode := range p.Supernode {
		switch {
		case supernode == csr.None && g.Len(uint32(node)) > 0:
			v.Damaged("node number %d has an edge and no supernode", node)
		case supernode != csr.None && !g.Exists[node]:
			v.Damaged("node number %d has a supernode but does not exist", node)
		}
	}
	if v.Err() != nil {
		return nil
	}
	want, err := derive(area, g, p, 1)
	if err != nil {
		return err
	}
	got := Summary{Order: s.Order, Supernodes: s.Supernodes, Superedges: s.Superedges, Isolated: s.Isolated, Islands: s.Islands, IslandNodes: s.IslandNodes}
	if got != want.totals {
		v.Damaged("a summary's totals are %+v, not %+v", got, want.totals)
		return nil
	}
	members := v.LoadLists(ctx, area, s.TableGroup.Table(membersTable), s.Order, v.Head().Order, len(want.members.Targets), false)
	if !sameLists(members, want.members) {
		v.Damaged("a summary's lists of members disagree with its membership")
	}
	superedges, err := s.load(ctx, area, v, true)
	if err != nil {
		return err
	}
	if !sameLists(superedges, want.superedges) {
		v.Damaged("a summary's superedges disagree with the graph")
	}
	v.CheckTotals(s.TableGroup.Table(superedgesTable), superedges)
	vacant := v.Cells(s.TableGroup.Table(vacantTable)).All(uint32(len(want.vacant)))
	slices.Sort(vacant)
	if !slices.Equal(vacant, want.vacant) {
		v.Damaged("a summary's vacant supernode numbers are wrong")
	}
	return nil
}

func sameLists(got, want store.Lists) bool {
	if !slices.Equal(got.Offsets, want.Offsets) || !slices.Equal(got.Targets, want.Targets) || !slices.Equal(got.Exists, want.Exists) {
		return false
	}
	gotEntries := store.List{Weights: got.Weights, Counts: got.Counts}
	wantEntries := store.List{Weights: want.Weights, Counts: want.Counts}
	for i := range got.Targets {
		gotWeight, gotCount := gotEntries.At(i)
		wantWeight, wantCount := wantEntries.At(i)
		if gotCount != wantCount || !store.Near(gotWeight, wantWeight) {
			return false
		}
	}
	return true
}
