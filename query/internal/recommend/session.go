package recommend

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/query/internal/recommend/trend"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/store"
)

// AnyType stands for the type that suits the asking node.
const AnyType = csr.None

// A Question says what is to be recommended.
type Question struct {
	search.Criteria
	Rules
	Boards   *trend.Boards
	Type     uint32 // a type's number, or AnyType
	Incoming bool
	Known    bool
	Ordered  bool // a basket is a session, oldest first
	Popular  bool // for an origin without edges
	Offset   int
	Reasons  int

	NamesKinds bool // Keep has a filter by kind
}

func (q *Question) direction() ranker.Role {
	if q.Incoming {
		return ranker.Incoming
	}
	return ranker.Outgoing
}

func (q *Question) role(v *store.View, edgeType uint32) ranker.Role {
	if !v.Types().At(edgeType).Directed {
		return ranker.RoleOf(edgeType, ranker.Undirected)
	}
	return ranker.RoleOf(edgeType, q.direction())
}

func (q *Question) asksForHide(v *store.View) bool {
	return q.Type != AnyType && v.Types().At(q.Type).Meaning() == store.Hide
}

func (q *Question) refuseHide(v *store.View) error {
	if !q.asksForHide(v) {
		return nil
	}
	return fmt.Errorf("%w: the type %.200q means hide, so it is never recommended; to ask for it, give it the meaning interest",
		embed.ErrBadSetting, v.Types().At(q.Type).Name)
}

// Misses reports whether the question is about a type that has edges now, but had none at training.
func (m *Model) Misses(v *store.View, q *Question) bool {
	return q.Type != AnyType && !q.asksForHide(v) && v.Types().Count(q.Type, v.Head()) > 0 && !m.trained.Knows(q.role(v, q.Type))
}

// A Result is a recommended node with its reasons.
type Result struct {
	search.Hit
	Shared, Related []string
}

// An Answer is the results for one origin.
type Answer struct {
	Results []Result
	Popular bool
	Unknown []string // the ids of a basket that no node has
	Err     error    // about the origin's nodes
}

// A Session answers a question for any number of origins, on one goroutine. Close it after use.
type Session struct {
	*Question
	graph
	reader      *model.Reader
	searches    search.Cache
	recommender *Model
	ranking     *ranker.Search
	failed      error

	lists
	sides        sides
	descriptions store.Descriptions
	lastBoard    *trend.Board
}

// Begin returns a session.
func (m *Model) Begin(ctx context.Context, r *model.Reader, searches search.Cache, q *Question) *Session {
	v := r.View
	s := &Session{Question: q, reader: r, searches: searches, recommender: m}
	s.graph = graph{ctx: ctx, view: v, memos: v.Memos(), model: m.rankerFor(v), order: v.Head().Order}
	live := s.model
	if removed := v.RemovedSince(m.header.Removals); removed != nil {
		live = live.Without(removed)
	}
	s.ranking = live.NewSearch(&s.graph, live.Present(presentOf(v), min(m.header.drift(v), 1)))
	s.ranking.SetAdded(s.addedIndexes())
	s.failed = q.refuseHide(v)
	s.resolveRules()
	return s
}

// Close ends the session. It returns the error that stopped it, unless that error is the view's.
func (s *Session) Close() error {
	s.ranking.Release()
	return s.failed
}

// Stopped reports whether the call has failed or was cancelled.
func (s *Session) Stopped() bool { return s.failed != nil || s.graph.Stopped() }

// roleFor returns the asked role. If the question names no type, it takes the usual type of the first node that has
// one, or else the commonest interest: of those that the asker's kind has, or else of all. The nodes are a basket's
// items if the asker has any.
func (s *Session) roleFor(who asker, nodes ...uint32) ranker.Role {
	if s.Type != AnyType {
		return s.role(s.view, s.Type)
	}
	direction := s.direction()
	if who.items != nil {
		direction = ranker.Outgoing + ranker.Incoming - direction
	}
	for _, node := range nodes {
		if usual, found := s.ranking.UsualType(node, direction); found {
			return s.role(s.view, usual)
		}
	}
	types, commonest, most := s.view.Types(), uint32(0), 0
	if types.At(0).Meaning() != store.Interest {
		commonest = uint32(len(types.List)) // a type without edges
	}
	for number := range uint32(len(types.List)) {
		count := types.Count(number, s.view.Head())
		if count > 0 && s.kindAsks(who, s.role(s.view, number)) {
			count += types.Total(s.view.Head()) // more than any other type has
		}
		if count > most && types.At(number).EffectiveFactor() > 0 {
			commonest, most = number, count
		}
	}
	return s.role(s.view, commonest)
}

