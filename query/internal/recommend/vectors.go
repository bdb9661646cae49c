package recommend

import (
	"cmp"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/query/internal/search"
)

// Vectors are the fallback: for a node without edges or features, and after the candidates from paths run out.

// cosineBonus is added to the score of a pair in which one end has no edge. Its weight cannot be learned from held-out
// edges, since the vectors were trained on those too.
func cosineBonus(cosine float64) float32 {
	const weight = 4
	return float32(weight * cosine)
}

// vector returns a node's unit vector, or nil.
func (s *Session) vector(node uint32) []float32 {
	r := s.reader
	vector := make([]float32, r.Model.Settings.Dim)
	if r.Rule().Restore(r, node, vector) != embed.Restored || dense.AllZero(vector) {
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
		_, err := search.Nearest(s.ctx, s.reader, s.searches, criteria, []search.Target{target}, hits)
		s.failed = cmp.Or(s.failed, err)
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
