package index

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// An Observer follows the supernodes of a summary as they come and go. Their numbers are reused.
type Observer interface {
	// Split says that a new supernode has broken off from parent.
	Split(parent, child uint32)
	// Merge says that from, which makes up this share of their volume, is about to vanish into another.
	Merge(into, from uint32, share float64)
	// Vanish says that a supernode is no more.
	Vanish(supernode uint32)
	// Linked says that a supernode has gained its first superedge to some other.
	Linked(supernode uint32)
	// Grew says that a new edge to another supernode makes up this share of one's volume.
	Grew(supernode uint32, share float64)
	// KeepsIsolated reports whether a node that loses its last edge must stay in its supernode.
	KeepsIsolated() bool
}

// updater changes one summary within a transaction.
type updater struct {
	*Summary
	w          *store.Writer
	observer   Observer
	membership store.Cells
	inexact    [][2]uint32 // superedges whose weights have lost precision by cancellation
}

// Update applies changes to a summary, and then improves its partition around them. The work is in proportion to their
// number. The graph must already have all the changes.
func Update(w *store.Writer, summary store.TableGroup, changes []store.Change, observer Observer) {
	if len(changes) == 0 {
		return
	}
	u := &updater{Summary: edit(w).Find(summary), w: w, observer: observer, membership: Membership(&w.View, summary)}
	for _, change := range changes {
		if w.Err() != nil {
			return
		}
		w.Trim()
		switch {
		case change.V != csr.None:
			u.reweigh(change)
		case change.New > 0:
			u.Isolated++
			if w.EdgeList(change.U).Len() > 0 { // now, so that supernodes are numbered in the order of their nodes
				u.admit(change.U)
			}
		default:
			u.release(change.U)
			u.Isolated--
		}
	}
	u.recount()
	if !observer.KeepsIsolated() {
		u.releaseIsolated(changes)
	}
	newRepairer(u).repair(changes)
}

func (u *updater) superedges(p uint32) *store.OpenList {
	return u.w.List(u.TableGroup.Table(superedgesTable), p)
}

func (u *updater) members(p uint32) *store.OpenList {
	return u.w.List(u.TableGroup.Table(membersTable), p)
}

func (u *updater) supernodeOf(node uint32) uint32 {
	p := u.membership.At(node)
	if p >= u.Order {
		u.w.Damaged("node number %d has no supernode", node)
	}
	return p
}

// admit gives a node that has no supernode one of its own.
func (u *updater) admit(node uint32) {
	if u.membership.At(node) == csr.None {
		u.join(node, u.newSupernode())
		u.Isolated--
	}
}

// release takes an isolated node out of its supernode, if it has one.
func (u *updater) release(node uint32) {
	if u.membership.At(node) != csr.None {
		u.leave(node)
		u.Isolated++
	}
}

// releaseIsolated releases the nodes that have lost their last edge.
func (u *updater) releaseIsolated(changes []store.Change) {
	for _, change := range changes {
		if change.V == csr.None || change.New > 0 {
			continue
		}
		for _, node := range [...]uint32{change.U, change.V} {
			if u.w.EdgeList(node).Len() == 0 && u.w.Err() == nil {
				u.release(node)
			}
		}
	}
}

func (u *updater) reweigh(change store.Change) {
	edges := 0
	if change.Old == 0 {
		edges = 1
		u.admit(change.U)
		u.admit(change.V)
	} else if change.New == 0 {
		edges = -1
	}
	p, q := u.supernodeOf(change.U), u.supernodeOf(change.V)
	u.addSuperedge(p, q, change.New-change.Old, edges)
	if edges > 0 && p != q {
		u.observer.Grew(p, change.New/u.superedges(p).Sum())
		u.observer.Grew(q, change.New/u.superedges(q).Sum())
	}
}

// addSuperedge adds edges of this total weight between two supernodes. Both may be negative.
func (u *updater) addSuperedge(p, q uint32, weight float64, edges int) {
	if p == q {
		weight, edges = 2*weight, 2*edges
	}
	before, count := u.superedges(p).Find(q)
	after, left := before+weight, int(count)+edges
	if left < 0 {
		u.w.Damaged("superedge %d-%d has lost count of its edges", p, q)
		return
	}
	unweighted := after == float64(left) && weight == float64(edges)
	if left > 0 && weight < 0 && !unweighted && store.Cancels(before, after) {
		u.inexact, after = append(u.inexact, [2]uint32{p, q}), max(after, limits.MinWeight)
	}
	if count == 0 {
		u.Superedges++
	}
	if left == 0 {
		u.Superedges--
	}
	u.setSuperedge(p, q, after, uint32(left))
	if count == 0 && p != q {
		u.observer.Linked(p)
		u.observer.Linked(q)
	}
}

