package bulk

import (
	"iter"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store"
)

// edges yields each of the batch's edges once, however it holds them.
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

// combine returns the weight of an edge that is stored with one weight and imported with another.
func (in *Batch) combine(stored, imported float64) float64 {
	if in.sum {
		return stored + imported
	}
	return max(stored, imported)
}

// mergeRepeats sorts edges, and makes one of each edge's repeats, with the latest of their times.
func (in *Batch) mergeRepeats(edges []store.TypedEdge) []store.TypedEdge {
	slices.SortFunc(edges, store.TypedEdge.Compare)
	merged := edges[:0]
	for _, e := range edges {
		if last := len(merged) - 1; last >= 0 && merged[last].Compare(e) == 0 {
			merged[last].Weight, merged[last].Time = in.combine(merged[last].Weight, e.Weight), max(merged[last].Time, e.Time)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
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
