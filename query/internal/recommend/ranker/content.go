package ranker

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// What nodes are made of. A candidate's terms are compared with those of the origin, and of each of the origin's items.
// A node with few links also borrows the links of the nodes whose terms are most like its own.

const (
	// maxTasteTerms bounds the terms of the origin's items that a candidate is compared with. The latest items come first.
	maxTasteTerms = 4096
	// queryTerms is how many of those terms look for candidates, by reading about queryBudget entries of an index.
	queryTerms, queryBudget = 128, 24_000
	// A node with a degree of at most fewLinks borrows. A candidate does so from borrowed nodes, and an origin from maxAlike.
	fewLinks           = 4
	borrowed, maxAlike = 24, 96
)

// A taste holds the terms of the origin and of its items.
type taste struct {
	items   []tasteItem       // the first is the origin itself
	entries []tasteEntry      // those of one term form a linked list
	heads   map[uint32]uint32 // by term: the index of its last entry, plus 1
	query   []Term            // the weighted sum of the items' terms, the heaviest first
	norm    float32           // of that sum
	cosines []float32         // by item, for the current candidate
}

type tasteItem struct {
	node             uint32
	strength, recent float32
}

type tasteEntry struct {
	item, before uint32
	weight       float32
}

// learnTaste collects the terms of the origin and of its items.
func (s *Search) learnTaste() {
	c := &s.taste
	if c.heads == nil {
		c.heads = map[uint32]uint32{}
	}
	clear(c.heads)
	c.items, c.entries, c.query, c.norm = append(c.items[:0], tasteItem{node: csr.None}), c.entries[:0], c.query[:0], 0
	if !s.origin.isBasket {
		c.add(s.Terms(s.origin.number))
	}
	links, recent := &s.origin.sampled, float32(1)
	latest := links.latest(s.origin.number, maxLinks, func(role Role) bool { return role == s.role || s.model.isInterest(role) })
	for i := 0; i < len(latest) && len(c.entries) < maxTasteTerms && !s.graph.Stopped(); i++ {
		link := links.at(int(latest[i].index))
		if i > 0 && link.Time != latest[i-1].time {
			recent *= stepDecay
		}
		c.items = append(c.items, tasteItem{link.Node, link.Strength * s.gain(link.Role), max(recent, 1e-6)})
		c.add(s.Terms(link.Node))
	}
	for index, at := range c.heads {
		t := Term{Index: index}
		for ; at != 0; at = c.entries[at-1].before {
			e := &c.entries[at-1]
			t.Weight += e.weight * cmp.Or(c.items[e.item].strength*(0.2+c.items[e.item].recent), 1)
		}
		c.query = append(c.query, t)
	}
	slices.SortFunc(c.query, byMagnitude)
	for _, t := range c.query {
		c.norm += t.Weight * t.Weight
	}
	c.query, c.norm = c.query[:min(len(c.query), queryTerms)], sqrt(c.norm)
	c.cosines = slices.Grow(c.cosines[:0], len(c.items))[:len(c.items)]
	if !s.origin.isBasket && s.origin.inRole(s.role).degree <= fewLinks {
		s.borrowLinks()
	}
}

// add gives the last item its terms.
func (c *taste) add(terms []Term) {
	for _, t := range terms {
		c.entries = append(c.entries, tasteEntry{uint32(len(c.items) - 1), c.heads[t.Index], t.Weight})
		c.heads[t.Index] = uint32(len(c.entries))
	}
}

// A likeness lists the nodes of a node's kind that had links at training, and whose terms are most like its own.
type likeness struct {
	nodes   []Scored // with their squared cosines, the greatest first
	density float32  // the norm of the squared cosines with all such nodes
}

func (s *Search) likenessOf(p *profile) *likeness {
	node := s.graph.Node(p.number)
	if known := node.likeness.Load(); known != nil {
		return known
	}
	for i := range s.model.TermIndexes {
		if x := &s.model.TermIndexes[i]; x.Kind == p.kind && !x.New {
			s.match(x, s.Terms(p.number), queryBudget/2)
		}
	}
	l, q := &likeness{}, s.frontierQueue[:0]
	s.takeMarks(&q, func(node uint32) bool { return node != p.number })
	for i := range q {
		cosine := q[i:].best().Score
		l.density += cosine * cosine * cosine * cosine
	}
	for q.heapify(); len(q) > 0 && len(l.nodes) < maxAlike; {
		best := q.pop()
		l.nodes = append(l.nodes, Scored{best.Node, best.Score * best.Score})
	}
	l.density, s.frontierQueue = sqrt(l.density), q
	if !s.graph.Stopped() {
		s.graph.Charge(32 + 8*cap(l.nodes))
		node.likeness.Store(l)
	}
	return l
}

