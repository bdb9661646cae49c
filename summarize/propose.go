package summarize

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
)

const (
	// maxCandidates is how many partners a supernode draws in a round. A round's time grows in proportion.
	maxCandidates = 12
	// One candidate in adjacentEvery is a neighbour. The rest are two steps away, where nodes with similar neighbours are.
	adjacentEvery = 3
	// A candidate's row may have rowFactor times the proposer's entries, and rowSlack more so that a leaf has a choice.
	rowFactor, rowSlack = 4, 32
)

// candidate is a possible partner and its row.
type candidate struct {
	q   uint32
	row []entry
}

// propose returns the best merge of p with a few supernodes drawn near it. On a large graph the time
// goes to cache misses, so each stage runs over all candidates, with few branches, to let them overlap.
func (s *search) propose(p uint32, score Score, random *rand.PCG, own *table) proposal {
	best := proposal{rise: math.Inf(1), p: p, q: csr.None}
	row := s.row(p)
	if len(row) == 0 {
		return best
	}
	own.reset(len(row))
	for _, e := range row {
		own.add(e)
	}
	var drawn [maxCandidates]candidate
	candidates := s.draw(p, random, &drawn)
	fetch(candidates)
	for _, c := range candidates {
		a, b := &s.supernodes[p], &s.supernodes[c.q]
		m := merger{
			volumes: [2]float64{a.volume, b.volume},
			inners:  [2]float64{a.inner, b.inner},
			between: float64(own.weight(c.q)),
		}
		m.mixed, m.common = overlap(c.row, own)
		if rise := score.rise(&m); rise < best.rise {
			best.rise, best.q = rise, c.q
		}
	}
	return best
}

// draw returns distinct supernodes, a third of them one random step from p and the rest two. It
// skips those with much longer rows, which keeps a round linear in the edges; they can still propose p.
func (s *search) draw(p uint32, random *rand.PCG, drawn *[maxCandidates]candidate) []candidate {
	row := s.row(p)
	var dice [maxCandidates]uint64
	for i := range dice {
		dice[i] = random.Uint64()
		drawn[i].q = pick(row, uint32(dice[i]))
	}
	s.loadRows(drawn)
	var further [maxCandidates]uint32
	for i := range drawn {
		further[i] = p
		if i%adjacentEvery != 0 {
			further[i] = pick(drawn[i].row, uint32(dice[i]>>32))
		}
	}
	for i, q := range further {
		if q != p {
			drawn[i].q = q
		}
	}
	s.loadRows(drawn)
	kept := drawn[:0]
	for _, c := range drawn {
		repeats := func(earlier candidate) bool { return earlier.q == c.q }
		if len(c.row) <= rowFactor*len(row)+rowSlack && !slices.ContainsFunc(kept, repeats) {
			kept = append(kept, c)
		}
	}
	return kept
}

func (s *search) loadRows(drawn *[maxCandidates]candidate) {
	for i := range drawn {
		drawn[i].row = s.row(drawn[i].q)
	}
}

// pick returns the target of the entry that 32 random bits choose.
func pick(row []entry, die uint32) uint32 {
	return row[uint64(die)*uint64(len(row))>>32].target
}

// fetch reads from every cache line of the candidates' rows. Its result only keeps the reads from
// being optimized away.
//
//go:noinline
func fetch(candidates []candidate) (sum uint32) {
	const entriesPerLine = 8 // 64 bytes
	for _, c := range candidates {
		for i := 0; i < len(c.row); i += entriesPerLine {
			sum += c.row[i].target
		}
	}
	return sum
}

// overlap returns Σ mix over the targets that row shares with another, and their number.
func overlap(row []entry, other *table) (mixed float64, common int) {
	const wordBits = 64
	for len(row) > 0 {
		part := row[:min(len(row), wordBits)]
		row = row[len(part):]
		// A bit for each entry whose home slot is taken, the last lowest. A branch would be mispredicted.
		var hits uint64
		for _, e := range part {
			hits = hits<<1 | uint64(-math.Float32bits(other.slots[other.home(e.target)].weight)>>31)
		}
		for ; hits != 0; hits &= hits - 1 {
			e := part[len(part)-1-bits.TrailingZeros64(hits)]
			if w := other.weight(e.target); w != 0 {
				mixed += mix(float64(w), float64(e.weight))
				common++
			}
		}
	}
	return mixed, common
}
