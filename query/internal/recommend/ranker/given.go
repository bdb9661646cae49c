package ranker

// Allows reports whether the origin may be offered a node, whatever edges the two have: no dislike or hide rules it out.
func (s *Search) Allows(node uint32) bool { return !s.isExcluded(node) }

// IsOwn reports whether a node is the origin, or one that it has a link of the asked role to.
func (s *Search) IsOwn(node uint32) bool { return node == s.origin.number || s.links.has(node, s.role) }

// Suits reports whether the origin's kind had links of the asked role to this kind at training, or had none at all.
func (s *Search) Suits(kind string) bool { return s.suits(s.model.Stats.kind(kind)) }

// Targets returns up to n of the nodes that the origin has a link of the asked role to.
func (s *Search) Targets(n int) []uint32 { return s.links.first(n, s.role) }

// FirstLink returns one of the origin's links, if it has any.
func (s *Search) FirstLink() (link Link, found bool) {
	if s.links.Len() == 0 {
		return link, false
	}
	return s.links.at(0), true
}

// Sources returns up to n of the nodes that have a link of the asked role to this one.
func (s *Search) Sources(node uint32, n int) []uint32 {
	return s.profileOf(node).sampled.first(n, s.role.inverse())
}

func (l *Links) first(n int, role Role) (nodes []uint32) {
	for i := 0; i < l.Len() && len(nodes) < n; i++ {
		if l.role(i) == role {
			nodes = append(nodes, l.nodes[i])
		}
	}
	return nodes
}

// Seen reports whether the ranking has considered a node.
func (s *Search) Seen(node uint32) bool {
	_, seen := s.seen[node]
	return seen
}

// Degree returns how strongly nodes link to this one in the asked role, now and at training.
func (s *Search) Degree(node uint32) (now, trained float32) {
	trained, _ = s.model.Stats.degrees(node, s.role.inverse())
	return s.profileOf(node).inRole(s.role.inverse()).degree, trained
}

// include adds nodes to the pool, whether or not a source of candidates has them.
func (s *Search) include(nodes []uint32) {
	for _, node := range nodes {
		if s.admit(node) {
			s.pool.push(node, s.Score(node))
		}
	}
}

// adjustPool changes the scores of the pool.
func (s *Search) adjustPool(adjust func(Scored) float32) {
	for i := range s.pool {
		found := s.pool[i:].best()
		s.pool[i] = entry(found.Node, adjust(found))
	}
	s.pool.heapify()
}

// LogOdds returns the log of the sum of the odds in the pool.
func (s *Search) LogOdds() float32 { return float32(s.pool.logOdds()) }

// Novelty returns how particular a node is to the origin, on the scale of a score. It grows with the cosine of their
// co-occurrences, and falls with the node's degree. The weights were chosen on validation edges.
func (s *Search) Novelty(node uint32) float32 {
	const cosineWeight, degreeWeight, typicalCosine, smallCosine = 4, 0.5, 0.1, 0.02
	if s.twoHopNorm == 0 {
		for i := range s.twoHops {
			s.twoHopNorm += s.twoHops[i].asked.count * s.twoHops[i].asked.count
		}
		s.twoHopNorm = max(sqrt(s.twoHopNorm), 1)
	}
	to, back := s.profileOf(node), s.role.inverse()
	var paths float32
	for i, other := range to.sampled.nodes {
		if slot := s.slots[other]; slot != 0 && to.sampled.role(i) == back {
			paths += to.sampled.strength(i) * s.twoHops[slot-1].asked.count
		}
	}
	degree := to.inRole(back).degree
	cosine := paths / s.twoHopNorm / sqrt(max(degree, 1))
	return cosineWeight*fastLog((cosine+smallCosine)/typicalCosine) - degreeWeight*fastLog(1+degree)
}
