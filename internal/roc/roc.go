// Package roc measures how well scores rank the positives above the negatives.
package roc

import (
	"cmp"
	"slices"
)

// A Curve holds the measures of one ranking. They are all zero unless it has both positives and negatives.
type Curve struct {
	AUC              float64
	AveragePrecision float64
	// Placements is, for each item, the share of the other side that it is rightly ranked against. A tie counts half.
	Placements []float64
}

// Of measures a ranking.
func Of(scores []float32, positive []bool) Curve {
	c, order, positives := Curve{Placements: make([]float64, len(scores))}, make([]int, len(scores)), 0.0
	for i := range order {
		order[i] = i
		if positive[i] {
			positives++
		}
	}
	negatives := float64(len(scores)) - positives
	if positives == 0 || negatives == 0 {
		return c
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	for hits, first, end := 0.0, 0, 0; first < len(order); first = end {
		tiedHits := 0.0
		for ; end < len(order) && cmp.Compare(scores[order[end]], scores[order[first]]) == 0; end++ {
			if positive[order[end]] {
				tiedHits++
			}
		}
		below := 1 - (float64(first)-hits+(float64(end-first)-tiedHits)/2)/negatives
		for _, i := range order[first:end] {
			c.Placements[i] = (hits + tiedHits/2) / positives
			if positive[i] {
				c.Placements[i] = below
			}
		}
		hits += tiedHits
		c.AUC += tiedHits * below / positives
		c.AveragePrecision += tiedHits / positives * hits / float64(end)
	}
	c.AUC, c.AveragePrecision = min(c.AUC, 1), min(c.AveragePrecision, 1) // the sums may round up
	return c
}
