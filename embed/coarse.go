package embed

import (
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
)

const (
	// A summary is coarse if its graph has over this many edges, and its supernodes this many nodes on average.
	// In a finer one nearly every superedge is a single edge, and weights do not tell the stray ones from the rest.
	coarseEdges, coarseMembers = 1_000_000, 8
	// minThinned is the entries below which a training is quick anyway.
	minThinned = 1 << 20
	// minShare is the part of a supernode's volume that makes a superedge strong.
	minShare = 1.0 / 256
	// minCoarseRowLength stands for minRowLength. A faint row is then no noise, but a community outside the leading directions.
	minCoarseRowLength = 0.5
)

// isCoarse reports whether merging has already averaged most of the noise out of the job's summary.
func (job Job) isCoarse() bool {
	return job.Edges > coarseEdges && job.Summary.Order()*coarseMembers <= job.Nodes
}

// dropWeakEdges returns a coarse summary without the superedges that are weak at both ends. Merging adds up the edges
// within communities, but stray edges between them stay a superedge each: most of the entries, and little of the signal.
func dropWeakEdges(area *spill.Area, g *csr.Graph) (_ *csr.Graph, err error) {
	if len(g.Targets) < minThinned {
		return g, nil
	}
	least := g.Degrees()
	for p := range uint32(g.Order()) {
		heaviest := 0.0 // always stays, so that no supernode is cut off
		targets, weights := g.Neighbors(p)
		for i, q := range targets {
			if w := csr.Weight(weights, i); q != p && w > heaviest {
				heaviest = w
			}
		}
		least[p] = min(minShare*least[p], heaviest)
	}
	kept := &csr.Graph{Offsets: make([]int, 1, g.Order()+1)}
	for p := range uint32(g.Order()) {
		targets, weights := g.Neighbors(p)
		kept.Targets, err = spill.Grow(area, kept.Targets, len(targets))
		if err != nil {
			return nil, err
		}
		kept.Weights, err = spill.Grow(area, kept.Weights, len(targets))
		if err != nil {
			return nil, err
		}
		for i, q := range targets {
			if w := csr.Weight(weights, i); w >= least[p] || w >= least[q] {
				kept.Targets, kept.Weights = append(kept.Targets, q), append(kept.Weights, w)
			}
		}
		kept.Offsets = append(kept.Offsets, len(kept.Targets))
	}
	return kept, nil
}
