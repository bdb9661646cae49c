package ranker

import (
	"cmp"
	"math"
	"slices"
)

// The network scores repeats if the asked type is Counted. Otherwise it has seen none, and a fixed formula scores
// them. Its odds follow power laws, whose exponents were measured on a log of messages.
const (
	// repeatOdds is the odds of the origin's contacts against all other candidates. It ranks all but the oldest first.
	repeatOdds = 50
	// The exponents for the time since the pair's last event, the number of more recent contacts, and the contact's idle time.
	agePower, rankPower, idlePower = 0.5, 0.3, 0.15
	// An incoming edge counts as a contact if at least mutualShare of its type's edges are reciprocated.
	mutualShare = 0.25
)

// A contact is a node that already has an edge of the asked type with the origin.
type contact struct {
	node uint32
	odds float64
	last int64
}

// contacts returns the origin's contacts, the latest first. The odds of each start as the total strength of its links.
func (s *Search) contacts() (contacts []contact) {
	mutual := s.roleStats.share(s.role.inverse()) >= mutualShare
	for i, node := range s.links.nodes {
		link := s.links.at(i)
		if link.Role != s.role && (!mutual || link.Role != s.role.inverse()) || s.isExcluded(node) {
			continue
		}
		if len(contacts) == 0 || contacts[len(contacts)-1].node != node {
			contacts = append(contacts, contact{node: node, last: NoTime})
		}
		c := &contacts[len(contacts)-1]
		c.odds, c.last = c.odds+float64(link.Strength), max(c.last, link.Time)
	}
	slices.SortFunc(contacts, func(a, b contact) int { return cmp.Compare(b.last, a.last) })
	return contacts
}

// ownLinks returns the origin's links of the asked role. Their order alternates between the latest and the strongest.
func (s *Search) ownLinks() (nodes []uint32) {
	latest := s.links.latest(s.origin.number, s.links.Len()+1, func(role Role) bool { return role == s.role })
	strongest := slices.Clone(latest)
	slices.SortStableFunc(strongest, func(a, b rankedLink) int {
		return cmp.Compare(s.links.strength(int(b.index)), s.links.strength(int(a.index)))
	})
	taken := make([]bool, s.links.Len())
	for i := range latest {
		for _, at := range [2]uint32{latest[i].index, strongest[i].index} {
			if !taken[at] && !s.isExcluded(s.links.nodes[at]) {
				nodes, taken[at] = append(nodes, s.links.nodes[at]), true
			}
		}
	}
	return nodes
}

// offerKnown adds the nodes that the origin has a link of the asked role to. The network scores maxLinks of them, and
// the rest follow the lowest of those.
func (s *Search) offerKnown() {
	if !s.model.isCounted(s.role) || s.model.Scorer.Network == nil {
		s.offerContacts()
		return
	}
	lowest, offered := float32(math.MaxFloat32), 0
	for _, node := range s.ownLinks() {
		if s.graph.Stopped() || s.keep != nil && !s.keep(node) {
			continue
		}
		offered++
		score := lowest - fastLog(float32(offered)/maxLinks)
		if offered <= maxLinks {
			score = s.Score(node)
			lowest = min(lowest, score)
		}
		s.pool.push(node, score)
	}
}

// offerContacts adds the origin's contacts to the pool. Together they get repeatOdds times the odds of the rest of the
// pool. A contact's part grows with the recency and strength of its links, and with its own activity.
func (s *Search) offerContacts() {
	contacts, total, later := s.contacts(), 0.0, 0
	fall := func(time int64, power float64) float64 { return math.Pow(1+float64(s.inWindows(time)), -power) }
	for i := 0; i < len(contacts) && !s.graph.Stopped(); i++ {
		c := &contacts[i]
		if c.last != contacts[later].last {
			later = i
		}
		c.odds *= math.Pow(float64(1+later), -rankPower)
		if c.last != NoTime && s.now != NoTime {
			c.odds *= fall(max(s.now, s.origin.last)-c.last, agePower)
			if len(contacts) <= maxLinks {
				c.odds *= fall(s.now-max(s.profileOf(c.node).last, c.last), idlePower)
			}
		}
		total += c.odds
	}
	isContact := make(map[uint32]bool, len(contacts))
	for _, c := range contacts {
		isContact[c.node], s.seen[c.node] = true, struct{}{}
	}
	s.pool.deleteFunc(func(node uint32) bool { return isContact[node] })
	level := s.pool.logOdds() + math.Log(repeatOdds/total)
	for _, c := range contacts {
		if !s.graph.Stopped() && (s.keep == nil || s.keep(c.node)) {
			s.pool.push(c.node, float32(level+math.Log(c.odds)))
		}
	}
}
