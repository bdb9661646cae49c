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
	Questions []Question // by type, then node
	wanted    map[Question][]uint32
}

// NewRanking returns the questions that the hidden events answer, or a random sample if there are many.
func NewRanking(hidden []Event, random *rand.Rand) *Ranking {
	r := &Ranking{wanted: map[Question][]uint32{}}
	for _, e := range hidden {
		for asker, answer := range e.answers {
			q := Question{asker, e.Type}
			r.wanted[q] = append(r.wanted[q], answer)
		}
	}
	inOrder := func(a, b Question) int { return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Node, b.Node)) }
	r.Questions = slices.SortedFunc(maps.Keys(r.wanted), inOrder)
	shuffle(random, r.Questions)
	r.Questions = r.Questions[:min(len(r.Questions), maxQueries)]
	slices.SortFunc(r.Questions, inOrder)
	return r
}

// Score returns the mean recall and NDCG at k of a list for each question, best first and at most k long.
// A wanted node at place i, from 1, gains 1 / log2(i + 1), and NDCG is the share of the most that k places could gain.
func (r *Ranking) Score(lists [][]uint32, k int) (recall, ndcg float64) {
	gain := func(index int) float64 { return 1 / math.Log2(float64(index+2)) }
	for i, q := range r.Questions {
		wanted := slices.Sorted(slices.Values(r.wanted[q]))
		found, gained, most := 0, 0.0, 0.0
		for index, node := range lists[i] {
			if _, hit := slices.BinarySearch(wanted, node); hit {
				found, gained = found+1, gained+gain(index)
			}
		}
		for index := range min(k, len(wanted)) {
			most += gain(index)
		}
		recall, ndcg = recall+float64(found)/float64(len(wanted)), ndcg+gained/most
	}
	return recall / float64(len(r.Questions)), ndcg / float64(len(r.Questions))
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
			if has := known[Question{asker, e.Type}]; has != nil {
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
