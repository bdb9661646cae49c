package recommend

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/store"
)

// Vectors speak where edges cannot: for a node that has none, and once the paths lead no further.

// vectorTerm is what the cosine adds to the score of a pair with an end that has no edge. No hidden edge can
// teach its weight, since the vectors have seen them all.
func vectorTerm(cosine float64) float32 {
	const weight = 4
	return float32(weight * cosine)
}

// vector returns a node's unit vector, or nil.
func (s *Session) vector(node uint32) []float32 { return s.restore(s.reader, node) }

// withoutEdges shows every node as a newcomer.
type withoutEdges struct{ *model.Reader }

func (withoutEdges) Neighbors(uint32) ([]uint32, []float64) { return nil, nil }

// vectorAsNewcomer returns the vector that blend gives a node's features alone, or failing that its real one. Edges
// draw a vector toward those around it, so that no newcomer would seem as near as a node that has some.
func (s *Session) vectorAsNewcomer(node uint32) []float32 {
	if s.reader.Model.Blend != nil {
		if vector := s.restore(withoutEdges{s.reader}, node); vector != nil {
			return vector
		}
	}
	return s.vector(node)
}

func (s *Session) restore(source embed.Source, node uint32) []float32 {
	r := s.reader
	vector := make([]float32, r.Model.Settings.Dim)
	if r.Rule().Restore(source, node, vector) != embed.Restored || dense.AllZero(vector) {
		return nil
	}
	return dense.Normalize(vector)
}

// meanVector returns the direction of the weighted sum of some nodes' vectors, or nil.
func (s *Session) meanVector(nodes []ranker.Scored) []float32 {
	sum := make([]float32, s.reader.Model.Settings.Dim)
	for i := 0; i < len(nodes) && !s.Stopped(); i++ {
		if vector := s.vector(nodes[i].Node); vector != nil {
			simd.Axpy(nodes[i].Score, vector, sum)
		}
	}
	if dense.AllZero(sum) {
		return nil
	}
	return dense.Normalize(sum)
}

// nearest returns a ranker.Wish's More, which searches by vector in ever wider rounds.
func (s *Session) nearest(vector func() []float32, origin uint32, role ranker.Role, cold bool) func() ([]ranker.Scored, bool) {
	const first, widening = 128, 8
	k := first / widening
	return func() (nodes []ranker.Scored, more bool) {
		if k *= widening; vector() == nil {
			return nil, false
		}
		hits := make([][]search.Hit, 1)
		criteria, target := &search.Criteria{Keep: s.Keep, K: k, Floor: -2}, search.Target{Vector: vector(), Node: origin}
		s.failed = cmp.Or(s.failed, search.Nearest(s.ctx, s.reader, s.searches, criteria, []search.Target{target}, hits))
		for _, hit := range hits[0] {
			if node := s.view.Number(hit.ID); node != csr.None && !s.Stopped() {
				score := s.survey.Score(node)
				if cold || !s.survey.HasEvidence(node, role) {
					score += vectorTerm(hit.Score)
				}
				nodes = append(nodes, ranker.Scored{Node: node, Score: score})
			}
		}
		return nodes, len(hits[0]) == k && !s.Stopped()
	}
}

// mostNewcomers bounds the nodes without edges that each call weighs against the best of the others.
const mostNewcomers = 256

// A newcomer is a node with a vector and no edge.
type newcomer struct {
	node   uint32
	vector []float32
}

// edgeless returns the last nodes without edges.
func edgeless(w *ranker.Whole) (nodes []uint32) {
	for node := len(w.Offsets) - 2; node >= 0 && len(nodes) < mostNewcomers; node-- {
		if w.Offsets[node] == w.Offsets[node+1] {
			nodes = append(nodes, uint32(node))
		}
	}
	return nodes
}

// mostLooked bounds the new and the reused node numbers among which a call looks for newcomers.
const mostLooked = 4 * mostNewcomers

// vacated holds some of the numbers whose nodes were removed after a model was trained.
type vacated struct {
	removals uint32 // the graph's count when they were listed
	numbers  []uint32
}

// vacatedNumbers returns the last numbers that have lost their node since the fit, and are not among f.newcomers.
func (f *Fit) vacatedNumbers(v *store.View) []uint32 {
	known := f.vacated.Load()
	if known == nil || known.removals != v.Head().Removals {
		known = &vacated{removals: v.Head().Removals}
		removed := v.RemovedSince(f.stamp.Removals)
		for node := f.order; removed != nil && node > 0 && len(known.numbers) < mostLooked; node-- {
			if removed(node-1) && !slices.Contains(f.newcomers, node-1) {
				known.numbers = append(known.numbers, node-1)
			}
		}
		if v.Err() == nil {
			f.vacated.Store(known)
		}
	}
	return known.numbers
}

// findNewcomers looks among the nodes added since the fit, the last first, and those that had no edge then.
func (s *Session) findNewcomers() {
	s.newcomers = []newcomer{}
	consider := func(node uint32) {
		if len(s.newcomers) < mostNewcomers && s.Has(node) && s.Node(node).Len() == 0 {
			if vector := s.cachedVector(node); vector != nil {
				s.newcomers = append(s.newcomers, newcomer{node, vector})
			}
		}
	}
	for node := s.order; node > s.fit.order && s.order-node < mostLooked; node-- {
		consider(node - 1)
	}
	for _, node := range s.fit.vacatedNumbers(s.view) {
		consider(node)
	}
	for _, node := range s.fit.newcomers {
		consider(node)
	}
}

// generationVector is the vector that a node without edges has under one generation.
type generationVector struct {
	generation uint64
	vector     []float32
}

func (s *Session) cachedVector(node uint32) []float32 {
	c, generation := s.card(node), s.reader.Model.Generation
	known := c.vector.Load()
	if known == nil || known.generation != generation {
		known = &generationVector{generation, s.vector(node)}
		if s.Charge(4 * len(known.vector)); !s.Stopped() {
			c.vector.Store(known)
		}
	}
	return known.vector
}

// besides returns a ranker.Wish's Beside, or nil if there are no newcomers. One whose cosine with the
// origin would come n-th among those of the best candidates takes the place after the n-th best.
func (s *Session) besides(vector func() []float32) func([]ranker.Scored) []ranker.Scored {
	if s.newcomers == nil && s.reader.Model.Settings.UsesFeatures() {
		s.findNewcomers()
	}
	if len(s.newcomers) == 0 {
		return nil
	}
	return func(best []ranker.Scored) (placed []ranker.Scored) {
		if vector() == nil {
			return nil
		}
		cosines := make([]float32, len(best))
		for i, candidate := range best {
			cosines[i] = -1
			if theirs := s.vectorAsNewcomer(candidate.Node); theirs != nil {
				cosines[i] = simd.Dot(vector(), theirs)
			}
		}
		slices.Sort(cosines)
		for _, n := range s.newcomers {
			cosine := simd.Dot(vector(), n.vector)
			if passed, _ := slices.BinarySearch(cosines, cosine); passed > 0 {
				const nudge = 0.01 // orders newcomers of one place by their cosines
				placed = append(placed, ranker.Scored{Node: n.node, Score: best[len(best)-passed].Score - nudge*(2-cosine)})
			}
		}
		return placed
	}
}