func (u *updater) setSuperedge(p, q uint32, weight float64, count uint32) {
	set := func(p, q uint32) {
		l := u.superedges(p)
		u.countIsland(p, l, -1)
		l.Set(q, weight, count)
		u.countIsland(p, l, +1)
	}
	set(p, q)
	if p != q {
		set(q, p)
	}
}

// countIsland takes a supernode out of the count of islands before it changes, or puts it back after.
func (u *updater) countIsland(p uint32, superedges *store.OpenList, sign int) {
	if n := superedges.Len(); n > 1 || n == 1 && superedges.Chunk(0).IDs[0] != p {
		return
	}
	if size := u.members(p).Len(); size > 0 {
		u.Islands += sign
		u.IslandNodes += sign * size
	}
}

// recount adds up the inexact superedges again from the graph.
func (u *updater) recount() {
	slices.SortFunc(u.inexact, func(a, b [2]uint32) int { return slices.Compare(a[:], b[:]) })
	var nodes, edges store.List
	for _, pair := range slices.Compact(u.inexact) {
		p, q := pair[0], pair[1]
		_, count := u.superedges(p).Find(q)
		if count == 0 {
			continue
		}
		if u.superedges(q).Len() < u.superedges(p).Len() {
			p, q = q, p
		}
		sum := 0.0
		Members(&u.w.View, u.TableGroup, p, &nodes)
		for _, node := range nodes.IDs {
			u.w.Edges(node, &edges)
			for i, target := range edges.IDs {
				if u.membership.At(target) == q {
					sum += csr.Weight(edges.Weights, i)
				}
			}
		}
		u.setSuperedge(p, q, sum, count)
	}
	u.inexact = u.inexact[:0]
}

func (u *updater) newSupernode() uint32 {
	p := u.Order
	if vacant := u.Order - uint32(u.Supernodes); vacant > 0 {
		p = u.w.Cells(u.TableGroup.Table(vacantTable)).At(vacant - 1)
		if p >= u.Order {
			u.w.Damaged("the list of vacant supernode numbers is short")
		}
	} else {
		u.Order++
	}
	u.Supernodes++
	u.w.NewList(u.TableGroup.Table(superedgesTable), p)
	u.w.NewList(u.TableGroup.Table(membersTable), p)
	return p
}

// join makes a node a member of p. Its edges are the caller's concern.
func (u *updater) join(node, p uint32) {
	u.setMember(p, node, 1)
	u.w.SetCell(u.TableGroup.Table(membershipTable), node, p)
}

// leave takes a node, whose edges are already gone from the superedges, out of its supernode.
func (u *updater) leave(node uint32) {
	p := u.supernodeOf(node)
	u.setMember(p, node, 0)
	u.w.SetCell(u.TableGroup.Table(membershipTable), node, csr.None)
	if members := u.members(p); members.Len() == 0 {
		members.Delete()
		u.superedges(p).Delete()
		u.w.SetCell(u.TableGroup.Table(vacantTable), u.Order-uint32(u.Supernodes), p)
		u.Supernodes--
		u.observer.Vanish(p)
	}
}

func (u *updater) setMember(p, node, count uint32) {
	superedges := u.superedges(p)
	u.countIsland(p, superedges, -1)
	u.members(p).Set(node, 1, count)
	u.countIsland(p, superedges, +1)
}

// move takes a node from p to q. links are its edges, added up by supernode.
func (u *updater) move(node, p, q uint32, links *store.List) {
	for i, x := range links.IDs {
		weight, count := links.At(i)
		u.addSuperedge(p, x, -weight, -int(count))
		u.addSuperedge(q, x, weight, int(count))
	}
	u.leave(node)
	u.join(node, q)
	u.recount()
}

// merge moves all of p into q.
func (u *updater) merge(p, q uint32) {
	volume := u.superedges(p).Sum()
	u.observer.Merge(q, p, volume/(volume+u.superedges(q).Sum()))
	var links, nodes store.List
	Superedges(&u.w.View, u.TableGroup, p, &links)
	Members(&u.w.View, u.TableGroup, p, &nodes)
	for i, x := range links.IDs {
		weight, count := links.At(i)
		target := x
		if x == p {
			weight, count, target = weight/2, count/2, q
		}
		u.addSuperedge(p, x, -weight, -int(count))
		u.addSuperedge(q, target, weight, int(count))
	}
	for _, node := range nodes.IDs {
		u.leave(node)
		u.join(node, q)
	}
}
