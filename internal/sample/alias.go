package sample

import (
	"math"
	"math/bits"
	"slices"
)

// Alias draws an index with probability proportional to its weight, in constant time (Vose, 1991).
// It is safe for concurrent use.
type Alias struct{ slots []slot }

// slot gives choices[0] with probability threshold / 2³², else choices[1].
type slot struct {
	threshold uint32
	choices   [2]uint32
}

// NewAlias returns the table for finite weights, of which none is negative and one at least is
// positive. An index of weight zero is never drawn.
func NewAlias(weights []float64) Alias {
	slots := make([]slot, len(weights))
	new(builder).fill(slots, weights)
	return Alias{slots}
}

// Draw returns an index.
func (a Alias) Draw(r *Random) uint32 { return draw(a.slots, r.Uint64()) }

// draw picks a slot by the whole part of a uniform number in [0, len(slots)), and a choice by its fraction.
func draw(slots []slot, random uint64) uint32 {
	i, fraction := bits.Mul64(random, uint64(len(slots)))
	s := &slots[i]
	below := (fraction>>32 - uint64(s.threshold)) >> 63 // a branch here could not be predicted
	return s.choices[below^1]
}

// builder holds scratch space for making tables.
type builder struct {
	shares       []float64
	small, large []uint32
}

func (b *builder) fill(slots []slot, weights []float64) {
	heaviest := slices.Max(weights)
	fallback := uint32(slices.Index(weights, heaviest))
	total := 0.0
	for _, w := range weights {
		total += w / heaviest // cannot overflow
	}
	shares, small, large := b.shares[:0], b.small[:0], b.large[:0]
	for i, w := range weights {
		shares = append(shares, w/heaviest/total*float64(len(weights)))
		// What rounding leaves unpaired below keeps these choices.
		slots[i] = slot{threshold: uint32(min(shares[i]*(1<<32), math.MaxUint32)), choices: [2]uint32{uint32(i), fallback}}
		if shares[i] < 1 {
			small = append(small, uint32(i))
		} else {
			large = append(large, uint32(i))
		}
	}
	for len(small) > 0 && len(large) > 0 {
		taker, giver := small[len(small)-1], large[len(large)-1]
		small = small[:len(small)-1]
		slots[taker].threshold, slots[taker].choices[1] = uint32(shares[taker]*(1<<32)), giver
		shares[giver] -= 1 - shares[taker]
		if shares[giver] < 1 {
			small, large = append(small, giver), large[:len(large)-1]
		}
	}
	b.shares, b.small, b.large = shares, small, large
}
