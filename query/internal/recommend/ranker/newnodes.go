package ranker

import "slices"

const (
	// newNodeShare is the share of the links that a round holds out by making nodes with terms look new.
	newNodeShare = 0.06
	// maxNewQueries is how many queries choose among new nodes, or are asked by them, besides the maxExamples others.
	maxNewQueries = 3000
)

// makeNew holds out every link of some nodes that have terms. That teaches the network how far to trust terms. It
// returns queries by those nodes, and queries by their neighbours that choose among new nodes only.
func (h *holdout) makeNew(nodes []uint32) (queries []query) {
	const maxWanted = 16
	const enough = 1000 // links; a small graph gives up to twice the share toward that
	isNew, left := make([]bool, h.full.order()), int(newNodeShare*float64(h.full.Links.Len()))
	left = max(left, min(2*left, enough))
	largest := max(left/16, min(left/2, enough))
	for _, node := range nodes {
		if links := 2 * h.full.degree(node); h.full.Described(node) && links <= min(left, largest) {
			isNew[node], left = true, left-links
		}
	}
	for node := range h.full.order() {
		first := len(queries)
		for i := h.full.Offsets[node]; i < h.full.Offsets[node+1]; i++ {
			link := h.full.Links.at(i)
			if !isNew[node] && !isNew[link.Node] {
				continue
			}
			h.heldOut[i] = true
			delete(h.reduced, i)
			if isNew[node] == isNew[link.Node] || h.full.Types[link.Role.Type()].Meaning != Interest {
				continue
			}
			at := first + slices.IndexFunc(queries[first:], func(q query) bool { return q.role == link.Role })
			if at < first {
				at, queries = len(queries), append(queries, query{origin: node, role: link.Role, onlyNew: !isNew[node], extra: true})
			}
			if len(queries[at].wanted) < maxWanted {
				queries[at].wanted = append(queries[at].wanted, link.Node)
			}
		}
	}
	return queries
}
