package ranker

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/simd"
)

// A stepMatrix holds the steps of the asked role as a dense matrix, with a row per twoHop and a column per oneHop. If
// it is dense enough, adding whole rows is many times faster than following each step.
type stepMatrix struct {
	built bool
	table []float32

	// For the current candidate: its twoHops, and the weight of each in asked.count, asked.share and sameRole.share.
	rows    []uint32
	weights [3][]float32
	sums    []float32
}

// buildStepMatrix builds the matrix if it is dense enough to be faster.
func (s *Search) buildStepMatrix() {
	const cellsPerStep, maxCells = 24, 1 << 20
	c, width := &s.stepMatrix, len(s.oneHops)
	cells := len(s.twoHops) * width
	c.built = cells <= min(cellsPerStep*len(s.steps), maxCells) && len(s.steps) > 2*len(s.twoHops)
	if !c.built {
		return
	}
	c.table = slices.Grow(c.table[:0], cells)[:cells]
	clear(c.table)
	for i := range s.twoHops {
		for at := s.twoHops[i].step; at != 0; at = s.steps[at-1].before {
			if step := &s.steps[at-1]; step.role == s.role.inverse() {
				c.table[i*width+int(step.oneHop)] = step.strength
			}
		}
	}
}

// add records a twoHop that the candidate has a link of this strength to. o is nil unless Search.otherRoles is set.
func (c *stepMatrix) add(row uint32, strength float32, r *twoHop, o *otherPaths) {
	c.rows = append(c.rows, row)
	c.weights[0], c.weights[1] = append(c.weights[0], strength), append(c.weights[1], strength*r.inverse)
	if o != nil {
		c.weights[2] = append(c.weights[2], strength*o.inverse)
	}
}

// sumStepRows adds the recorded rows to the path sums of the oneHops.
func (s *Search) sumStepRows() {
	c, width := &s.stepMatrix, len(s.oneHops)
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
		l := &s.oneHops[i]
		if l.sameRole.count == 0 {
			s.touched = append(s.touched, uint32(i))
		}
		l.asked = (pathSum{count, c.sums[width+i]})
		if s.otherRoles {
			l.sameRole = pathSum{l.sameRole.count + count, l.sameRole.share + c.sums[2*width+i]}
		}
	}
}
