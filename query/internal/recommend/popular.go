package recommend

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/query/internal/recommend/trend"
	"github.com/gelsumm/gelsumm/store"
)

// board returns the live counts of a type, or nil if the session has failed.
func (s *Session) board(edgeType uint32, window int64) *trend.Board {
	key := trend.Key{Type: edgeType, AtSource: s.Incoming && s.view.Types().At(edgeType).Directed, Window: window}
	if s.lastBoard == nil || s.lastBoard.Key != key {
		board, err := s.Boards.Get(s.ctx, s.view, key)
		s.lastBoard, s.failed = board, cmp.Or(s.failed, err)
	}
	return s.lastBoard
}

// PrepareCounts makes the live counts that the question may need: those of its type, or else of the commonest.
func PrepareCounts(ctx context.Context, v *store.View, q *Question) error {
	s := countingSession(ctx, v, q)
	if edgeType := s.roleFor(asker{}).Type(); s.failed == nil && (q.Popular || v.Types().At(edgeType).Timed > 0) {
		s.board(edgeType, 0)
	}
	return s.failed
}

// countingSession returns a session without a ranker.
func countingSession(ctx context.Context, v *store.View, q *Question) *Session {
	return &Session{Question: q, graph: graph{ctx: ctx, view: v, order: v.Head().Order}, failed: q.refuseHide(v)}
}

// Trending lists the nodes with the most edges in the last window milliseconds. With 0, edges count less as they age.
func Trending(ctx context.Context, v *store.View, q *Question, window int64) Answer {
	s := countingSession(ctx, v, q)
	s.resolveRules()
	edgeType := s.roleFor(asker{}).Type()
	if t := v.Types().At(edgeType); window > 0 && t.Timed == 0 && v.Types().Count(edgeType, v.Head()) > 0 {
		return Answer{Err: fmt.Errorf("%w: the edges of type %.200q have no times, so no window can hold them; leave the window out", embed.ErrBadSetting, t.Name)}
	}
	board := s.board(edgeType, window)
	if s.failed != nil {
		return Answer{Err: s.failed}
	}
	if err := s.refuseBothSides(board); err != nil {
		return Answer{Err: err}
	}
	all, count := func(uint32) bool { return true }, func(c trend.Count) float32 { return c.Score }
	results := s.page(s.counted(board, all, count, false), 0)
	return Answer{Results: results, Unknown: s.unknown, Err: s.failed}
}

// popular answers a cold start. A score is the log of a count.
func (s *Session) popular(role ranker.Role) Answer {
	board := s.board(role.Type(), 0)
	if board == nil {
		return Answer{}
	}
	if !s.sides.known {
		if err := s.refuseBothSides(board); err != nil {
			return Answer{Err: err}
		}
	}
	allows := func(node uint32) bool {
		return s.ranking.Allows(node) && (s.Among != nil || !s.ranking.IsOwn(node))
	}
	logCount := func(c trend.Count) float32 {
		const noEdge = 1e-3 // less than any edge counts
		return float32(math.Log(max(float64(c.Score), noEdge)))
	}
	return Answer{Results: s.page(s.counted(board, allows, logCount, true), 0), Popular: true}
}

// counted ranks by a board. If everyNode is set, the nodes that are not on it come last.
func (s *Session) counted(board *trend.Board, allows func(uint32) bool, score func(trend.Count) float32, everyNode bool) iter.Seq[ranker.Scored] {
	if s.Among != nil {
		return s.given(allows, func(node uint32) float32 { return score(board.Of(node)) })
	}
	return s.pooled(func(yield func(ranker.Scored) bool) {
		seen := map[uint32]bool{} // a write may move a node between two readings of the board
		offer := func(c trend.Count) bool {
			if seen[c.Node] || !allows(c.Node) || !s.keeps(c.Node) || !s.suits(c.Node) {
				return !s.Stopped()
			}
			seen[c.Node] = true
			return yield(ranker.Scored{Node: c.Node, Score: score(c)})
		}
		for _, node := range s.boosted {
			if c := board.Of(node); (everyNode || c.Score > 0) && !offer(c) {
				return
			}
		}
		const first, widening = 32, 8
		var read []trend.Count
		for n, more := first, true; more; n *= widening {
			top := board.Top(n)
			for i, c := range top {
				if i < len(read) && read[i].Node == c.Node { // otherwise a write has moved it here, perhaps from the unread part
					continue
				}
				if !offer(c) {
					return
				}
			}
			read, more = top, len(top) == n
		}
		if !everyNode || len(read) == 0 && s.Keep == nil { // without edges, only a filter can tell items from users
			return
		}
		wasRead := make([]bool, s.order)
		for _, c := range read {
			if c.Node < s.order {
				wasRead[c.Node] = true
			}
		}
		for node := uint32(0); node < s.order && !s.Stopped(); node++ {
			if !wasRead[node] && s.wants(node) && !offer(board.Of(node)) {
				return
			}
		}
	})
}
