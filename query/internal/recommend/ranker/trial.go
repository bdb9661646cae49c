package ranker

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/query/internal/recommend/perceptron"
)

const (
	// trialPool stands for poolSize in a trial. It is smaller, because a fit gains more from more trials.
	trialPool = 120
	// Of the pool, a trial describes the first firstRivals, and one in rivalStride of the rest.
	firstRivals = 8
	rivalStride = 8
	// strangers are nodes drawn at random, which teach the scores of pairs that no shortlist holds.
	strangers = 4
	// basketEvery is how many trials there are to one whose origin is cut down to a small basket.
	basketEvery = 4
)

// A trial holds the pairs that one question gives to learn from.
type trial struct {
	pairs    []terms
	contexts []Context
	rows     []perceptron.Row // without their contexts

	liked, disliked []int // the pairs whose held-out edge is the asked one, or a dislike; nil without dislikes
}

// try describes the hidden links of a question, their rivals in the pool, and some strangers. whole has the hidden edges too.
func (s *Survey) try(q question, whole *Whole, index int) (t trial) {
	random, all := sample.New(2, uint64(index)), whole.linksOf(q.origin)
	asBasket := random.IntN(basketEvery) == 0 // not by index, which the sample for the inputs strides over
	if asBasket {
		s.fromPart(q, &random)
	} else {
		s.From(q.origin, q.role)
	}
	add := func(node uint32, row perceptron.Row) {
		t.pairs, t.rows = append(t.pairs, terms{}), append(t.rows, row)
		t.contexts = append(t.contexts, Context{q.role, s.describe(s.portrait(node), &t.pairs[len(t.pairs)-1])})
	}
	judged := s.withDislikes && !asBasket
	s.keep = func(node uint32) bool { return !all.has(node, q.role) || slices.Contains(q.wanted, node) }
	pool, found := make([]uint32, 0, trialPool), 0
	for node, more := s.next(); more && len(pool) < trialPool; node, more = s.next() {
		if pool = append(pool, node); slices.Contains(q.wanted, node) {
			found++
		}
	}
	t.pairs = make([]terms, 0, 1+strangers+min(found, 1)*(found+firstRivals+trialPool/rivalStride))
	for place, skip := 0, random.IntN(rivalStride); place < len(pool) && found > 0; place++ {
		var offset float32
		if place >= firstRivals {
			offset = float32(math.Log(float64(rivalStride)))
		}
		switch node := pool[place]; {
		case slices.Contains(q.wanted, node):
			if judged {
				t.liked = append(t.liked, len(t.pairs))
			}
			add(node, perceptron.Row{Part: perceptron.Winner, Offset: offset})
		case judged && s.model.dislikes(&all, node, q.role): // each is taken, so it stands for itself alone
			t.disliked = append(t.disliked, len(t.pairs))
			add(node, perceptron.Row{Part: perceptron.Rival})
		case place < firstRivals || place%rivalStride == skip:
			add(node, perceptron.Row{Part: perceptron.Rival, Offset: offset})
		}
	}
	add(q.wanted[random.IntN(len(q.wanted))], perceptron.Row{Part: perceptron.Positive})
	for range strangers {
		if node := uint32(random.IntN(int(whole.order()))); node != q.origin && !all.has(node, q.role) {
			add(node, perceptron.Row{Part: perceptron.Negative})
		}
	}
	return t
}

// fromPart makes the origin a basket of a few of its links.
func (s *Survey) fromPart(q question, random *sample.Random) {
	whole := s.portrait(q.origin)
	left, wanted := whole.facet(q.role).count, 1+random.IntN(3)*random.IntN(3) // one item more often than not, and at most five
	links := s.graph.Node(q.origin).keeping(func(link Link) bool {
		if link.Role != q.role {
			return false
		}
		if left--; random.IntN(left+1) >= wanted {
			return false
		}
		wanted--
		return true
	})
	links.times = nil
	s.from(s.model.portray(q.origin, whole.kind, &links), &links, q.role)
}

// places returns for each wanted node its place in each source, or trialPool if it is further down.
func (s *Survey) places(q question) []Quotas {
	s.From(q.origin, q.role)
	places := make([]Quotas, len(q.wanted))
	for source := range sources {
		for i := range places {
			places[i][source] = trialPool
		}
		last := uint32(csr.None)
		for queue, place := s.queue(source), 0; len(*queue) > 0 && place < trialPool; {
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
	return Quotas{trialPool / 2, trialPool / 8, trialPool / 4, trialPool / 16, trialPool / 16, trialPool / 8}
}

// chooseQuotas shares out the pool, each block of it to the source that then finds the most hidden links anew.
func chooseQuotas(places []Quotas) (quotas Quotas) {
	const block, enough = 4, 100
	if len(places) < enough {
		return evenQuotas()
	}
	for left := trialPool; left > 0; {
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
