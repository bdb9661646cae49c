package summarize

import (
	"context"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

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
			s.contractRow(p, nodes, s.scratch(worker))
		}
	})
}

func (s *search) contractRow(p uint32, nodes []uint32, weightTo []float32) {
	own := &s.supernodes[p]
	row := s.entries[own.first:own.first]
	for _, u := range nodes {
		targets, weights := s.graph.Neighbors(u)
		for i, v := range targets {
			w := 1.0
			if weights != nil { // kept well inside float32's range
				w = min(max(csr.Weight(weights, i)/s.unit, 1e-20), 1e20)
			}
			q := s.partition.Supernode[v]
			if q == p {
				own.inner += w
				continue
			}
			if weightTo[q] == 0 {
				row = append(row, entry{target: q})
			}
			weightTo[q] += float32(w)
		}
	}
	own.end, own.volume = own.first+len(row), own.inner
	for i, e := range row {
		row[i].weight, weightTo[e.target] = weightTo[e.target], 0
		own.volume += float64(row[i].weight)
	}
}
