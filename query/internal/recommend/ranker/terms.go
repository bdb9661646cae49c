package ranker

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// The stored features of a node are called its terms here, since a feature is an input of the network.

const (
	// A node keeps between minTerms and maxTerms terms, the heaviest. All nodes together keep about totalTerms.
	minTerms, maxTerms = 8, 128
	totalTerms         = 8 << 20
)

// A Term is an entry of a node's unit vector of weighted features.
type Term struct {
	Index  uint32
	Weight float32
}

// key tells the two signs of a term apart.
func (t Term) key() uint32 { return t.Index<<1 | math.Float32bits(t.Weight)>>31 }

func byMagnitude(a, b Term) int {
	return cmp.Or(cmp.Compare(max(b.Weight, -b.Weight), max(a.Weight, -a.Weight)), cmp.Compare(a.Index, b.Index))
}

// A Vocabulary weighs features. One that many nodes have, with values that vary, is a measurement, and is
// standardized. Any other is weighted by TF-IDF.
type Vocabulary struct {
	Nodes   int             `msgpack:"nodes"`   // that had features
	Indices column[uint32]  `msgpack:"indices"` // ascending; those that two or more nodes had
	Means   column[float32] `msgpack:"means"`   // NaN under TF-IDF
	Scales  column[float32] `msgpack:"scales"`
}

func (v *Vocabulary) idf(nodes float64) float32 {
	return float32(math.Log(float64(v.Nodes+1) / nodes))
}

// terms returns the terms of a node with these features, the heaviest first.
func (v *Vocabulary) terms(indices []uint32, values []float32) []Term {
	terms := make([]Term, 0, len(indices))
	for i, index := range indices {
		value := float64(values[i])
		weight := math.Copysign(math.Log2(1+math.Abs(value)), value)
		if at, found := slices.BinarySearch(v.Indices, index); !found {
			weight *= float64(v.idf(1))
		} else if mean := float64(v.Means[at]); math.IsNaN(mean) {
			weight *= float64(v.Scales[at])
		} else {
			const widest = 10
			weight = min(max((value-mean)*float64(v.Scales[at]), -widest), widest)
		}
		if math.Abs(weight) > 1e-12 {
			terms = append(terms, Term{index, float32(weight)})
		}
	}
	slices.SortFunc(terms, byMagnitude)
	if most := min(max(totalTerms/max(v.Nodes, 1), minTerms), maxTerms); len(terms) > most {
		terms = slices.Clone(terms[:most])
	}
	var squares float32
	for _, t := range terms {
		squares += t.Weight * t.Weight
	}
	for i := range terms {
		terms[i].Weight /= sqrt(squares)
	}
	return terms
}

// TermBytes estimates the memory that training needs for the terms of nodes that have this many features in all.
func TermBytes(nodes, features int) int {
	const perTerm = 48 // the term, its entry in an index, and that entry while the index is built
	return perTerm * min(features, maxTerms*nodes, max(totalTerms, minTerms*nodes))
}

// Describe gives the nodes their features, after Fill. It calls scan twice, which must visit each node that has any.
func (w *TrainingGraph) Describe(scan func(visit func(node uint32, indices []uint32, values []float32))) {
	type moments struct{ count, sum, squares float64 }
	all, v := map[uint32]moments{}, &w.vocabulary
	scan(func(_ uint32, indices []uint32, values []float32) {
		v.Nodes++
		for i, index := range indices {
			m, x := all[index], float64(values[i])
			all[index] = moments{m.count + 1, m.sum + x, m.squares + x*x}
		}
	})
	if v.Nodes == 0 {
		return
	}
	for _, index := range slices.Sorted(maps.Keys(all)) {
		const common = 0.25
		m := all[index]
		mean, scale := m.sum/m.count, float64(v.idf(m.count))
		if variance := m.squares/m.count - mean*mean; m.count >= common*float64(v.Nodes) && variance > 1e-9*mean*mean+1e-30 {
			scale = 1 / math.Sqrt(variance)
		} else {
			mean = math.NaN()
		}
		if m.count > 1 {
			v.Indices, v.Means, v.Scales = append(v.Indices, index), append(v.Means, float32(mean)), append(v.Scales, float32(scale))
		}
	}
	w.terms = make([][]Term, w.order())
	scan(func(node uint32, indices []uint32, values []float32) {
		if node < w.order() {
			w.terms[node] = v.terms(indices, values)
		}
	})
}

// Described reports whether a node has terms.
func (w *TrainingGraph) Described(node uint32) bool { return w.terms != nil && len(w.terms[node]) > 0 }

// Terms returns a node's terms. It returns none if no node had features at training.
func (s *Search) Terms(number uint32) []Term {
	if s.model.Vocabulary.Nodes == 0 {
		return nil
	}
	node := s.graph.Node(number)
	if terms := node.terms.Load(); terms != nil {
		return *terms
	}
	terms := s.model.Vocabulary.terms(s.graph.Features(number))
	if !s.graph.Stopped() {
		s.graph.Charge(24 + 8*cap(terms))
		node.terms.Store(&terms)
	}
	return terms
}

