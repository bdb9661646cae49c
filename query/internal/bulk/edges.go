package bulk

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store"
)

// edges yields each of the batch's edges once, or once for each of its events, however it holds them.
func (in *Batch) edges() iter.Seq[store.TypedEdge] {
	if in.typed != nil {
		return slices.Values(in.typed)
	}
	return plainEdges(in.Graph)
}

// plainEdges yields each edge of a graph once.
func plainEdges(g *csr.Graph) iter.Seq[store.TypedEdge] {
	return func(yield func(store.TypedEdge) bool) {
		for u := range uint32(g.Order()) {
			targets, weights := g.Neighbors(u)
			for i, v := range targets {
				if u < v && !yield(store.PlainEdge(u, v, csr.Weight(weights, i))) {
					return
				}
			}
		}
	}
}

// renumbered returns the batch's edges under the graph's numbers for nodes, and those that declare gives to types.
func (in *Batch) renumbered(numbers []uint32, declare func(name string, directed bool) (uint32, error)) ([]store.TypedEdge, error) {
	edges, err := spill.Make[store.TypedEdge](in.Area, max(in.Report.Edges, len(in.typed)))
	if err != nil {
		return nil, err
	}
	edges = edges[:0]
	declared := slices.Repeat([]uint32{csr.None}, max(len(in.types.List), 1))
	for e := range in.edges() {
		if declared[e.Type] == csr.None {
			t := in.types.At(e.Type)
			number, err := declare(t.Name, t.Directed)
			if err != nil {
				return nil, err
			}
			declared[e.Type] = number
		}
		e.Source, e.Target, e.Type = numbers[e.Source], numbers[e.Target], declared[e.Type]
		edges = append(edges, e)
	}
	return edges, nil
}

// combine returns the weight of an edge that has two, and no times to choose by.
func (in *Batch) combine(a, b float64) float64 {
	const roundingError = 1e-12
	switch {
	case !in.sum:
		return max(a, b)
	case math.Abs(a+b) <= roundingError*math.Abs(a):
		return 0
	}
	return a + b
}

// weightOf returns the weight of an edge that is given twice: the sum, or else the later, or else the greater.
func (in *Batch) weightOf(a, b store.TypedEdge) float64 {
	switch {
	case in.sum || a.Time == b.Time || min(a.Time, b.Time) == store.NoTime:
		return in.combine(a.Weight, b.Weight)
	case a.Time > b.Time:
		return a.Weight
	}
	return b.Weight
}

// mergeRepeats sorts edges, an edge's repeats the latest first. It merges the repeats that areOne accepts, or all if
// that is nil, under the latest of their times.
func mergeRepeats(edges []store.TypedEdge, areOne func(a, b store.TypedEdge) bool, weightOf func(a, b store.TypedEdge) float64) []store.TypedEdge {
	slices.SortFunc(edges, func(a, b store.TypedEdge) int {
		if order := a.Compare(b); order != 0 {
			return order
		}
		return cmp.Compare(b.Time, a.Time)
	})
	merged := edges[:0]
	for _, e := range edges {
		if last := len(merged) - 1; last >= 0 && merged[last].Compare(e) == 0 && (areOne == nil || areOne(merged[last], e)) {
			merged[last].Weight = weightOf(merged[last], e)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

// positive drops the edges whose weight is not above 0.
func positive(edges []store.TypedEdge) []store.TypedEdge {
	return slices.DeleteFunc(edges, func(e store.TypedEdge) bool { return e.Weight <= 0 })
}

// CheckSums refuses a batch in which the repeats of an edge add up to more than the limit.
func (in *Batch) CheckSums() error {
	return in.checkSums(in.edges(), func(number uint32) string { return in.IDs[number] })
}

// checkSums refuses the first of these edges whose weight has been added up past the limit.
func (in *Batch) checkSums(edges iter.Seq[store.TypedEdge], id func(number uint32) string) error {
	if !in.sum {
		return nil
	}
	for e := range edges {
		if e.Weight > limits.MaxWeight {
			return limits.Sum(id(e.Source), id(e.Target), e.Weight)
		}
	}
	return nil
}
