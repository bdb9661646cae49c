package summarize

import (
	"math"
	"slices"
)

// Score is what merges and moves try to keep low: the KL error, on weights divided by the typical
// weight, plus a cost for each superedge. With f(x) = x ln x the error is, up to a constant,
//
//	2 Σ_p f(D_p) - Σ_{p,q} f(W_pq)
type Score struct {
	superedgeCost float64
	unit          float64 // the typical weight
}

// superedgeShare is how much of the bits that name its two ends a superedge costs. It is small so that
// the error decides, and the size of the summary only between merges of similar error.
const superedgeShare = 0.1

// NewScore returns the score of a summary of about that many supernodes.
func NewScore(supernodes int, typicalWeight float64) Score {
	return Score{superedgeCost: 2 * superedgeShare * math.Log2(float64(max(supernodes, 2))), unit: typicalWeight}
}

// Group is a set of nodes as the summary sees it: a supernode, or one node.
type Group struct {
	Volume  float64   // D_p
	Inner   float64   // W_pp, in which an edge counts twice; 0 for one node
	Targets []uint32  // supernodes, sorted; an entry for the group's own supernode is allowed
	Weights []float64 // parallel to Targets
}

// Join returns the rise in score when supernodes p and q, described by a and b, merge.
// It looks up the shorter list's targets in the longer list.
func (s Score) Join(a, b Group, p, q uint32) float64 {
	if len(a.Targets) > len(b.Targets) {
		a, b, p, q = b, a, q, p
	}
	m := merger{volumes: [2]float64{a.Volume, b.Volume}, inners: [2]float64{a.Inner, b.Inner}}
	other := cursor{b.Targets, b.Weights}
	for i, x := range a.Targets {
		if x == q {
			m.between = a.Weights[i]
		} else if x != p {
			m.share(a.Weights[i], other.seek(x))
		}
	}
	return s.rise(&m)
}

// Leave returns the rise in score when a node leaves supernode p, described by from, to stand
// alone. Of from's list it needs only the entries for the node's targets.
func (s Score) Leave(node, from Group, p uint32) float64 {
	var m merger // of the node with the rest of p
	whole := cursor{from.Targets, from.Weights}
	for i, x := range node.Targets {
		if w := node.Weights[i]; x == p {
			m.between = w
		} else {
			m.share(w, remainder(whole.seek(x), w))
		}
	}
	m.volumes = [2]float64{node.Volume, remainder(from.Volume, node.Volume)}
	m.inners = [2]float64{node.Inner, remainder(from.Inner, node.Inner+2*m.between)}
	return -s.rise(&m)
}

// Move returns the rise in score when a node moves from supernode p, described by from, to q,
// described by to. Of their lists it needs only the entries for the node's targets.
func (s Score) Move(node, from, to Group, p, q uint32) float64 {
	if p == q {
		return 0
	}
	return s.Leave(node, from, p) + s.Enter(node, to, p, q)
}

// Enter returns the rise in score when a node that has left supernode p joins another, q, which to
// describes as it was before. Of its list it needs only the entries for the node's targets.
func (s Score) Enter(node, to Group, p, q uint32) float64 {
	m := merger{volumes: [2]float64{node.Volume, to.Volume}, inners: [2]float64{node.Inner, to.Inner}}
	own, other := cursor{node.Targets, node.Weights}, cursor{to.Targets, to.Weights}
	m.between = own.seek(q)
	for i, x := range node.Targets {
		if x == p { // the node's own edges to q are no longer p's
			m.share(node.Weights[i], remainder(other.seek(x), m.between))
		} else if x != q {
			m.share(node.Weights[i], other.seek(x))
		}
	}
	return s.rise(&m)
}

// merger holds what the score needs to know of two groups that become one.
type merger struct {
	volumes, inners [2]float64
	between         float64 // the weight of the superedge that joins them
	mixed           float64 // Σ mix over their common neighbours
	common          int     // how many those are
}

// share records the two groups' weights to a third.
func (m *merger) share(x, y float64) {
	if x > 0 && y > 0 {
		m.mixed += mix(x, y)
		m.common++
	}
}

func (s Score) rise(m *merger) float64 {
	a, b, between := m.inners[0], m.inners[1], m.between
	inner := mix(a, between) + mix(b, between) + mix(a+between, b+between)
	folded := 0 // superedges that become the one loop
	for _, w := range [...]float64{a, b, between} {
		if w > 0 {
			folded++
		}
	}
	kl := 2*(mix(m.volumes[0], m.volumes[1])-m.mixed) - inner
	return kl/s.unit - s.superedgeCost*float64(m.common+max(folded-1, 0))
}

// mix returns f(x+y) - f(x) - f(y) for x, y ≥ 0. It scales as its arguments do.
func mix(x, y float64) float64 {
	sum := x + y
	if sum < float64(len(xLogX)) {
		if i, j := int(x), int(y); float64(i) == x && float64(j) == y {
			return xLogX[i+j] - xLogX[i] - xLogX[j]
		}
	}
	if x <= 0 || y <= 0 {
		return 0
	}
	return x*math.Log(sum/x) + y*math.Log(sum/y)
}

// xLogX holds f for the small whole numbers that unweighted graphs give. At 16 KiB it stays in the fastest cache.
var xLogX = func() (table [2048]float64) {
	for i := 1; i < len(table); i++ {
		table[i] = float64(i) * math.Log(float64(i))
	}
	return table
}()

// remainder returns whole - part, or 0 if no more than rounding error is left.
func remainder(whole, part float64) float64 {
	const rounding = 1e-11 // what some ten thousand float64 additions can leave
	if rest := whole - part; rest > rounding*whole {
		return rest
	}
	return 0
}

// cursor reads a sorted list at rising targets.
type cursor struct {
	targets []uint32
	weights []float64
}

// seek returns the weight of target, or 0, and forgets the entries before it.
func (c *cursor) seek(target uint32) float64 {
	const stride = 8 // a target is mostly near the last, and a few steps then cost less than a search
	at := 0
	if len(c.targets) > 4*stride && c.targets[4*stride] < target {
		at, _ = slices.BinarySearch(c.targets, target)
	}
	for at+stride < len(c.targets) && c.targets[at+stride] < target {
		at += stride
	}
	for at < len(c.targets) && c.targets[at] < target {
		at++
	}
	c.targets, c.weights = c.targets[at:], c.weights[at:]
	if len(c.targets) == 0 || c.targets[0] != target {
		return 0
	}
	return c.weights[0]
}