// A TermIndex is an inverted index: it lists the nodes that have each term.
type TermIndex struct {
	Kind    int             `msgpack:"kind"`
	New     bool            `msgpack:"new"`   // its nodes had no links
	Count   int             `msgpack:"count"` // of its nodes
	Keys    column[uint32]  `msgpack:"keys"`  // ascending
	Ends    column[uint32]  `msgpack:"ends"`  // by key: where its list ends
	Nodes   column[uint32]  `msgpack:"nodes"` // each list has the heaviest first
	Weights column[float32] `msgpack:"weights"`
}

const (
	// indexedTerms is how many of a node's terms an index holds.
	indexedTerms = 48
	// maxListed is the longest list of an index.
	maxListed = 1024
)

// NewTermIndex returns the index of some new nodes, whose terms are parallel to them.
func NewTermIndex(nodes []uint32, terms [][]Term) *TermIndex {
	x := &TermIndex{New: true}
	x.fill(nodes, func(i int) ([]Term, float32) { return terms[i], 1 })
	return x
}

// fill lists some nodes. describe returns the terms of nodes[i], and a factor that moves it up in the lists.
func (x *TermIndex) fill(nodes []uint32, describe func(i int) ([]Term, float32)) {
	type entry struct {
		key, node        uint32
		weight, priority float32
	}
	var entries []entry
	for i, node := range nodes {
		terms, factor := describe(i)
		for _, t := range terms[:min(len(terms), indexedTerms)] {
			weight := max(t.Weight, -t.Weight)
			entries = append(entries, entry{t.key(), node, weight, weight * factor})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(b.node, a.node))
	})
	x.Count = len(nodes)
	listed := 0
	for i, e := range entries {
		if i == 0 || e.key != entries[i-1].key {
			x.Keys, x.Ends, listed = append(x.Keys, e.key), append(x.Ends, 0), 0
		}
		listed++
		if listed <= maxListed {
			x.Nodes, x.Weights = append(x.Nodes, e.node), append(x.Weights, e.weight)
			x.Ends[len(x.Ends)-1] = uint32(len(x.Nodes))
		}
	}
}

func (x *TermIndex) valid(order int) bool {
	return len(x.Ends) == len(x.Keys) && len(x.Nodes) == len(x.Weights) && slices.IsSorted(x.Ends) &&
		(len(x.Ends) == 0 || int(x.Ends[len(x.Ends)-1]) == len(x.Nodes)) &&
		!slices.ContainsFunc(x.Nodes, func(node uint32) bool { return int(node) >= order })
}

// indexTerms returns an index for the nodes of each kind that have links, and one for those that have none. If w is
// part of a graph, the latter holds only the nodes whose links are held out.
func indexTerms(w *TrainingGraph, kinds []uint8) (indexes []TermIndex) {
	var groups [maxKinds + 1][2][]uint32
	for node := range w.order() {
		if group := &groups[kinds[node]]; !w.Described(node) {
			continue
		} else if w.degree(node) > 0 {
			group[0] = append(group[0], node)
		} else if w.whole == nil || w.whole.degree(node) > 0 {
			group[1] = append(group[1], node)
		}
	}
	for kind, group := range groups {
		for side, nodes := range group {
			if nodes != nil {
				x := TermIndex{Kind: kind, New: side == 1}
				x.fill(nodes, func(i int) ([]Term, float32) { return w.terms[nodes[i]], fastLog(float32(8 + w.degree(nodes[i]))) })
				indexes = append(indexes, x)
			}
		}
	}
	return indexes
}

// match adds to s.marks the dot products of some terms with the nodes of an index. It reads about budget entries.
func (s *Search) match(x *TermIndex, terms []Term, budget int) {
	for i, t := range terms {
		at, found := slices.BinarySearch(x.Keys, t.key())
		if !found {
			continue
		}
		lo, weight := 0, max(t.Weight, -t.Weight)
		if at > 0 {
			lo = int(x.Ends[at-1])
		}
		hi := min(int(x.Ends[at]), lo+max(2*budget/(len(terms)-i+1), 1))
		budget -= hi - lo
		for j, node := range x.Nodes[lo:hi] {
			if int(node) < len(s.marks) {
				if s.marks[node] == 0 {
					s.reached = append(s.reached, node)
				}
				s.marks[node] += weight*x.Weights[lo+j] + 1e-20
			}
		}
	}
}

// takeMarks moves the marked nodes to a queue. If keep is not nil, it leaves out those that keep refuses.
func (s *Search) takeMarks(q *queue, keep func(node uint32) bool) {
	for _, node := range s.reached {
		if keep == nil || keep(node) {
			q.add(node, s.marks[node])
		}
		s.marks[node] = 0
	}
	s.reached = s.reached[:0]
}
