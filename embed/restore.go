package embed

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/sketch"
)

// selfShare is the weight of a node's own row under refineMean, relative to 1 for all its neighbours'.
// It tells apart nodes that have the same neighbours but different supernodes. Stored models are
// read with it, so it never changes.
const selfShare = 0.05

// sketchOf returns the Sketch of a new training. A share of 0.15 is the least that finds nearly every copy of
// a node. A vector of few numbers gets less, as its sketch is mostly noise.
func sketchOf(job Job) float32 {
	const share, fullDim = 0.2, 64
	s := job.Settings
	// If each node has a row and a dimension to itself, the mean already tells lists apart.
	if s.Neural() || job.Nodes <= min(job.Summary.Order(), s.Dim) {
		return 0
	}
	return float32(share * math.Sqrt(min(float64(s.Dim)/fullDim, 1)))
}

// Rule says how vectors are restored from a model's rows.
type Rule struct {
	Settings Settings // resolved
	Loop     float64  // the weight of a self loop in A + I: the graph's typical weight
	Encoder  Encoder  // of an inductive model, whose Source is a Neighborhoods too

	// Projection is blend's. Its Source is a Neighborhoods too, or else no node has features.
	Projection *Projection
	// Perceptron is gcn's or chebnet's, unless the model is of format 1 or 2. Its Source is a Neighborhoods too.
	Perceptron *Perceptron

	// Sketch is the relative length of a hashed random projection of the node's own edges, which the mean
	// refinement adds to the vector. It tells apart nodes whose neighbours share supernodes.
	Sketch float32

	scores bool
}

// Source is the part of a graph and its model that a restoration reads.
type Source interface {
	// Neighbors returns a node's list, valid until the next call. weights is nil if all are 1.
	Neighbors(node uint32) (targets []uint32, weights []float64)
	Degree(node uint32) float64
	// Supernode returns csr.None for an isolated node that has none.
	Supernode(node uint32) uint32
	// Row returns a supernode's row of E_s, or nil if it has none.
	Row(supernode uint32) []float32
}

// Outcome says whether a node has a vector.
type Outcome uint8

// The outcomes of a restoration. A node without a vector gets zeros.
const (
	Restored    Outcome = iota
	NoSignal            // the node has no edge, nor features that the model reads
	NotEmbedded         // nothing that the node reads from has been trained
)

// Restore writes one row of E = F R E_s to vector, which holds Dim zeros.
func (r Rule) Restore(source Source, node uint32, vector []float32) Outcome {
	if r.Settings.Untrained() {
		return restoreFeatures(source.(Neighborhoods), node, vector)
	}
	if r.Encoder != nil {
		copy(vector, r.encode(source.(Neighborhoods), []uint32{node}).Data)
		return Restored
	}
	return r.finish(source, node, vector, r.refine(source, node, vector))
}

// finish adds to a row of F R E_s what the model takes from the node itself.
func (r Rule) finish(source Source, node uint32, vector []float32, outcome Outcome) Outcome {
	if r.Projection == nil && (r.Perceptron == nil || outcome == Restored) {
		return outcome
	}
	graph, ok := source.(Neighborhoods)
	switch {
	case !ok:
		return outcome
	case r.Projection != nil:
		return r.addProjection(graph, node, vector, outcome)
	}
	return r.applyPerceptron(graph, node, vector)
}

func (r Rule) refine(source Source, node uint32, vector []float32) Outcome {
	targets, weights := source.Neighbors(node)
	if len(targets) == 0 {
		if !r.Settings.Neural() {
			return NoSignal
		}
		if source.Supernode(node) == csr.None {
			return NotEmbedded
		}
	}
	var embedded bool
	switch r.Settings.Refine {
	case refineMean:
		embedded = r.restoreMean(source, node, targets, weights, vector)
		if embedded && r.Sketch > 0 {
			sketch.Add(vector, r.Sketch, targets, weights)
		}
	case RefinePaper:
		embedded = r.restoreFiltered(source, node, vector)
	default:
		embedded = copy(vector, source.Row(source.Supernode(node))) > 0
		simd.Scale(float32(r.restorationFactor(source, node)), vector)
	}
	if !embedded {
		return NotEmbedded
	}
	return Restored
}

func (r Rule) restoreMean(source Source, node uint32, targets []uint32, weights []float64, vector []float32) bool {
	if m, inMemory := source.(*Memory); inMemory && r.Settings.Restoration != "degree" {
		return m.gatherMean(node, vector)
	}
	degree := float64(len(targets))
	if weights != nil {
		degree = 0
		for _, w := range weights {
			degree += w
		}
	}
	sum, total := rowSum{recent: vector}, 0.0
	add := func(u uint32, share float64, row []float32) {
		if row != nil {
			sum.add(share*r.restorationFactor(source, u), row)
			total += share
		}
	}
	add(node, selfShare, source.Row(source.Supernode(node)))
	// In a large graph every lookup misses the CPU's caches, and those made together overlap.
	const group = 16
	var supernodes [group]uint32
	var rows [group][]float32
	for first := 0; first < len(targets); first += group {
		part := targets[first:min(first+group, len(targets))]
		for i, v := range part {
			supernodes[i] = source.Supernode(v)
		}
		for i := range part {
			rows[i] = source.Row(supernodes[i])
			simd.Warm(rows[i])
		}
		for i, v := range part {
			add(v, csr.Weight(weights, first+i)/degree, rows[i])
		}
	}
	return sum.divide(total)
}

