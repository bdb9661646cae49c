package recommend

import (
	"errors"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/store"
)

// A BasketItem is an event in a basket.
type BasketItem struct {
	ID     string
	Weight float64
	Type   string // a type that the graph has, or empty for the asked one
	Time   int64  // or store.NoTime
}

// View returns the snapshot that the session reads.
func (s *Session) View() *store.View { return s.view }

// ForBasket recommends for a node that would have edges to the items of a basket. It leaves out the unknown ones,
// and fails only if that leaves none.
func (s *Session) ForBasket(basket []BasketItem) Answer { return s.forBasket("", basket) }

// forBasket takes the id of the unknown node that the basket stands for, which may be empty.
func (s *Session) forBasket(id string, basket []BasketItem) Answer {
	who := asker{id: id}
	var unknown []string
	var known []BasketItem
	var nodes []uint32
	for i := 0; i < len(basket) && !s.Stopped(); i++ {
		who.items = append(who.items, basket[i].ID)
		if node := s.view.Number(basket[i].ID); node == csr.None {
			unknown = append(unknown, basket[i].ID)
		} else {
			known, nodes = append(known, basket[i]), append(nodes, node)
		}
	}
	if len(nodes) == 0 && !s.Popular {
		failures := make([]error, len(unknown))
		for i, id := range unknown {
			failures[i] = model.NodeError(model.ErrUnknownNode, id)
		}
		return Answer{Err: errors.Join(failures...)}
	}
	role := s.roleFor(who, nodes...)
	events := make([]ranker.Event, len(known))
	for i, item := range known {
		events[i] = ranker.Event{Node: nodes[i], Role: role, Weight: item.Weight, Time: item.Time}
		if item.Type != "" {
			edgeType, _ := s.view.Types().Find(item.Type)
			events[i].Role = s.role(s.view, edgeType)
		}
		if s.Ordered {
			events[i].Time = int64(i)
		}
	}
	items, novelty := s.ranking.FromBasket(events, role), 0.0
	if len(items) == 1 && !s.Ordered && known[0].Time == store.NoTime && s.Among == nil && s.view.Types().At(role.Type()).Timed > 0 {
		novelty = oneItemNovelty
	}
	s.chooseSides(who, role)
	answer := s.answer(items, csr.None, role, novelty)
	answer.Unknown = unknown
	return answer
}
