package ranker

// Reasons returns up to most of the origin's neighbours of each sort that lead to a node, the most telling
// first: those that the two share, and the others that share a neighbour with it. No reason goes by
// way of a dislike, unless its type is the asked one, nor is it a node that the origin hides or dislikes.
func (s *Survey) Reasons(node uint32, most int) (shared, related []uint32) {
	gain := func(role Role) float32 {
		if role.Type() != s.role.Type() && s.model.isDislike(role) {
			return 0
		}
		return s.gain(role)
	}
	ends := &s.graph.Node(node).Links
	byLane := make([]float32, len(s.lanes))
	profile := &s.portrait(node).profile
	for i, relay := range profile.nodes {
		if s.slots[relay] == 0 || gain(profile.role(i)) == 0 {
			continue
		}
		r := &s.relays[s.slots[relay]-1]
		for at := r.step; at != 0; at = s.steps[at-1].before {
			if step := s.steps[at-1]; step.role == profile.role(i) {
				byLane[step.lane] += step.strength * profile.strength(i) * root(r.inverse)
			}
		}
	}
	var near, far queue
	isShared := map[uint32]bool{}
	for i, neighbor := range s.origin.profile.nodes {
		first := s.origin.profile.strength(i) * gain(s.origin.profile.role(i))
		for j, end := ends.span(neighbor); j < end && !isShared[neighbor]; j++ {
			if path := first * ends.strength(j) * gain(ends.role(j)); path > 0 && !s.isExcluded(neighbor) {
				_, degree := s.degrees(neighbor, s.role.inverse())
				near.push(neighbor, path/root(degree))
				isShared[neighbor] = true
			}
		}
	}
	for i, l := range s.lanes {
		if byLane[i] > 0 && !isShared[l.node] && l.node != node && !s.isExcluded(l.node) {
			far.push(l.node, byLane[i]*l.strength*(leadFloor+l.recency[1])/root(l.degree))
		}
	}
	return near.first(most), far.first(most)
}

func (q *queue) first(n int) (nodes []uint32) {
	for len(*q) > 0 && len(nodes) < n {
		nodes = append(nodes, q.pop().Node)
	}
	return nodes
}

// UsualType returns the Interest type of which a node has the most links that are evidence, counting first those that
// are undirected or have this direction. It reports false if the node has no such link in any direction.
func (s *Survey) UsualType(node uint32, direction Role) (edgeType uint32, found bool) {
	const preferred = 1 << 40
	var most int64
	for _, f := range s.portrait(node).facets {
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

// HasEvidence reports whether a node has a link that counts when this role is asked for.
func (s *Survey) HasEvidence(node uint32, role Role) bool {
	p := s.portrait(node)
	return p.degree > 0 || p.facet(role).count > 0 || p.facet(role.inverse()).count > 0
}
