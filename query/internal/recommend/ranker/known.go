package ranker

import (
	"cmp"
	"math"
	"slices"
)

// An edge keeps only its latest time, so no hidden edge can show how often old edges recur, and nothing here is
// fitted. The odds of a repeat fall as powers, whose exponents were measured on a log of messages.
const (
	// repeatOdds weighs a node's contacts against the others. It puts all but the stalest first, which did best.
	repeatOdds = 50
	// The powers of the time since the pair's last event, of the number of later contacts, and of the time since the other end's last event.
	agePower, rankPower, idlePower = 0.5, 0.3, 0.15
	// mutualShare is the share of a directed type's edges that must be returned for one that arrives to count as a contact.
	mutualShare = 0.25
)

// A contact is a node that the origin has dealt with in the asked type.
type contact struct {
	node uint32
	odds float64
	last int64
}

// contacts returns the origin's, the latest first. Their odds are the sums of their strengths.
func (s *Survey) contacts() (contacts []contact) {
	mutual := s.usage.share(s.role.inverse()) >= mutualShare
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

// offerKnown adds the origin's contacts to the pool. Together they get repeatOdds times the odds of the others
// in it, shared by how late and how strong the links to each are and how active it is.
func (s *Survey) offerKnown() {
	contacts, total, later := s.contacts(), 0.0, 0
	fall := func(time int64, power float64) float64 { return math.Pow(1+float64(s.inWindows(time)), -power) }
	for i := 0; i < len(contacts) && !s.graph.Stopped(); i++ {
		c := &contacts[i]
		if c.last != contacts[later].last {
			later = i
		}
		if c.odds *= math.Pow(float64(1+later), -rankPower); c.last != NoTime && s.now != NoTime {
			if c.odds *= fall(max(s.now, s.origin.last)-c.last, agePower); len(contacts) <= mostLinks {
				c.odds *= fall(s.now-max(s.portrait(c.node).last, c.last), idlePower)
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
