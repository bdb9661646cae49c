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

// Vectors are the fallback: for a node without edges, and after the candidates from paths run out.

// cosineBonus is added to the score of a pair in which one end has no edge. Its weight cannot be learned from held-out
// edges, since the vectors were trained on those too.
func cosineBonus(cosine float64) float32 {
	const weight = 4
	return float32(weight * cosine)
}

// vector returns a node's unit vector, or nil.
func (s *Session) vector(node uint32) []float32 { return s.restore(s.reader, node) }

// withoutEdges presents every node as having no edges.
type withoutEdges struct{ *model.Reader }

func (withoutEdges) Neighbors(uint32) ([]uint32, []float64) { return nil, nil }

// vectorWithoutEdges returns the vector that blend gives to a node's features alone, or else its real vector. Edges
// pull a vector toward its neighbours, so real vectors would make every cold node seem far by comparison.
func (s *Session) vectorWithoutEdges(node uint32) []float32 {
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

// nearestByVector returns a function for ranker.Options.Fallback. Each call searches for more nodes than the last.
func (s *Session) nearestByVector(vector func() []float32, origin uint32, role ranker.Role, cold bool) func() ([]ranker.Scored, bool) {
	const first, widening = 128, 8
	k := first / widening
	return func() (nodes []ranker.Scored, more bool) {
		k *= widening
		if vector() == nil {
			return nil, false
		}
		hits := make([][]search.Hit, 1)
		criteria, target := &search.Criteria{Keep: s.Keep, K: k, Floor: -2}, search.Target{Vector: vector(), Node: origin}
		s.failed = cmp.Or(s.failed, search.Nearest(s.ctx, s.reader, s.searches, criteria, []search.Target{target}, hits))
		for _, hit := range hits[0] {
			if node := s.view.Number(hit.ID); node != csr.None && !s.Stopped() {
				score := s.ranking.Score(node)
				if cold || !s.ranking.HasEvidence(node, role) {
					score += cosineBonus(hit.Score)
				}
				nodes = append(nodes, ranker.Scored{Node: node, Score: score})
			}
		}
		return nodes, len(hits[0]) == k && !s.Stopped()
	}
}

// maxColdNodes bounds the cold nodes that each call compares with its best candidates.
const maxColdNodes = 256

// A coldNode has a vector, from its features, but no edge.
type coldNode struct {
	node   uint32
	vector []float32
}

// edgeless returns the last nodes without edges.
func edgeless(w *ranker.TrainingGraph) (nodes []uint32) {
	for node := len(w.Offsets) - 2; node >= 0 && len(nodes) < maxColdNodes; node-- {
		if w.Offsets[node] == w.Offsets[node+1] {
			nodes = append(nodes, uint32(node))
		}
	}
	return nodes
}

// maxScanned bounds the new and the reused node numbers that a call scans for cold nodes.
const maxScanned = 4 * maxColdNodes

// freed holds some of the numbers whose nodes were removed after a model was trained.
type freed struct {
	removals uint32 // the graph's count of removed nodes when they were listed
	numbers  []uint32
}

// freedNumbers returns the highest numbers whose nodes were removed after training, other than m.coldNodes.
func (m *Model) freedNumbers(v *store.View) []uint32 {
	known := m.freed.Load()
	if known == nil || known.removals != v.Head().Removals {
		known = &freed{removals: v.Head().Removals}
		removed := v.RemovedSince(m.header.Removals)
		for node := m.order; removed != nil && node > 0 && len(known.numbers) < maxScanned; node-- {
			if removed(node-1) && !slices.Contains(m.coldNodes, node-1) {
				known.numbers = append(known.numbers, node-1)
			}
		}
		if v.Err() == nil {
			m.freed.Store(known)
		}
	}
	return known.numbers
}

// findColdNodes scans the nodes added since training, the last first, and then those that had no edge at training.
func (s *Session) findColdNodes() {
	s.coldNodes = []coldNode{}
	consider := func(node uint32) {
		if len(s.coldNodes) < maxColdNodes && s.Has(node) && s.Node(node).Len() == 0 {
			if vector := s.cachedVector(node); vector != nil {
				s.coldNodes = append(s.coldNodes, coldNode{node, vector})
			}
		}
	}
	for node := s.order; node > s.recommender.order && s.order-node < maxScanned; node-- {
		consider(node - 1)
	}
	for _, node := range s.recommender.freedNumbers(s.view) {
		consider(node)
	}
	for _, node := range s.recommender.coldNodes {
		consider(node)
	}
}

// generationVector is the vector that a node without edges has under one generation.
type generationVector struct {
	generation uint64
	vector     []float32
}

func (s *Session) cachedVector(node uint32) []float32 {
	c, generation := s.cachedNode(node), s.reader.Model.Generation
	known := c.vector.Load()
	if known == nil || known.generation != generation {
		known = &generationVector{generation, s.vector(node)}
		s.Charge(4 * len(known.vector))
		if !s.Stopped() {
			c.vector.Store(known)
		}
	}
	return known.vector
}

// placeColdNodes returns a function for ranker.Options.Extra, or nil if there are no cold nodes. If a cold node's
// cosine with the origin ranks n-th among those of the best candidates, it is placed after the n-th candidate.
func (s *Session) placeColdNodes(vector func() []float32) func([]ranker.Scored) []ranker.Scored {
	if s.coldNodes == nil && s.reader.Model.Settings.UsesFeatures() {
		s.findColdNodes()
	}
	if len(s.coldNodes) == 0 {
		return nil
	}
	return func(best []ranker.Scored) (placed []ranker.Scored) {
		if vector() == nil {
			return nil
		}
		cosines := make([]float32, len(best))
		for i, candidate := range best {
			cosines[i] = -1
			if theirs := s.vectorWithoutEdges(candidate.Node); theirs != nil {
				cosines[i] = simd.Dot(vector(), theirs)
			}
		}
		slices.Sort(cosines)
		for _, n := range s.coldNodes {
			cosine := simd.Dot(vector(), n.vector)
			if passed, _ := slices.BinarySearch(cosines, cosine); passed > 0 {
				const nudge = 0.01 // orders the cold nodes of one place by their cosines
				placed = append(placed, ranker.Scored{Node: n.node, Score: best[len(best)-passed].Score - nudge*(2-cosine)})
			}
		}
		return placed
	}
}
