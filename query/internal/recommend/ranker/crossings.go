package ranker

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// crossings are a survey's own steps as a table, with a row for each relay and a column for each lane. Where
// most relays are reached by many lanes, adding whole rows is many times as quick as following each step.
type crossings struct {
	tabulated bool
	table     []float32

	// Of the present candidate: its relays, and what each adds to a tie's count, its own share and its like share.
	rows    []uint32
	weights [3][]float32
	sums    []float32
}

// tabulateCrossings makes the table if it is full enough to pay.
func (s *Survey) tabulateCrossings() {
	const cellsPerStep, mostCells = 24, 1 << 20
	c, width := &s.crossings, len(s.lanes)
	cells := len(s.relays) * width
	if c.tabulated = cells <= min(cellsPerStep*len(s.steps), mostCells) && len(s.steps) > 2*len(s.relays); !c.tabulated {
		return
	}
	c.table = slices.Grow(c.table[:0], cells)[:cells]
	clear(c.table)
	for i := range s.relays {
		for at := s.relays[i].step; at != 0; at = s.steps[at-1].before {
			if step := &s.steps[at-1]; step.role == s.role.inverse() {
				c.table[i*width+int(step.lane)] = step.strength
			}
		}
	}
}

// add notes a relay to which the candidate has a link of this strength. o is nil unless the survey is mixed.
func (c *crossings) add(row uint32, strength float32, r *relay, o *otherPaths) {
	c.rows = append(c.rows, row)
	c.weights[0], c.weights[1] = append(c.weights[0], strength), append(c.weights[1], strength*r.inverse)
	if o != nil {
		c.weights[2] = append(c.weights[2], strength*o.inverse)
	}
}

// sumCrossings adds the rows that were noted to the lanes' ties.
func (s *Survey) sumCrossings() {
	c, width := &s.crossings, len(s.lanes)
	if len(c.rows) == 0 {
		return
	}
	c.sums = slices.Grow(c.sums[:0], len(c.weights)*width)[:len(c.weights)*width]
	clear(c.sums)
	for k, weights := range c.weights {
		if len(weights) > 0 {
			simd.Gather(c.sums[k*width:][:width], c.table, width, c.rows, weights)
		}
		c.weights[k] = weights[:0]
	}
	c.rows = c.rows[:0]
	for i, count := range c.sums[:width] {
		if count == 0 {
			continue
		}
		l := &s.lanes[i]
		if l.like.count == 0 {
			s.touched = append(s.touched, uint32(i))
		}
		if l.own = (tie{count, c.sums[width+i]}); s.mixed {
			l.like = tie{l.like.count + count, l.like.share + c.sums[2*width+i]}
		}
	}
}
