package ranker

import (
	"cmp"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// An Event is an item of a basket. Only the order of the times counts, and the ratios of the weights.
type Event struct {
	Node   uint32
	Role   Role
	Weight float64
	Time   int64 // or NoTime
}

// anyKind is the kind of an origin of which nothing is known.
const anyKind = maxKinds + 1

// FromBasket sets the origin to an imaginary node that has these events, which it sorts, and asks for its links of this
// role. The basket may be empty. It returns the nodes that are of interest, with the strengths of their links.
//
// The nodes of its dislikes and hides are excluded, and so is whatever one of the other nodes hides or dislikes.
func (s *Search) FromBasket(basket []Event, role Role) (nodes []Scored) {
	links, kinds := s.basketLinks(basket, s.now), [maxKinds + 1]int{}
	for i, node := range links.nodes {
		if links.role(i) == role || s.model.isInterest(links.role(i)) {
			nodes = append(nodes, Scored{node, links.strength(i)})
			kinds[s.profileOf(node).kind]++
		}
	}
	likeliest, most := anyKind, 0
	for _, pair := range s.model.Stats.ofRole(role).KindPairs {
		if links := pair.Links * kinds[pair.To]; links > most {
			likeliest, most = pair.From, links
		}
	}
	s.fromLinks(csr.None, likeliest, &links, role)
	for _, item := range nodes {
		if node := s.graph.Node(item.Node); !node.IsSample {
			s.exclude(node, Outgoing)
		} else if s.model.canExclude() {
			s.excluding = append(s.excluding, item.Node)
		}
	}
	for _, e := range basket {
		if s.model.isHide(e.Role) || s.model.isDislike(e.Role) {
			s.excluded = append(s.excluded, e.Node)
		}
	}
	slices.Sort(s.excluded)
	return nodes
}

// fromLinks sets the origin to a basket with these links. No path passes through the node with this number.
func (s *Search) fromLinks(number uint32, kind int, links *Links, role Role) {
	origin := s.model.newProfile(number, kind, links)
	origin.isBasket = true
	s.from(origin, links, role)
}

// basketLinks joins the events of each node and role into one link. The latest is at the time now, and each earlier
// time is one less.
func (s *Search) basketLinks(basket []Event, now int64) Links {
	var times []int64
	var total float64
	for _, e := range basket {
		times, total = append(times, e.Time), total+e.Weight
	}
	slices.Sort(times)
	times = slices.Compact(times)
	slices.SortStableFunc(basket, func(a, b Event) int { return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Role, b.Role)) })
	links := MakeLinks(len(basket))
	if now == NoTime {
		now = 0
	}
	for i := 0; i < len(basket); {
		link, weight := Link{basket[i].Node, basket[i].Role, 0, NoTime}, 0.0
		for ; i < len(basket) && basket[i].Node == link.Node && basket[i].Role == link.Role; i++ {
			weight, link.Time = weight+basket[i].Weight, max(link.Time, basket[i].Time)
		}
		if link.Time != NoTime {
			place, _ := slices.BinarySearch(times, link.Time)
			link.Time = now - int64(len(times)-1-place)
			if s.now == NoTime { // a graph without times cannot teach what an order means
				weight /= float64(len(times) - place)
			}
		}
		const least = 1e-4 // the lowest strength of an edge
		weight *= float64(len(basket)) / total
		link.Strength = float32(max(weight, least))
		if s.model.isCounted(link.Role) {
			link.Strength = Strength(weight, s.model.Types[link.Role.Type()].Typical)
		}
		if !s.model.isHide(link.Role) {
			links.Add(link)
		}
	}
	return links
}
