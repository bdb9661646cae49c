package recommend

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/query/internal/search"
)

// Every list goes through the same steps:
//
//  1. A source names nodes: the ranker, the live counts, or the caller.
//  2. The filters and Without drop some.
//  3. Novelty, rising popularity and Boost adjust the scores, and a pool puts the nodes in order.
//  4. Vary skips some, and the page is cut.
//
// No step knows the page's size or offset. So pages are parts of one list.

// Rules are what the application adds to a ranking.
type Rules struct {
	Among   []string // nil for all nodes
	Without []string
	Vary    []Variety
	Novelty *float64 // nil for the default
	Boosted []string // they are candidates whatever their rank

	Boost func(node uint32) float64 // may be nil
}

// A Variety allows at most so many results for each value of a property.
type Variety struct {
	Property string
	Most     int
}

// poolSize is how many nodes a boost chooses each result from, where the ranker does not.
const poolSize = 200

// lists is the state of the rules in a Session.
type lists struct {
	without map[uint32]bool
	boosted []uint32
	among   []uint32
	unknown []string // of Among

	taken   []map[any]int // for each Variety, the results so far by value
	skipped int           // by Vary
}

// resolveRules looks up the ids in the rules.
func (s *Session) resolveRules() {
	s.descriptions = s.view.Descriptions()
	if len(s.Without)+len(s.Boosted)+len(s.Among) == 0 {
		return
	}
	s.without = make(map[uint32]bool, len(s.Without))
	seen := make(map[string]bool, len(s.Among))
	for _, id := range s.Without {
		s.without[s.view.Number(id)], seen[id] = true, true
	}
	for _, id := range s.Boosted {
		if node := s.view.Number(id); node != csr.None {
			s.boosted = append(s.boosted, node)
		}
	}
	for i := 0; i < len(s.Among) && !s.Stopped(); i++ {
		id := s.Among[i]
		if seen[id] {
			continue
		}
		seen[id] = true
		if node := s.view.Number(id); node != csr.None {
			s.among = append(s.among, node)
		} else {
			s.unknown = append(s.unknown, id)
		}
	}
}

// Unknown returns the ids of Among that no node has.
func (s *Session) Unknown() []string { return s.unknown }

func (s *Session) idOf(node uint32) string { return s.descriptions.Node(node).ID }

// keeps reports whether a number has a node that passes the filters.
func (s *Session) keeps(node uint32) bool {
	if node >= s.order || s.without[node] {
		return false
	}
	if s.skipped > poolSize && s.exceeds(node) { // there are few values, so spare the scoring of the whole graph
		return false
	}
	record := *s.descriptions.Node(node)
	if record.ID == "" || s.Keep == nil {
		return record.ID != ""
	}
	record.Labels = slices.Clone(record.Labels) // the application may change them
	return s.Keep(node, record)
}

func (s *Session) boost(node uint32) float32 {
	const most = 1e30
	if s.Boost == nil {
		return 0
	}
	boost := s.Boost(node)
	if !(math.Abs(boost) <= most) {
		s.failed = cmp.Or(s.failed, fmt.Errorf("%w: the boost of %.200q is %v; it must be from %v to %v", embed.ErrBadSetting, s.idOf(node), boost, -most, most))
		return 0
	}
	return float32(boost)
}

// compare puts the higher score first, and then the lower id.
func (s *Session) compare(a, b ranker.Scored) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return strings.Compare(s.idOf(a.Node), s.idOf(b.Node))
}

// pooled boosts nodes that come by falling score, and orders them again within a pool. As in the ranker, a node that
// enters the pool late has its score lowered to keep the order.
func (s *Session) pooled(nodes iter.Seq[ranker.Scored]) iter.Seq[ranker.Scored] {
	return func(yield func(ranker.Scored) bool) {
		var pool []ranker.Scored
		ceiling := float32(math.MaxFloat32)
		pop := func() bool {
			best := pool[0]
			pool, ceiling = pool[1:], min(ceiling, best.Score)
			return yield(ranker.Scored{Node: best.Node, Score: ceiling})
		}
		for next := range nodes {
			for len(pool) >= poolSize+len(s.boosted) || s.Boost == nil && len(pool) > 0 && pool[0].Score > next.Score {
				if !pop() {
					return
				}
			}
			next.Score += s.boost(next.Node)
			at, _ := slices.BinarySearchFunc(pool, next, s.compare)
			pool = slices.Insert(pool, at, next)
		}
		for len(pool) > 0 {
			if !pop() {
				return
			}
		}
	}
}

// given ranks the nodes of Among.
func (s *Session) given(allows func(node uint32) bool, score func(node uint32) float32) iter.Seq[ranker.Scored] {
	nodes := make([]ranker.Scored, 0, len(s.among))
	for i := 0; i < len(s.among) && !s.Stopped(); i++ {
		if node := s.among[i]; allows(node) && s.keeps(node) {
			nodes = append(nodes, ranker.Scored{Node: node, Score: score(node) + s.boost(node)})
		}
	}
	slices.SortFunc(nodes, s.compare)
	return slices.Values(nodes)
}

// valuesOf calls visit with a node's value of a property, or with each if that is a list.
func (s *Session) valuesOf(node uint32, property string, visit func(value any)) {
	switch value := s.descriptions.Properties(node)[property].(type) {
	case nil:
	case []any:
		for i, item := range value {
			if !slices.Contains(value[:i], item) {
				visit(item)
			}
		}
	default:
		visit(value)
	}
}

// exceeds reports whether a node has a value of which the list has enough.
func (s *Session) exceeds(node uint32) (full bool) {
	for i, rule := range s.Vary {
		s.valuesOf(node, rule.Property, func(value any) { full = full || s.taken[i][value] >= rule.Most })
	}
	return full
}

// varies reports whether Vary lets a node come next, and if so counts it.
func (s *Session) varies(node uint32) bool {
	if s.exceeds(node) {
		s.skipped++
		return false
	}
	for i, rule := range s.Vary {
		s.valuesOf(node, rule.Property, func(value any) { s.taken[i][value]++ })
	}
	return true
}

// page cuts the asked part from a list. The unknown ids of Among follow the list.
func (s *Session) page(list iter.Seq[ranker.Scored], reasons int) (results []Result) {
	const usualPage = 100
	s.taken = nil
	for range s.Vary {
		s.taken = append(s.taken, map[any]int{})
	}
	defer func() { s.skipped = 0 }()
	skip, lowest := s.Offset, float64(ranker.ExcludedScore)
	for found := range list {
		lowest = min(lowest, float64(found.Score))
		if float64(found.Score) < s.Floor {
			break
		}
		if !s.varies(found.Node) {
			continue
		}
		skip--
		if skip >= 0 {
			continue
		}
		result := Result{Hit: search.Hit{ID: s.idOf(found.Node), Score: float64(found.Score)}}
		if reasons > 0 {
			shared, related := s.ranking.Reasons(found.Node, reasons)
			result.Shared, result.Related = s.ids(shared), s.ids(related)
		}
		if results == nil {
			results = make([]Result, 0, min(s.K, usualPage))
		}
		results = append(results, result)
		if len(results) == s.K {
			return results
		}
	}
	for _, id := range s.unknown {
		if lowest < s.Floor || len(results) == s.K {
			break
		}
		skip--
		if skip < 0 {
			results = append(results, Result{Hit: search.Hit{ID: id, Score: lowest}})
		}
	}
	return results
}

func (s *Session) ids(nodes []uint32) (ids []string) {
	for _, node := range nodes {
		ids = append(ids, s.idOf(node))
	}
	return ids
}
