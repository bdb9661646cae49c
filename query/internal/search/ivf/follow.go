package ivf

import (
	"context"
	"maps"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// A vector depends on the node's own edges, and on the supernodes, the supernodes' rows and the features of the
// node and its neighbours. So it can differ between two commits only if the node's own values were touched, or
// if the node or a neighbour has moved, has new features, or is in a supernode whose row was touched. A node whose
// edges were not touched has the same neighbours in both commits, so either commit's lists lead to all of these.

// maxGrowth bounds how many times an index may grow after it is built. Past that its regions are too large to be fast.
const maxGrowth = 2

// Follow returns the index of a reader's commit, which may be the earlier one. It fails with errFarBehind
// if that is more than this much work, and with ErrOutdated if only Build can make it.
func (ix *Index) Follow(ctx context.Context, r *model.Reader, work int) (*Index, error) {
	touched, known := r.View.ChangesSince(ix.commit)
	if !known || ix.dependencies != dependenciesOf(r) || r.MaxVectors() > maxGrowth*ix.builtFor {
		return nil, ErrOutdated
	}
	next := *ix
	next.commit, next.regions, next.places = r.View.CommitID(), slices.Clone(ix.regions), slices.Clone(ix.places)
	next.hubs = maps.Clone(ix.hubs)
	f := &follower{
		source: source{Reader: r}, ctx: ctx, old: ix, next: &next, work: work,
		membership: index.Membership(r.View, r.Model.Summary), stale: map[uint32]bool{},
	}
	f.findStale(touched)
	f.recode()
	switch {
	case r.View.Stopped(ctx):
		return nil, r.View.Err()
	case f.work < 0:
		return nil, errFarBehind
	}
	return &next, nil
}

// A source restores a node whose edges are at hand, and reads all else from the snapshot.
type source struct {
	*model.Reader
	node  uint32
	edges store.List
}

func (s *source) Neighbors(node uint32) ([]uint32, []float64) {
	if node != s.node {
		return s.Reader.Neighbors(node)
	}
	return s.edges.IDs, s.edges.Weights
}

func (s *source) restore(vector []float32) bool {
	clear(vector)
	return s.Rule().Restore(s, s.node, vector) == embed.Restored
}

// read takes a node's edges from its region if they are kept there, and else from the snapshot. g may be nil.
func (s *source) read(node uint32, g *region, i int) {
	kept := false
	s.node = node
	if g != nil {
		s.edges, kept = g.list(i)
	}
	if !kept {
		s.edges.IDs, s.edges.Weights = s.Reader.Neighbors(node)
	}
}

type follower struct {
	source
	ctx        context.Context
	old, next  *Index
	work       int // that is left
	membership store.Cells
	stale      map[uint32]bool // the nodes whose vectors may differ, and whether their records or edges may too
}

func (f *follower) stopped() bool { return f.work < 0 || f.View.Stopped(f.ctx) }

func (f *follower) findStale(touched store.ChangeSet) {
	described, linked := touched.Nodes(), touched.Edges()
	if f.Model.Settings.Untrained() {
		linked = nil
	}
	defer f.skipLaggingHubs(len(linked))
	for _, node := range described {
		delete(f.next.hubs, node) // its text must not lag
	}
	for _, node := range slices.Concat(described, linked) {
		f.markStale(node)
		if f.work < 0 {
			return
		}
		f.stale[node] = true
	}
	for _, node := range touched.Cells(f.membership) {
		if supernode := f.membership.At(node); supernode != f.old.placeOf(node).supernode {
			f.place(node).supernode = supernode
			f.markNeighborsStale(node)
		}
	}
	if !f.ReadsOnlyRows() {
		for _, node := range touched.Features() {
			f.markNeighborsStale(node)
		}
	}
	var members store.List
	for _, supernode := range touched.Rows(f.Model.Rows(f.View)) {
		if f.stopped() {
			return
		}
		index.Members(f.View, f.Model.Summary, supernode, &members)
		for _, node := range members.IDs {
			f.markNeighborsStale(node)
		}
	}
}

func (f *follower) markStale(node uint32) {
	if _, known := f.stale[node]; !known {
		f.stale[node] = false
		f.work -= followedNodeWork
	}
}

func (f *follower) markNeighborsStale(node uint32) {
	delete(f.next.hubs, node) // its own row and features weigh more than an edge
	f.markStale(node)
	if f.stopped() || !f.mayHaveVector(node) {
		return
	}
	g, i := f.findUntouched(node)
	f.read(node, g, i)
	for i, neighbor := range f.edges.IDs {
		f.markStale(neighbor)
		if f.work < 0 {
			return
		}
		f.lag(neighbor, csr.Weight(f.edges.Weights, i))
	}
}

// mayHaveVector reports whether a node has a supernode, or is isolated under a model that reads its features.
func (f *follower) mayHaveVector(node uint32) bool {
	if f.Model.Settings.Untrained() { // a number without a node has no features
		return true
	}
	return f.membership.At(node) != csr.None || !f.ReadsOnlyRows() && f.View.Node(node).ID != ""
}

// findUntouched is find, for a node whose record and edges are still as the old index has them.
func (f *follower) findUntouched(node uint32) (*region, int) {
	if f.stale[node] {
		return nil, 0
	}
	return f.old.find(node)
}

// place returns a node's place in the next index, to be changed.
func (f *follower) place(node uint32) *place {
	next, number := f.next, int(node/pagePlaces)
	for len(next.places) <= number {
		next.places, next.bytes = append(next.places, newPlacePage()), next.bytes+pagePlaces*placeBytes
	}
	if number < len(f.old.places) && next.places[number] == f.old.places[number] {
		own := *next.places[number]
		next.places[number] = &own
	}
	return &next.places[number][node%pagePlaces]
}

// recode restores the stale nodes, and makes anew each region that one leaves or enters.
func (f *follower) recode() {
	arrivals, leavers := map[uint32]*region{}, map[uint32][]int{}
	l, dim := f.old.newLocator(), f.old.origins.Cols
	n, unit := restored{vector: make([]float32, dim)}, make([]float32, dim)
	for _, n.node = range slices.Sorted(maps.Keys(f.stale)) {
		if f.stopped() {
			return
		}
		from, to := f.old.placeOf(n.node).region, uint32(csr.None)
		if g, i := f.old.find(n.node); g != nil {
			leavers[from] = append(leavers[from], i)
		}
		delete(f.next.hubs, n.node)
		if f.restoreNode(&n) {
			if g, is := f.old.detail.hub(n.edges.IDs, n.edges.Weights); is {
				f.next.hubs[n.node] = g
			}
			copy(unit, n.vector)
			to = l.locate(dense.Normalize(unit))
			if arrivals[to] == nil {
				arrivals[to] = &region{}
			}
			arrivals[to].add(&n, f.old.origins.Row(int(to)), f.old.detail)
		}
		if to != from {
			f.place(n.node).region = to
		}
	}
	for number := range leavers {
		if arrivals[number] == nil {
			arrivals[number] = &region{}
		}
	}
	var buffer region
	for number, arrived := range arrivals {
		old, first := f.old.regions[number], 0
		slices.Sort(leavers[number])
		for _, i := range append(leavers[number], len(old.entries)) {
			buffer.addPart(old, first, i)
			first = i + 1
		}
		buffer.addPart(arrived, 0, len(arrived.entries))
		f.next.regions[number] = buffer.finish()
		f.next.bytes += f.next.regions[number].bytes() - old.bytes()
	}
}

// restoreNode fills in the rest of n, and reports whether it has a vector.
func (f *follower) restoreNode(n *restored) bool {
	if !f.mayHaveVector(n.node) {
		return false
	}
	g, i := f.findUntouched(n.node)
	if g != nil {
		n.text = append(n.text[:0], g.text(i)...)
	} else {
		n.text = appendText(n.text[:0], f.View.Node(n.node), f.old.detail.kept)
	}
	f.read(n.node, g, i)
	n.edges, f.work = f.edges, f.work-len(f.edges.IDs)
	return !f.stopped() && f.restore(n.vector)
}
