package embed

import (
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
)

const (
	// A summary is coarse if its graph has more than coarseEdges edges and its supernodes have coarseMembers nodes on
	// average. In a finer summary nearly every superedge is one edge, so weights do not separate noise from signal.
	coarseEdges, coarseMembers = 1_000_000, 8
	// minThinned is the entries below which a training is quick anyway.
	minThinned = 1 << 20
	// minShare is the part of a supernode's volume that makes a superedge strong.
	minShare = 1.0 / 256
	// minCoarseRowLength replaces minRowLength in a coarse summary. There a short row is not noise: it is a community
	// outside the leading singular vectors.
	minCoarseRowLength = 0.5
)

// isCoarse reports whether merging has already averaged most of the noise out of the job's summary.
func (job Job) isCoarse() bool {
	return job.Edges > coarseEdges && job.Summary.Order()*coarseMembers <= job.Nodes
}

// dropWeakEdges returns a coarse summary without the superedges that are weak at both ends. Merging sums the edges
// inside a community, but each stray edge between communities stays a superedge. Those are most of the entries and
// carry little signal.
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
