package ranker

// Reasons returns the origin's neighbours that explain a result, the strongest first. shared are neighbours of the
// result too, and related have a neighbour in common with it. Each list has at most limit nodes.
//
// No reason is a node that the origin hides or dislikes, and no shared one hides or dislikes the result. None uses a
// dislike edge, unless that is the asked type.
func (s *Search) Reasons(node uint32, limit int) (shared, related []uint32) {
	gain := func(role Role) float32 {
		if role.Type() != s.role.Type() && s.model.isDislike(role) {
			return 0
		}
		return s.gain(role)
	}
	ends := &s.graph.Node(node).Links
	byOneHop := make([]float32, len(s.oneHops))
	sampled := &s.profileOf(node).sampled
	for i, twoHop := range sampled.nodes {
		if s.slots[twoHop] == 0 || gain(sampled.role(i)) == 0 {
			continue
		}
		r := &s.twoHops[s.slots[twoHop]-1]
		for at := r.step; at != 0; at = s.steps[at-1].before {
			if step := s.steps[at-1]; step.role == sampled.role(i) {
				byOneHop[step.oneHop] += step.strength * sampled.strength(i) * sqrt(r.inverse)
			}
		}
	}
	var near, far queue
	isShared := map[uint32]bool{}
	for i, neighbor := range s.origin.sampled.nodes {
		first := s.origin.sampled.strength(i) * gain(s.origin.sampled.role(i))
		for j, end := ends.span(neighbor); j < end && !isShared[neighbor]; j++ {
			if path := first * ends.strength(j) * gain(ends.role(j)); path > 0 && !s.isExcluded(neighbor) && !s.Excludes(neighbor, node, s.role) {
				_, degree := s.degrees(neighbor, s.role.inverse())
				near.push(neighbor, path/sqrt(degree))
				isShared[neighbor] = true
			}
		}
	}
	for i, l := range s.oneHops {
		if byOneHop[i] > 0 && !isShared[l.node] && l.node != node && !s.isExcluded(l.node) {
			far.push(l.node, byOneHop[i]*l.strength*(priorityFloor+l.recency[1])/sqrt(l.degree))
		}
	}
	return near.first(limit), far.first(limit)
}

func (q *queue) first(n int) (nodes []uint32) {
	for len(*q) > 0 && len(nodes) < n {
		nodes = append(nodes, q.pop().Node)
	}
	return nodes
}

// UsualType returns the Interest type that a node has the most links of. It prefers links that are undirected or have
// this direction. It reports false if the node has no Interest link that is evidence.
func (s *Search) UsualType(node uint32, direction Role) (edgeType uint32, found bool) {
	const preferred = 1 << 40
	var most int64
	for _, f := range s.profileOf(node).byRole {
		count := int64(f.count)
		if f.role.direction() == Undirected || f.role.direction() == direction {
			count += preferred
		}
		if s.model.factor(f.role) > 0 && !s.model.isDislike(f.role) && count > most {
			edgeType, most = f.role.Type(), count
		}
	}
	return edgeType, most > 0
}

// HasEvidence reports whether a node has a link that counts when this role is asked for, or terms that relate it to
// nodes with links.
func (s *Search) HasEvidence(node uint32, role Role) bool {
	p := s.profileOf(node)
	return p.degree > 0 || p.inRole(role).count > 0 || p.inRole(role.inverse()).count > 0 ||
		len(s.Terms(node)) > 0 && len(s.likenessOf(p).nodes) > 0
}