// borrowLinks tallies the links of the nodes that are like the origin, and those nodes themselves.
func (s *Search) borrowLinks() {
	l := s.likenessOf(s.origin)
	for _, other := range l.nodes {
		if s.model.Stats.isRemoved(other.Node) || !s.graph.Has(other.Node) || s.graph.Stopped() {
			continue
		}
		links := s.graph.Node(other.Node)
		if links.Len() > maxDegree || links.IsSample {
			continue
		}
		vote := other.Score / (l.density + 1e-6) / sqrt(sqrt(float32(links.Len())))
		for i, node := range links.nodes {
			if links.role(i) == s.role {
				s.tallyOf(node).borrowed += vote
			}
		}
	}
}

// addMatches adds the nodes whose terms match the origin's taste: the new ones, or those that had links at training.
func (s *Search) addMatches(q *queue, isNew bool) {
	for i := range s.model.TermIndexes {
		if x := &s.model.TermIndexes[i]; x.New == isNew && s.suits(x.Kind) {
			s.match(x, s.taste.query, queryBudget)
		}
	}
	s.takeMarks(q, func(node uint32) bool { return !s.model.Stats.isRemoved(node) })
	if isNew {
		for _, x := range s.added {
			s.match(x, s.taste.query, queryBudget/min(len(s.added), 16))
		}
		s.takeMarks(q, nil)
	}
}

// SetAdded gives the search the indexes of the nodes that its model has not indexed.
func (s *Search) SetAdded(added []*TermIndex) {
	// newShare is the ratio of new nodes to others at which they lose half their odds. Training shows what one new node
	// is worth, and this keeps very many of them from crowding out the nodes of which more is known.
	const newShare = 0.3
	var fresh, others int
	for _, x := range added {
		fresh += x.Count
	}
	for i := range s.model.TermIndexes {
		if x := &s.model.TermIndexes[i]; x.New {
			fresh += x.Count
		} else {
			others += x.Count
		}
	}
	s.added, s.newPenalty = added, fastLog(1+float32(fresh)/float32(max(others, 1))/newShare)
}

// isNew reports whether a node has terms, and no link that is evidence.
func (s *Search) isNew(p *profile) bool { return p.degree == 0 && len(s.Terms(p.number)) > 0 }

func (s *Search) setContentFeatures(to *profile, t *features) {
	if slot := s.tallySlots[to.number]; slot != 0 {
		t[borrowedFeature] = s.tallies[slot-1].borrowed
	}
	c, terms := &s.taste, s.Terms(to.number)
	if len(terms) == 0 {
		return
	}
	clear(c.cosines)
	for _, term := range terms {
		for at := c.heads[term.Index]; at != 0; at = c.entries[at-1].before {
			c.cosines[c.entries[at-1].item] += term.Weight * c.entries[at-1].weight
		}
	}
	t[termsFeature], t[termCosineFeature] = float32(len(terms)), max(c.cosines[0], 0)
	for i, item := range c.items {
		if cosine := c.cosines[i]; i > 0 && cosine > 0 && item.node != to.number {
			t[tasteFeature] += item.strength * (0.2 + item.recent) * cosine / (c.norm + 1e-6)
			t[tasteSquaresFeature] += item.strength * cosine * cosine
			t[tasteNearestFeature] = max(t[tasteNearestFeature], cosine)
			if s.origin.last != NoTime {
				t[recentTasteFeature] += item.recent * cosine
				t[latestTasteFeature] += item.recent * item.recent * item.recent * cosine * cosine
			}
		}
	}
	if to.inRole(s.role.inverse()).degree <= fewLinks {
		s.setLikenessFeatures(to, t)
	}
}

// setLikenessFeatures describes a candidate by the nodes that are like it: their degrees, and their rows of the SVD.
func (s *Search) setLikenessFeatures(to *profile, t *features) {
	l := s.likenessOf(to)
	t[densityFeature], t[tasteShareFeature] = l.density, t[tasteSquaresFeature]/(l.density+0.01)
	var asSource, asTarget projector
	var total float32
	for _, other := range l.nodes[:min(len(l.nodes), borrowed)] {
		link := Link{Node: other.Node, Role: s.role}
		asSource.add(s.model.targetRow(link), other.Score)
		asTarget.add(s.model.sourceRow(link), other.Score)
		degree, _ := s.model.Stats.degrees(other.Node, s.role.inverse())
		t[alikeDegreeFeature] += other.Score * fastLog(1+degree)
		total += other.Score
	}
	t[alikeDegreeFeature] /= total + 1e-6
	var products dotProducts
	products.add(&s.model.SVD, &s.origin.inRole(s.role).source, new(asSource.finish(&s.model.SVD, 1)))
	products.add(&s.model.SVD, &s.origin.target, new(asTarget.finish(&s.model.SVD, 1)))
	t[alikeCosineFeatures], t[alikeCosineFeatures+1] = products.cosine(2), products.cosine(bands-1)
}
