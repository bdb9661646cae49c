package summarize

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/parallel"
)

// weightRange bounds an entry either side of the typical weight, so that no sum overflows a float32 and no entry rounds to 0.
const weightRange = 1e20

// entry is a superedge in units of the typical weight.
type entry struct {
	target uint32
	weight float32
}

// supernode is one row of a level.
type supernode struct {
	first, end    int // in level.entries
	volume, inner float64
}

// level is the summary under the current partition. Rows are unsorted and leave out the diagonal.
// Each has room for all its members' edges, so that rows can be written at once and every round
// reuses one allocation.
type level struct {
	supernodes []supernode
	entries    []entry
}

func (l *level) row(p uint32) []entry {
	return l.entries[l.supernodes[p].first:l.supernodes[p].end]
}

// contract rebuilds the level from the graph and the partition.
func (s *search) contract(ctx context.Context) error {
	members := s.partition.Members()
	s.supernodes = s.supernodes[:s.partition.Count]
	clear(s.supernodes)
	for u, p := range s.partition.Supernode {
		s.supernodes[p].end += s.graph.Len(uint32(u))
	}
	first := 0
	for p := range s.supernodes {
		s.supernodes[p].first = first
		first += s.supernodes[p].end
	}
	return parallel.For(ctx, s.Threads, s.partition.Count, grain, func(worker, lo, hi int) {
		for p := uint32(lo); p < uint32(hi); p++ {
			nodes, _ := members.Neighbors(p)
			s.contractRow(p, nodes, s.table(worker))
		}
	})
}

// contractRow lists the members' edges by supernode, and then adds up the repeats in place.
func (s *search) contractRow(p uint32, nodes []uint32, sums *table) {
	own := &s.supernodes[p]
	row := s.entries[own.first:own.first]
	for _, u := range nodes {
		targets, weights := s.graph.Neighbors(u)
		for i, v := range targets {
			w := float32(1)
			if weights != nil {
				w = float32(min(max(weights[i]/s.unit, 1/weightRange), weightRange))
			}
			row = append(row, entry{s.partition.Supernode[v], w})
		}
	}
	sums.reset(min(len(row), s.partition.Count))
	for _, e := range row {
		if e.target == p {
			own.inner += float64(e.weight)
		} else {
			sums.add(e)
		}
	}
	own.end, own.volume = own.first+len(sums.used), own.inner
	for i, at := range sums.used {
		row[i] = sums.slots[at]
		own.volume += float64(row[i].weight)
	}
}
