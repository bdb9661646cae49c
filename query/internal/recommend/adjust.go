package recommend

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/query/internal/recommend/trend"
)

// oneItemNovelty is the novelty of "also bought" where edges have times, since the model then leans on what has sold
// lately. It was chosen on validation edges. Without times, novelty only lowered recall.
const oneItemNovelty = 0.5

// rising holds the nodes that have gained far more edges since training than is usual. The model knows little of such
// a node, and scores it too low.
type rising []risingNode

type risingNode struct {
	node         uint32
	floor, bonus float32 // the least score that it gets, and what its own gains
}

// rising returns the nodes that are rising in the asked role, for the origin. A node rises once its recent edges that the training has
// not seen pass a share of all recent edges. It is then at least as likely as a usual bestseller, and its odds grow
// with the excess.
func (s *Session) rising(role ranker.Role) (nodes rising) {
	const (
		share, fewest = 0.005, 10
		highest       = 6
		burst         = 2.5 // the bonus from which it is as likely as the bestseller that suits the origin best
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
			nodes = append(nodes, risingNode{node: c.Node, bonus: float32(min(math.Log(unseen/usual), highest))})
		}
	}
	scores := map[string][]float32{}
	for i, n := range nodes {
		kind := s.descriptions.Node(n.node).Kind
		if _, known := scores[kind]; !known {
			scores[kind] = s.bestsellerScores(board, kind, nodes.nodes())
		}
		nodes[i].floor = -math.MaxFloat32
		if others := scores[kind]; len(others) > 0 {
			nodes[i].floor = max(others[len(others)/2]+n.bonus, others[len(others)-1]+min(n.bonus-burst, 0))
		}
	}
	return nodes
}

// bestsellerScores returns the sorted scores of the first few nodes of a kind on a board, other than the rising ones.
// For the empty kind, as of an item that only its edges have named, it takes the kinds that the origin links to.
func (s *Session) bestsellerScores(board *trend.Board, kind string, rising []uint32) []float32 {
	const few, scanned = 5, 256
	var scores []float32
	for _, c := range board.Top(scanned) {
		if len(scores) == few || !s.Has(c.Node) || s.ranking.IsOwn(c.Node) || slices.Contains(rising, c.Node) {
			continue
		}
		if theirs := s.descriptions.Node(c.Node).Kind; theirs == kind || kind == "" && s.ranking.Suits(theirs) {
			scores = append(scores, s.ranking.Score(c.Node))
		}
	}
	slices.Sort(scores)
	return scores
}

func (r rising) nodes() (nodes []uint32) {
	for _, n := range r {
		nodes = append(nodes, n.node)
	}
	return nodes
}

// raise returns a node's score, raised if it is rising.
func (r rising) raise(node uint32, score float32) float32 {
	for _, n := range r {
		if n.node == node {
			return max(score+n.bonus, n.floor)
		}
	}
	return score
}
