package ranker

import "math"

// An edge keeps only its latest time, so no hidden edge can show how often old edges recur, and nothing here is fitted.
var (
	// repeatOdds are the odds that a node's next event repeats an edge that it has.
	repeatOdds             = 4.0
	knownA, knownB, knownC = 1.0, 0.5, 0.5
)

// offerKnown adds to the pool the nodes that the origin has a link of the asked role to. Together they get
// repeatOdds times the odds of those in it, shared by how late and how strong each link is and how active its node.
func (s *Survey) offerKnown() {
	fresh := 0.0
	var peak float32
	if len(s.pool) > 0 {
		peak = s.pool.best().Score
	}
	for i := range s.pool {
		fresh += math.Exp(float64(s.pool[i:].best().Score - peak))
	}
	var known []Scored
	total := 0.0
	for i, node := range s.links.nodes {
		if s.links.role(i) != s.role || s.graph.Stopped() {
			continue
		}
		odds := s.recurrence(s.links.at(i))
		if total += odds; s.keep == nil || s.keep(node) {
			known = append(known, Scored{node, float32(math.Log(odds))})
		}
	}
	level := peak + float32(math.Log(repeatOdds*max(fresh, 1)/total))
	for _, k := range known {
		s.pool.push(k.Node, level+k.Score)
	}
}

// recurrence is proportional to the chance that a link's event happens again.
func (s *Survey) recurrence(link Link) float64 {
	odds := float64(link.Strength)
	if link.Time == NoTime {
		return odds
	}
	for i, end := s.links.span(link.Node); i < end; i++ {
		if other := s.links.at(i); other.Role != s.role && s.gain(other.Role) > 0 {
			odds, link.Time = odds+knownC*float64(other.Strength), max(link.Time, other.Time)
		}
	}
	odds *= math.Pow(1+float64(s.inWindows(max(s.now, s.origin.last)-link.Time)), -knownA)
	if s.links.Len() <= mostDegree && s.now != NoTime {
		odds *= math.Pow(1+float64(s.inWindows(s.now-s.portrait(link.Node).last)), -knownB)
	}
	return odds
}
