package index

import (
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store"
)

// tables is all that a partition of a graph implies.
type tables struct {
	members, superedges store.Lists
	vacant              []uint32
	totals              Summary
}

func derive(area *spill.Area, g store.Lists, p csr.Partition, threads int) (tables, error) {
	w, counts, err := g.Contract(area, p, threads)
	if err != nil {
		return tables{}, err
	}
	exists := make([]bool, p.Count)
	t := tables{
		members:    store.Lists{Graph: p.Members(), Exists: exists},
		superedges: store.Lists{Graph: w, Counts: counts, Exists: exists},
		totals:     Summary{Order: uint32(p.Count), Superedges: w.CountPairs()},
	}
	for node, supernode := range p.Supernode {
		if g.Exists[node] && supernode == csr.None {
			t.totals.Isolated++
		}
	}
	for supernode := range uint32(p.Count) {
		size := t.members.Len(supernode)
		exists[supernode] = size > 0
		if size == 0 {
			t.vacant = append(t.vacant, supernode)
			continue
		}
		t.totals.Supernodes++
		if targets, _ := w.Neighbors(supernode); len(targets) == 0 || len(targets) == 1 && targets[0] == supernode {
			t.totals.Islands++
			t.totals.IslandNodes += size
		}
	}
	return t, nil
}

// Build stages the summary of g under a partition, and returns its record and W. The record
// takes its settings, price and history from like.
func Build(area *spill.Area, staging *store.StagingArea, g store.Lists, p csr.Partition, like Summary, threads int) (Summary, *csr.Graph, error) {
	t, err := derive(area, g, p, threads)
	if err != nil {
		return Summary{}, nil, err
	}
	staging.PutLists(membersTable, t.members)
	staging.PutCells(membershipTable, p.Supernode)
	staging.PutCells(vacantTable, t.vacant)
	staging.PutLists(superedgesTable, t.superedges)
	s := t.totals
	s.TableGroup, s.Settings, s.Price, s.Steps, s.Built = staging.TableGroup, like.Settings, like.Price, like.Steps, like.Built
	return s, t.superedges.Graph, nil
}

// Extend grows a partition to cover every node that has an edge. A new node joins the supernode that it
// has the most weight to, or stands alone if it has no path to a placed node or if unmerged is set.
func Extend(g store.Lists, p csr.Partition, unmerged bool) csr.Partition {
	for len(p.Supernode) < g.Order() {
		p.Supernode = append(p.Supernode, csr.None)
	}
	var queue []uint32
	for node, supernode := range p.Supernode {
		if !g.Exists[node] {
			p.Supernode[node] = csr.None
		} else if supernode != csr.None && !unmerged {
			queue = append(queue, uint32(node))
		}
	}
	for at := 0; at < len(queue); at++ {
		targets, _ := g.Neighbors(queue[at])
		for _, node := range targets {
			if p.Supernode[node] == csr.None {
				p.Supernode[node] = heaviestSupernode(g.Graph, p, node)
				queue = append(queue, node)
			}
		}
	}
	for node, supernode := range p.Supernode {
		if supernode == csr.None && g.Len(uint32(node)) > 0 {
			p.Supernode[node] = uint32(p.Count)
			p.Count++
		}
	}
	return p
}

func heaviestSupernode(g *csr.Graph, p csr.Partition, node uint32) uint32 {
	best, weightTo := uint32(csr.None), map[uint32]float64{}
	targets, weights := g.Neighbors(node)
	for i, target := range targets {
		if supernode := p.Supernode[target]; supernode != csr.None {
			weightTo[supernode] += csr.Weight(weights, i)
			if weightTo[supernode] > weightTo[best] {
				best = supernode
			}
		}
	}
	return best
}
