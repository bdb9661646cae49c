package ivf

import "github.com/gelsumm/gelsumm/internal/csr"

// Nearly every write changes the vector of a node that has a large part of the graph for neighbours, and hardly at
// all. Restoring it each time would cost more than all the rest. So the code of such a hub may lag, and the index
// keeps nothing else of its vector: if it is among a search's best, it is restored from the snapshot.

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

// skipLaggingHubs takes the hubs that may lag out of the stale nodes. So many nodes had their edges touched.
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