// ForNode recommends for the node with this id.
func (s *Session) ForNode(id string) Answer {
	origin := s.view.Number(id)
	if origin == csr.None && s.Popular {
		return s.forBasket(id, nil)
	} else if origin == csr.None {
		return Answer{Err: model.NodeError(model.ErrUnknownNode, id)}
	}
	role := s.roleFor(asker{id: id}, origin)
	s.ranking.From(origin, role)
	s.chooseSides(asker{id: id}, role)
	return s.answer([]ranker.Scored{{Node: origin, Score: 1}}, origin, role, 0)
}

// answer ranks for the current origin. nodes holds the origin itself, or its basket. novelty is the default.
func (s *Session) answer(nodes []ranker.Scored, origin uint32, role ranker.Role, novelty float64) Answer {
	cold := !slices.ContainsFunc(nodes, func(n ranker.Scored) bool { return s.ranking.HasEvidence(n.Node, role) })
	vector := sync.OnceValue(func() []float32 { return s.meanVector(nodes) })
	if cold && s.Popular && (s.Among == nil || vector() == nil) {
		return s.popular(role)
	}
	if cold && vector() == nil {
		if len(nodes) == 0 {
			return Answer{Err: fmt.Errorf("%w: the basket has no node of interest", model.ErrNoSignal)}
		}
		return Answer{Err: model.NodeError(model.ErrNoSignal, s.idOf(nodes[0].Node))}
	}
	if s.Novelty != nil {
		novelty = *s.Novelty
	}
	rising := s.rising(role)
	adjust := func(found ranker.Scored) float32 {
		found.Score = rising.raise(found.Node, found.Score)
		if novelty != 0 {
			found.Score += float32(novelty) * s.ranking.Novelty(found.Node)
		}
		return found.Score
	}
	if s.Among != nil {
		return Answer{Results: s.page(s.given(s.ranking.Allows, func(node uint32) float32 {
			return adjust(ranker.Scored{Node: node, Score: s.scoreGiven(node, origin, role, cold, vector)})
		}), s.Reasons)}
	}
	options := ranker.Options{Known: s.Known, Include: slices.Concat(s.boosted, rising.nodes()), Fallback: s.orTheRest(s.nearestByVector(vector, origin, role, cold))}
	if s.Keep != nil || s.Without != nil || s.Vary != nil {
		options.Keep = s.keeps
	}
	if s.Boost != nil || novelty != 0 || rising != nil {
		options.Adjust = func(found ranker.Scored) float32 { return adjust(found) + s.boost(found.Node) }
	}
	if cold {
		return Answer{Results: s.page(s.suited(s.ranking.FallbackRanking(options)), s.Reasons)}
	}
	return Answer{Results: s.page(s.suited(s.ranking.Ranking(options)), s.Reasons)}
}

// scoreGiven scores a node of Among.
func (s *Session) scoreGiven(node, origin uint32, role ranker.Role, cold bool, vector func() []float32) float32 {
	if node == origin {
		return ranker.ExcludedScore
	}
	score := s.ranking.Score(node)
	if cold || !s.ranking.HasEvidence(node, role) {
		if theirs := s.vector(node); theirs != nil && vector() != nil {
			score += cosineBonus(dense.Cosine(vector(), theirs))
		}
	}
	return score
}

// orTheRest extends a fallback with every other node, so that a list is short only if no more nodes pass.
func (s *Session) orTheRest(fallback func() ([]ranker.Scored, bool)) func() ([]ranker.Scored, bool) {
	var next uint32
	more := true
	return func() (nodes []ranker.Scored, _ bool) {
		if more {
			nodes, more = fallback()
			return nodes, true
		}
		for ; next < s.order && len(nodes) < poolSize && !s.Stopped(); next++ {
			if !s.ranking.Seen(next) && !s.ranking.IsOwn(next) && s.wants(next) && s.keeps(next) {
				nodes = append(nodes, ranker.Scored{Node: next, Score: s.ranking.Score(next)})
			}
		}
		return nodes, next < s.order && !s.Stopped()
	}
}

// Score returns the score of an edge from one node to another.
func (s *Session) Score(from, to uint32) float64 {
	if from == csr.None || to == csr.None {
		return ranker.ExcludedScore
	}
	role := s.roleFor(asker{}, from, to)
	if s.ranking.Excludes(from, to, role) {
		return ranker.ExcludedScore
	}
	score := s.ranking.ScorePair(from, to, role)
	if !s.ranking.HasEvidence(from, role) || !s.ranking.HasEvidence(to, role) {
		if a, b := s.vector(from), s.vector(to); a != nil && b != nil {
			score += cosineBonus(dense.Cosine(a, b))
		}
	}
	return float64(s.rising(role).raise(to, score))
}
