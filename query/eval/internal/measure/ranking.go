package measure

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// A Question asks for a node's next edges of one type.
type Question struct{ Node, Type uint32 }

// Ranking is the task of listing, for each question, the nodes that hidden edges lead to.
type Ranking struct {
	Questions []Question          // by type, then node
	Given     map[Question][]Item // the basket or the session that asks in the node's place; nil if nodes ask
	Repeats   bool                // a list may hold what the asker has
	wanted    map[Question][]uint32
}

// NewRanking returns the questions that the hidden events answer, or a random sample if there are many. With a cut,
// some of a node's hidden events ask for the others.
func NewRanking(hidden []Event, cut Cut, random *rand.Rand) *Ranking {
	r, items := &Ranking{wanted: map[Question][]uint32{}}, map[Question][]Item{}
	if cut != nil {
		r.Given, hidden = map[Question][]Item{}, slices.Clone(hidden)
		shuffle(random, hidden)
	}
	for _, e := range hidden {
		for asker, answer := range e.answers {
			q := Question{asker, e.Type}
			items[q] = append(items[q], Item{answer, e.Weight, e.Time})
		}
	}
	for q, wanted := range items {
		if cut != nil {
			r.Given[q], wanted = cut(wanted)
			if len(r.Given[q]) == 0 {
				continue
			}
		}
		for _, item := range wanted {
			r.wanted[q] = append(r.wanted[q], item.Node)
		}
	}
	inOrder := func(a, b Question) int { return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Node, b.Node)) }
	r.Questions = slices.SortedFunc(maps.Keys(r.wanted), inOrder)
	shuffle(random, r.Questions)
	r.Questions = r.Questions[:min(len(r.Questions), maxQueries)]
	slices.SortFunc(r.Questions, inOrder)
	return r
}

// A ListScore is the recall, the NDCG and the reciprocal rank of one list.
type ListScore struct{ Recall, NDCG, Reciprocal float64 }

// Score returns the scores at k of a list for each question, best first and at most k long.
// A wanted node at place i, from 1, gains 1 / log2(i + 1), and NDCG is the share of the most that k places could gain.
func (r *Ranking) Score(lists [][]uint32, k int) []ListScore {
	scores := make([]ListScore, len(r.Questions))
	gain := func(index int) float64 { return 1 / math.Log2(float64(index+2)) }
	for i, q := range r.Questions {
		wanted := slices.Sorted(slices.Values(r.wanted[q]))
		found, gained, most := 0, 0.0, 0.0
		for index, node := range lists[i] {
			if _, hit := slices.BinarySearch(wanted, node); hit {
				found, gained = found+1, gained+gain(index)
				scores[i].Reciprocal = max(scores[i].Reciprocal, 1/float64(index+1))
			}
		}
		for index := range min(k, len(wanted)) {
			most += gain(index)
		}
		scores[i].Recall, scores[i].NDCG = float64(found)/float64(len(wanted)), gained/most
	}
	return scores
}

// Popular lists for each question the k nodes that most nodes of the asker's kind have such an edge to, other than
// itself, those that it has one to, and those that are excluded for it. Ties go by number.
func (r *Ranking) Popular(kept []Event, kinds []string, k int) [][]uint32 {
	type audience struct {
		kind     string
		edgeType uint32
	}
	counts, known := map[audience]map[uint32]int{}, map[Question]map[uint32]bool{}
	for _, q := range r.Questions {
		counts[audience{kinds[q.Node], q.Type}], known[q] = map[uint32]int{}, map[uint32]bool{q.Node: true}
		for _, item := range r.Given[q] {
			known[q][item.Node] = !r.Repeats
		}
	}
	excluded := map[[2]uint32]bool{}
	for _, e := range kept {
		if e.ExcludesTarget {
			excluded[[2]uint32{e.Source, e.Target}] = true
		}
		if e.ExcludesSource {
			excluded[[2]uint32{e.Target, e.Source}] = true
		}
		for asker, answer := range e.answers {
			if count := counts[audience{kinds[asker], e.Type}]; count != nil {
				count[answer]++
			}
			if has := known[Question{asker, e.Type}]; has != nil && r.Given == nil && !r.Repeats {
				has[answer] = true
			}
		}
	}
	popular := map[audience][]uint32{}
	for a, count := range counts {
		popular[a] = slices.SortedFunc(maps.Keys(count), func(u, v uint32) int { return cmp.Or(count[v]-count[u], cmp.Compare(u, v)) })
	}
	lists := make([][]uint32, len(r.Questions))
	for i, q := range r.Questions {
		for _, node := range popular[audience{kinds[q.Node], q.Type}] {
			if len(lists[i]) == k {
				break
			}
			if !known[q][node] && !excluded[[2]uint32{q.Node, node}] {
				lists[i] = append(lists[i], node)
			}
		}
	}
	return lists
}
