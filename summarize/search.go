package summarize

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/huge"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// grain is how many supernodes make a block of parallel work. Each block has its own random stream, so
// the partition depends on this number and not on the threads.
const grain = 128

// search is the state of the greedy merging.
type search struct {
	Options
	level
	graph     *csr.Graph
	unit      float64 // the typical weight
	partition csr.Partition
	round     uint64
	proposals []proposal // twice the supernodes, for sorting
	tables    []*table   // by worker
}

// proposal is the best merge that supernode p has found. q is csr.None if it found none.
type proposal struct {
	rise float64
	p, q uint32
}

func newSearch(area *spill.Area, g *csr.Graph, start csr.Partition, o Options) (*search, error) {
	entries, err := spill.Make[entry](area, len(g.Targets))
	if err != nil {
		return nil, err
	}
	return &search{
		Options:   o,
		level:     level{supernodes: huge.Make[supernode](g.Order()), entries: entries},
		graph:     g,
		unit:      g.TypicalWeight(),
		partition: start,
		proposals: make([]proposal, 2*g.Order()),
		tables:    make([]*table, parallel.Threads(o.Threads)),
	}, nil
}

func (s *search) table(worker int) *table {
	if s.tables[worker] == nil {
		s.tables[worker] = new(table)
	}
	return s.tables[worker]
}

// mergeRound lets every supernode propose a merge and makes up to most of the better half.
// It returns the rises in score of those made, in order.
func (s *search) mergeRound(ctx context.Context, most int) ([]float64, error) {
	if err := s.contract(ctx); err != nil {
		return nil, err
	}
	s.round++
	score := NewScore(s.partition.Count, 1)
	proposals := s.proposals[:s.partition.Count]
	err := parallel.For(ctx, s.Threads, len(proposals), grain, func(worker, lo, hi int) {
		random := rand.NewPCG(s.Seed, s.round<<32|uint64(lo))
		for p := lo; p < hi; p++ {
			proposals[p] = s.propose(uint32(p), score, random, s.table(worker))
		}
	})
	if err != nil {
		return nil, err
	}
	proposals = slices.DeleteFunc(proposals, func(m proposal) bool { return m.q == csr.None })
	sortByRise(proposals, s.proposals[s.partition.Count:])
	return s.merge(proposals[:(len(proposals)+1)/2], most), nil
}

// merge makes up to most of the proposals, in order and each supernode once, and renumbers the partition.
func (s *search) merge(proposals []proposal, most int) (rises []float64) {
	partner := slices.Repeat([]uint32{csr.None}, s.partition.Count)
	for _, m := range proposals {
		if len(rises) < most && partner[m.p] == csr.None && partner[m.q] == csr.None {
			partner[m.p], partner[m.q] = m.q, m.p
			rises = append(rises, m.rise)
		}
	}
	number, count := make([]uint32, len(partner)), 0
	for p, q := range partner {
		if q < uint32(p) {
			number[p] = number[q]
		} else {
			number[p] = uint32(count)
			count++
		}
	}
	for u, p := range s.partition.Supernode {
		s.partition.Supernode[u] = number[p]
	}
	s.partition.Count = count
	return rises
}
