package ranker

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/query/internal/recommend/perceptron"
)

const (
	// trainingPool replaces poolSize in training. It is smaller, because more examples help more than longer ones.
	trainingPool = 120
	// An example keeps the first firstNegatives wrong candidates, and one in negativeStride of the rest.
	firstNegatives = 8
	negativeStride = 8
	// randomNegatives is the number of random nodes per example. They teach the scores of pairs that are never candidates.
	randomNegatives = 4
	// In one example out of basketEvery, the origin is reduced to a small basket.
	basketEvery = 4
)

// An example holds the labelled pairs of one query.
type example struct {
	pairs    []features
	contexts []Context
	rows     []perceptron.Row // without their contexts

	liked, disliked []int // indices of the pairs that are a held-out interest, or a held-out dislike
}

// makeExample computes the features of a query's held-out links, of some other candidates, and of some random nodes.
// full is the graph with the held-out edges.
func (s *Search) makeExample(q query, full *TrainingGraph, index int) (t example) {
	random, all := sample.New(2, uint64(index)), full.linksOf(q.origin)
	asBasket := random.IntN(basketEvery) == 0 && !q.extra // random, because trainScorer samples examples by index
	if asBasket {
		s.fromRandomBasket(q, &random)
		q.wanted = slices.DeleteFunc(slices.Clone(q.wanted), func(node uint32) bool {
			return s.graph.Node(q.origin).has(node, q.role) && !s.links.has(node, q.role)
		})
	} else {
		s.fromQuery(q)
	}
	add := func(node uint32, row perceptron.Row) {
		t.pairs, t.rows = append(t.pairs, features{}), append(t.rows, row)
		t.contexts = append(t.contexts, s.setFeatures(s.profileOf(node), &t.pairs[len(t.pairs)-1]))
	}
	withDislikes := s.withDislikes && !asBasket && q.session == nil
	s.keep = func(node uint32) bool {
		return q.session != nil || !all.has(node, q.role) || slices.Contains(q.wanted, node)
	}
	if q.onlyNew {
		s.onlyFrom(newSource)
	}
	var known []uint32
	if s.model.isCounted(q.role) && !q.onlyNew {
		known = s.ownLinks()
		known = known[:min(len(known), maxLinks)]
	}
	pool, found := make([]uint32, 0, trainingPool+len(known)), 0
	for node, more := s.next(); more && len(pool) < trainingPool; node, more = s.next() {
		pool = append(pool, node)
	}
	first := firstNegatives + min(len(known), firstNegatives)
	pool = slices.Concat(known[:first-firstNegatives], pool, known[first-firstNegatives:])
	for _, node := range pool {
		if slices.Contains(q.wanted, node) {
			found++
		}
	}
	t.pairs = make([]features, 0, 1+randomNegatives+min(found, 1)*(found+first+len(pool)/negativeStride))
	for place, skip := 0, random.IntN(negativeStride); place < len(pool) && found > 0; place++ {
		var offset float32
		if place >= first {
			offset = float32(math.Log(float64(negativeStride)))
		}
		switch node := pool[place]; {
		case slices.Contains(q.wanted, node):
			if withDislikes {
				t.liked = append(t.liked, len(t.pairs))
			}
			add(node, perceptron.Row{Label: perceptron.Relevant, Offset: offset})
		case withDislikes && s.model.dislikes(&all, node, q.role): // all are kept, so there is no offset
			t.disliked = append(t.disliked, len(t.pairs))
			add(node, perceptron.Row{Label: perceptron.Irrelevant})
		case place < first || place%negativeStride == skip:
			add(node, perceptron.Row{Label: perceptron.Irrelevant, Offset: offset})
		}
	}
	if len(q.wanted) == 0 || q.onlyNew {
		return t
	}
	add(q.wanted[random.IntN(len(q.wanted))], perceptron.Row{Label: perceptron.Positive})
	for range randomNegatives {
		if node := uint32(random.IntN(int(full.order()))); node != q.origin && !all.has(node, q.role) {
			add(node, perceptron.Row{Label: perceptron.Negative})
		}
	}
	return t
}

// fromRandomBasket sets the origin to a basket of a few of its links.
func (s *Search) fromRandomBasket(q query, random *sample.Random) {
	p := s.profileOf(q.origin)
	left, wanted := p.inRole(q.role).count, 1+random.IntN(3)*random.IntN(3) // usually one item, and at most five
	links := s.graph.Node(q.origin).keeping(func(link Link) bool {
		if link.Role != q.role {
			return false
		}
		left--
		if random.IntN(left+1) >= wanted {
			return false
		}
		wanted--
		return true
	})
	links.times = nil
	s.fromLinks(q.origin, p.kind, &links, q.role)
}

// places returns the rank of each wanted node in each source, or trainingPool if it ranks lower than that.
func (s *Search) places(q query) []Quotas {
	if q.onlyNew {
		return nil
	}
	s.fromQuery(q)
	places := make([]Quotas, len(q.wanted))
	for source := range sources {
		for i := range places {
			places[i][source] = trainingPool
		}
		last := uint32(csr.None)
		for queue, place := s.queue(source), 0; len(*queue) > 0 && place < trainingPool; {
			if node := queue.pop().Node; node != last && node != q.origin && !s.links.has(node, q.role) && !s.isExcluded(node) {
				if i := slices.Index(q.wanted, node); i >= 0 {
					places[i][source] = min(places[i][source], place)
				}
				place, last = place+1, node
			}
		}
	}
	return places
}

func evenQuotas() Quotas {
	return Quotas{
		askedPathsSource: trainingPool / 2, anyPathsSource: trainingPool / 8, sharedSource: trainingPool / 4, linkedSource: trainingPool / 16,
		transitionSource: trainingPool / 4, termsSource: trainingPool / 8, newSource: trainingPool / 8, borrowedSource: trainingPool / 8,
		popularSource: trainingPool / 16, predictedSource: trainingPool / 8,
	}
}

// chooseQuotas divides the pool greedily. Each block goes to the source that adds the most held-out links per place.
func chooseQuotas(places []Quotas) (quotas Quotas) {
	const block, enough = 4, 100
	if len(places) < enough {
		return evenQuotas()
	}
	for left := trainingPool; left > 0; {
		best, size, yield := 0, left, 0.0
		for source := range sources {
			for more := block; more <= left; more += block {
				found := 0
				for _, place := range places {
					if place[source] < quotas[source]+more {
						found++
					}
				}
				if rate := float64(found) / float64(more); rate > yield {
					best, size, yield = source, more, rate
				}
			}
		}
		quotas[best], left = quotas[best]+size, left-size
		places = slices.DeleteFunc(places, func(place Quotas) bool { return place[best] < quotas[best] })
	}
	return quotas
}
