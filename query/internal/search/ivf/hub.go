package ivf

import "github.com/gelsumm/gelsumm/internal/csr"

// A hub is a node that is linked to a large part of the graph. Nearly every write changes its vector, but only
// slightly. Restoring it after each write would cost more than all other work on the index. So a hub's code may lag,
// and the index does not keep its exact vector. If a hub is among a search's best hits, it is restored from the
// snapshot.

const (
	// A hub has more edges than this, which take some milliseconds to restore from.
	hubEdges = 1 << 14
	// A hub is coded anew once edges with this share of its weight may have changed, at either end.
	maxLag = 1e-3
)

// A hub is what is known of one since it was coded.
type hub struct {
	edges  int
	weight float64 // of all those
	lag    float64 // the share of that which may have changed
}

// hub reports whether a node with these edges is one.
func (d detail) hub(edges []uint32, weights []float64) (g hub, is bool) {
	if len(edges) <= d.hubEdges {
		return g, false
	}
	for i := range edges {
		g.weight += csr.Weight(weights, i)
	}
	g.edges = len(edges)
	return g, true
}

// lag notes that edges of this weight have changed for a node, if it is a hub.
func (f *follower) lag(node uint32, weight float64) {
	if g, is := f.next.hubs[node]; is {
		g.lag += weight / g.weight
		f.next.hubs[node] = g
	}
}

// skipLaggingHubs removes from the stale nodes the hubs that may still lag. touchedNodes is how many nodes had their
// edges changed.
func (f *follower) skipLaggingHubs(touchedNodes int) {
	for node, g := range f.next.hubs {
		if f.stale[node] {
			_, weight := f.View.Degree(node)
			g.lag += max(weight/g.weight-1, 1-weight/g.weight, float64(touchedNodes)/float64(g.edges))
		}
		f.next.hubs[node] = g
		if g.lag < maxLag {
			delete(f.stale, node)
		}
	}
}
