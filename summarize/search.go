package summarize

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

const (
	candidates = 12  // partners that a supernode tries in a round
	grain      = 128 // supernodes in a block of parallel work; each block has its own random stream
)

// search is the state of the greedy merging.
type search struct {
	Options
	level
	graph     *csr.Graph
	unit      float64 // the typical weight
	partition csr.Partition
	round     uint64
	proposals []proposal
	spreads   [][]float32 // by worker: one row spread out by target, all zero between uses
}

// proposal is the best merge that supernode p has found. q is csr.None if it found none.
type proposal struct {
	rise float64
	p, q uint32
}

func newSearch(g *csr.Graph, start csr.Partition, o Options) *search {
	return &search{
		Options:   o,
		level:     level{supernodes: make([]supernode, g.Order()), entries: make([]entry, len(g.Targets))},
		graph:     g,
		unit:      g.TypicalWeight(),
		partition: start,
		proposals: make([]proposal, g.Order()),
		spreads:   make([][]float32, parallel.Threads(o.Threads)),
	}
}

func (s *search) scratch(worker int) []float32 {
	if s.spreads[worker] == nil {
		s.spreads[worker] = make([]float32, s.graph.Order())
	}
	return s.spreads[worker]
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
			proposals[p] = s.propose(uint32(p), score, random, s.scratch(worker))
		}
	})
	if err != nil {
		return nil, err
	}
	proposals = slices.DeleteFunc(proposals, func(m proposal) bool { return m.q == csr.None })
	slices.SortFunc(proposals, func(a, b proposal) int {
		if a.rise != b.rise {
			return cmp.Compare(a.rise, b.rise)
		}
		return cmp.Compare(a.p, b.p)
	})
	return s.merge(proposals[:(len(proposals)+1)/2], most), nil
}

// propose scores supernodes one or two random steps from p. It passes over those with much longer
// lists, which keeps a round linear in the edges; they can still propose p.
func (s *search) propose(p uint32, score Score, random *rand.PCG, weightTo []float32) proposal {
	best := proposal{rise: math.Inf(1), p: p, q: csr.None}
	row := s.row(p)
	if len(row) == 0 {
		return best
	}
	var tried [candidates]uint32
	found := tried[:0]
	for attempt := range candidates {
		bits := random.Uint64()
		q := pick(row, uint32(bits))
		if attempt%3 != 0 {
			if further := pick(s.row(q), uint32(bits>>32)); further != p {
				q = further
			}
		}
		if len(s.row(q)) <= 4*len(row)+32 && !slices.Contains(found, q) {
			found = append(found, q)
		}
	}
	for _, e := range row {
		weightTo[e.target] = e.weight
	}
	a := &s.supernodes[p]
	for _, q := range found {
		b := &s.supernodes[q]
		m := merger{
			volumes: [2]float64{a.volume, b.volume},
			inners:  [2]float64{a.inner, b.inner},
			between: float64(weightTo[q]),
		}
		for _, e := range s.row(q) {
			if w := weightTo[e.target]; w != 0 {
				m.mixed += mix(float64(w), float64(e.weight))
				m.common++
			}
		}
		if rise := score.rise(&m); rise < best.rise {
			best.rise, best.q = rise, q
		}
	}
	for _, e := range row {
		weightTo[e.target] = 0
	}
	return best
}

// pick returns the target of the entry that 32 random bits choose.
func pick(row []entry, bits uint32) uint32 {
	return row[uint64(bits)*uint64(len(row))>>32].target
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
