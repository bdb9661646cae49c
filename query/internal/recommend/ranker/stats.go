package ranker

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	// maxKinds is how many kinds a model tells apart. All rarer ones count as one extra kind.
	maxKinds = 32
	// maxPopular is the length of each list of popular nodes.
	maxPopular = 1000
)

// Stats holds what was counted in the graph at training.
type Stats struct {
	// Node u's degrees are those from Offsets[u] to Offsets[u+1], one for each of its roles. They save a Search from
	// reading the thousands of nodes that its paths only pass through.
	Offsets column[uint32]  `msgpack:"offsets"`
	Roles   column[Role]    `msgpack:"roles"`
	Degrees column[float32] `msgpack:"degrees"`

	Components column[uint32] `msgpack:"components"` // by node

	Kinds   []string     `msgpack:"kinds"` // ascending
	ByRole  []RoleStats  `msgpack:"usages"`
	Now     int64        `msgpack:"now"`     // the latest time, ignoring outliers, or NoTime
	Windows [2]int64     `msgpack:"windows"` // a short and a long duration for this graph; 0 if it has no times
	ignored []bool       // by type: its edges are no evidence
	single  []singleRole // by node

	removed func(node uint32) bool // nil if no node has been removed since training
}

// isRemoved reports whether the node that had this number at training has been removed.
func (c *Stats) isRemoved(node uint32) bool { return c.removed != nil && c.removed(node) }

// A singleRole is the degree of a node that has only one role, which then takes one memory read. For other nodes it is 0.
type singleRole struct {
	role   Role
	degree float32
}

func (c *Stats) findSingleRoles() {
	c.single = make([]singleRole, len(c.Offsets)-1)
	for node := range c.single {
		if lo, hi := c.entries(uint32(node)); hi == lo+1 {
			c.single[node] = singleRole{c.Roles[lo], c.Degrees[lo]}
		}
	}
}

// RoleStats describes the links of one role.
type RoleStats struct {
	Role      Role          `msgpack:"role"`
	Links     int           `msgpack:"links"`
	KindPairs []KindPair    `msgpack:"pairs"`
	Popular   []PopularList `msgpack:"popular"`
	Rules     []Rule        `msgpack:"rules"`
}

// A KindPair counts the links from nodes of one kind to those of another.
type KindPair struct{ From, To, Links int }

// A PopularList holds the nodes of one kind that the most links lead to. Recent links count more.
type PopularList struct {
	Kind   int
	Nodes  column[uint32]
	Counts column[float32]
}

// A Rule is an association rule: the share of the pairs with a link of the Given role that also have one of this role.
type Rule struct {
	Given Role
	Share float32
}

var noRoleStats RoleStats

// share returns the Share of the rule for another role, or 0.
func (u *RoleStats) share(given Role) float32 {
	for _, rule := range u.Rules {
		if rule.Given == given {
			return rule.Share
		}
	}
	return 0
}

func (c *Stats) ofRole(role Role) *RoleStats {
	if i, found := slices.BinarySearchFunc(c.ByRole, role, func(u RoleStats, r Role) int { return cmp.Compare(u.Role, r) }); found {
		return &c.ByRole[i]
	}
	return &noRoleStats
}

func (c *Stats) kind(name string) int {
	if i, found := slices.BinarySearch(c.Kinds, name); found {
		return i
	}
	return len(c.Kinds)
}

func (c *Stats) entries(node uint32) (lo, hi uint32) {
	if int(node)+1 >= len(c.Offsets) || c.isRemoved(node) {
		return 0, 0
	}
	return c.Offsets[node], c.Offsets[node+1]
}

// degrees returns a node's degree in one role, and its total over that role and all that are evidence.
func (c *Stats) degrees(node uint32, role Role) (asked, all float32) {
	if int(node) < len(c.single) {
		if single := c.single[node]; single.role == role && single.degree > 0 && !c.isRemoved(node) {
			return single.degree, single.degree
		}
	}
	for i, end := c.entries(node); i < end; i++ {
		if r := c.Roles[i]; r == role {
			asked, all = c.Degrees[i], all+c.Degrees[i]
		} else if !c.ignored[r.Type()] {
			all += c.Degrees[i]
		}
	}
	return asked, all
}

// collectStats returns a graph's statistics, and the kind of each node.
func collectStats(w *TrainingGraph) (c Stats, kinds []uint8) {
	c.Kinds = commonKinds(w.Kinds)
	c.measureTime(w)
	kinds = make([]uint8, w.order())
	c.Offsets = make([]uint32, 1, w.order()+1)
	for node := range w.order() {
		kinds[node] = uint8(c.kind(w.Kinds[node]))
		first := len(c.Roles)
		for i := w.Offsets[node]; i < w.Offsets[node+1]; i++ {
			at := slices.Index(c.Roles[first:], w.Links.role(i))
			if at < 0 {
				at, c.Roles, c.Degrees = len(c.Roles)-first, append(c.Roles, w.Links.role(i)), append(c.Degrees, 0)
			}
			c.Degrees[first+at] += w.Links.strength(i)
		}
		c.Offsets = append(c.Offsets, uint32(len(c.Roles)))
	}
	c.findSingleRoles()
	c.Components = findComponents(w)
	c.ByRole = c.countRoles(w, kinds)
	return c, kinds
}