// restoreFiltered spreads a unit of mass over Hops steps, adds it up per supernode, and touches each row once.
func (r Rule) restoreFiltered(source Source, node uint32, vector []float32) bool {
	// (D̃^-1/2 Ã D̃^-1/2)^k = D̃^1/2 (D̃⁻¹Ã)^k D̃^-1/2
	var reached sumsByKey
	reached.add(node, math.Sqrt(source.Degree(node)+r.Loop))
	for range r.Settings.Hops {
		var next sumsByKey
		for at, u := range reached.keys {
			share := reached.sums[at] / (source.Degree(u) + r.Loop)
			next.add(u, share*r.Loop)
			targets, weights := source.Neighbors(u)
			for i, v := range targets {
				next.add(v, share*csr.Weight(weights, i))
			}
		}
		reached = next
	}
	var supernodes sumsByKey
	for at, u := range reached.keys {
		supernodes.add(source.Supernode(u), reached.sums[at]*r.restorationFactor(source, u)/math.Sqrt(source.Degree(u)+r.Loop))
	}
	sum := rowSum{recent: vector}
	for at, p := range supernodes.keys {
		if row := source.Row(p); row != nil {
			sum.add(supernodes.sums[at], row)
		}
	}
	sum.finish()
	return sum.terms > 0
}

// ForScores returns the rule that restores a node's scores for that many classes instead of its
// vector, from a source whose rows are Trained.Scores.
func (r Rule) ForScores(classes int) Rule {
	r.Settings.Dim, r.scores = classes, true
	return r
}

// restorationFactor returns a node's entry of R. Under the degree restoration that is √(d_i / d_p) on A + I, and
// training has divided the rows by √d_p already, so that a write to one member does not change the others' vectors.
func (r Rule) restorationFactor(source Source, node uint32) float64 {
	if r.Settings.Restoration != "degree" {
		return 1
	}
	return math.Sqrt(source.Degree(node)/r.Loop + 1)
}

// Refinement calls visit with the entries of one row of F, or for RefinePaper of its one-hop factor.
func (r Rule) Refinement(g *csr.Graph, degrees []float64, node uint32, visit func(node uint32, weight float64)) {
	targets, weights := g.Neighbors(node)
	switch {
	case r.Settings.Refine == refineNone || len(targets) == 0:
		visit(node, 1)
	case r.Settings.Refine == refineMean:
		visit(node, selfShare/(1+selfShare))
		for i, v := range targets {
			visit(v, csr.Weight(weights, i)/degrees[node]/(1+selfShare))
		}
	default:
		own := degrees[node] + r.Loop
		visit(node, r.Loop/own)
		for i, v := range targets {
			visit(v, csr.Weight(weights, i)/math.Sqrt(own*(degrees[v]+r.Loop)))
		}
	}
}

// rowSum adds up weighted rows in float32, and carries each run of them over into float64 so that
// rounding error does not grow with a hub's degree.
type rowSum struct {
	recent  []float32 // starts as zeros, and holds the whole sum after finish
	carried []float64
	terms   int
}

const runRows = 128

func (s *rowSum) add(weight float64, row []float32) {
	simd.Axpy(float32(weight), row, s.recent)
	s.terms++
	if s.terms%runRows == 0 {
		s.carry()
	}
}

func (s *rowSum) carry() {
	if s.carried == nil {
		s.carried = make([]float64, len(s.recent))
	}
	for j, x := range s.recent {
		s.carried[j] += float64(x)
	}
	clear(s.recent)
}

func (s *rowSum) finish() {
	for j, x := range s.carried {
		s.recent[j] = float32(x + float64(s.recent[j]))
	}
}

// divide finishes the sum as a mean. If the total weight is too little to scale up in float32, it gives zeros and false.
func (s *rowSum) divide(total float64) bool {
	s.finish()
	if total < 1e-30 {
		clear(s.recent)
		return false
	}
	simd.Scale(float32(1/total), s.recent)
	return true
}

// sumsByKey adds up numbers by key, in the order of first appearance so that sums are repeatable.
type sumsByKey struct {
	position map[uint32]int
	keys     []uint32
	sums     []float64
}

func (t *sumsByKey) add(key uint32, x float64) {
	at, seen := t.position[key]
	if !seen {
		if t.position == nil {
			t.position = map[uint32]int{}
		}
		at = len(t.keys)
		t.position[key] = at
		t.keys, t.sums = append(t.keys, key), append(t.sums, 0)
	}
	t.sums[at] += x
}
