package recommend

import (
	"math"

	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
)

// oneItemNovelty is the novelty of "also bought" where edges have times, since the model then leans on what has sold
// lately. It was chosen on validation edges. Without times, novelty only lowered recall.
const oneItemNovelty = 0.5

// rising holds the nodes that have gained far more edges since training than is usual, each with a bonus. The model
// knows little of such a node, and scores it too low.
type rising []ranker.Scored

// rising returns the nodes that are rising in the asked role. A node rises once its recent edges that the training has
// not seen pass a share of all recent edges. Its odds then grow with that excess.
func (s *Session) rising(role ranker.Role) (nodes rising) {
	const (
		share, fewest = 0.005, 10
		highest       = 6
		mostNodes     = 32
	)
	t := s.view.Types().At(role.Type())
	if t.Timed == 0 || !s.recommender.trained.Knows(role) || s.view.Types().Changes == s.recommender.header.TypeChanges {
		return nil
	}
	board := s.board(role.Type(), 0)
	if board == nil {
		return nil
	}
	recent := board.Recent()
	if !t.Directed {
		recent /= 2
	}
	usual := fewest + share*recent
	for _, c := range board.Top(mostNodes) {
		if float64(c.Score) <= usual || !s.Has(c.Node) {
			continue
		}
		now, trained := s.ranking.Degree(c.Node)
		if unseen := float64(c.Score * (1 - trained/now)); unseen > usual {
			nodes = append(nodes, ranker.Scored{Node: c.Node, Score: float32(min(math.Log(unseen/usual), highest))})
		}
	}
	return nodes
}

func (r rising) nodes() (nodes []uint32) {
	for _, n := range r {
		nodes = append(nodes, n.Node)
	}
	return nodes
}

func (r rising) bonus(node uint32) float32 {
	for _, n := range r {
		if n.Node == node {
			return n.Score
		}
	}
	return 0
}