func commonKinds(kinds []string) []string {
	counts := map[string]int{}
	for _, kind := range kinds {
		counts[kind]++
	}
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	return slices.Sorted(slices.Values(names[:min(len(names), maxKinds)]))
}

// sampleTimes returns an evenly spaced sample of the graph's times, sorted.
func sampleTimes(w *TrainingGraph) (times []int64) {
	const enough = 20_000
	for i := 0; i < len(w.Links.times); i += 1 + len(w.Links.times)/enough {
		if time := w.Links.times[i]; time != NoTime {
			times = append(times, time)
		}
	}
	slices.Sort(times)
	return times
}

// withoutOutliers drops the first or last edge from sorted times if its distance from the rest exceeds their span, as
// with a mistyped year. In a large graph, the quantiles in measureTime have the same effect.
func withoutOutliers(times []int64) []int64 {
	const ends, enough = 2, 20 // an edge has a link at each end
	if len(times) < enough {
		return times
	}
	first, last := times[ends], times[len(times)-1-ends]
	if first == last {
		return times
	}
	lo, _ := slices.BinarySearch(times, first-(last-first))
	hi, _ := slices.BinarySearch(times, last+(last-first)+1)
	return times[lo:hi]
}

// measureTime sets Now, and Windows to about 1/100 and 1/10 of the time that the graph spans.
func (c *Stats) measureTime(w *TrainingGraph) {
	times := withoutOutliers(sampleTimes(w))
	if times == nil {
		c.Now = NoTime
		return
	}
	last, outliers := len(times)-1, len(times)/50
	span := times[last-outliers] - times[outliers]
	c.Now, c.Windows = min(w.Now, times[last-len(times)/1000]), [2]int64{max(span/100, 1), max(span/10, 1)}
}

// Present returns the time from which recency is measured. reached is the graph's latest time, and drift the share of
// it that has changed since training. The result moves in steps, and no faster than drift allows, so that one write
// with a far date does not make all other edges old.
func (m *Model) Present(reached int64, drift float64) int64 {
	const fastest = 100 // long windows that may pass while the graph doubles; its history spans 10
	c := &m.Stats
	if c.Now == NoTime || reached <= c.Now {
		return reached
	}
	step := c.Windows[0]/4 + 1
	return c.Now + int64(min(float64(reached-c.Now), fastest*drift*float64(c.Windows[1])))/step*step
}

// recencyWeight returns how much a link counts toward popularity.
func (c *Stats) recencyWeight(time, now int64) float32 {
	const timeless = 0.01 // so that all-time popularity decides among nodes with no recent link
	if time == NoTime || c.Windows[1] == 0 {
		return 1
	}
	return timeless + float32(math.Exp(-2*float64(max(now-time, 0))/float64(c.Windows[1])))
}

func (c *Stats) countRoles(w *TrainingGraph, kinds []uint8) (usages []RoleStats) {
	type counter struct {
		links    int
		pairs    [maxKinds + 1][maxKinds + 1]int
		together map[Role]int
		popular  [maxKinds + 1][]Scored
	}
	counters := make([]*counter, len(w.Types)<<directionBits)
	of := func(role Role) *counter {
		if counters[role] == nil {
			counters[role] = &counter{together: map[Role]int{}}
		}
		return counters[role]
	}
	for node := range w.order() {
		links, kind := w.linksOf(node), kinds[node]
		for i, other := range links.nodes {
			t := of(links.role(i))
			t.links++
			t.pairs[kind][kinds[other]]++
			for j := i + 1; j < links.Len() && links.nodes[j] == other; j++ {
				t.together[links.role(j)]++
				of(links.role(j)).together[links.role(i)]++
			}
			list := &of(links.role(i).inverse()).popular[kind]
			if len(*list) == 0 || (*list)[len(*list)-1].Node != node {
				*list = append(*list, Scored{Node: node})
			}
			(*list)[len(*list)-1].Score += c.recencyWeight(links.time(i), c.Now)
		}
	}
	for role, t := range counters {
		if t == nil {
			continue
		}
		u := RoleStats{Role: Role(role), Links: t.links}
		for from := range t.pairs {
			for to, links := range t.pairs[from] {
				if links > 0 {
					u.KindPairs = append(u.KindPairs, KindPair{from, to, links})
				}
			}
			if t.popular[from] != nil {
				u.Popular = append(u.Popular, newPopularList(from, t.popular[from]))
			}
		}
		const smoothing = 2 // pairs added to the denominator, so that a rule seen once is not certain
		for _, given := range slices.Sorted(maps.Keys(t.together)) {
			u.Rules = append(u.Rules, Rule{given, float32(t.together[given]) / float32(counters[given].links+smoothing)})
		}
		usages = append(usages, u)
	}
	return usages
}

func newPopularList(kind int, nodes []Scored) PopularList {
	var q queue
	for _, node := range nodes {
		q.add(node.Node, node.Score)
	}
	list := PopularList{Kind: kind}
	for q.heapify(); len(q) > 0 && len(list.Nodes) < maxPopular; {
		best := q.pop()
		list.Nodes, list.Counts = append(list.Nodes, best.Node), append(list.Counts, best.Score)
	}
	return list
}
