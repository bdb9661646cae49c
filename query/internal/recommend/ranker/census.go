package ranker

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	// mostKinds is how many kinds a model tells apart. The rarer ones count as one more.
	mostKinds = 32
	// mostPopular is the length of each list of popular nodes.
	mostPopular = 1000
)

// A Census is what was counted in a graph when its model was fitted.
type Census struct {
	// Node u's degrees are those from Offsets[u] to Offsets[u+1], one for each role that it had. They spare
	// a survey from reading the thousands of nodes that it only passes through.
	Offsets column[uint32]  `msgpack:"offsets"`
	Roles   column[Role]    `msgpack:"roles"`
	Degrees column[float32] `msgpack:"degrees"`

	Components column[uint32] `msgpack:"components"` // by node

	Kinds   []string   `msgpack:"kinds"` // ascending
	Usages  []Usage    `msgpack:"usages"`
	Now     int64      `msgpack:"now"`     // the latest time but for a few strays, or NoTime
	Windows [2]int64   `msgpack:"windows"` // a short and a long time for this graph; 0 if it has no times
	muted   []bool     // by type
	sole    []soleRole // by node

	removed func(node uint32) bool // nil if no node has been
}

// forgets reports whether what is known of a number is about a node that has been removed.
func (c *Census) forgets(node uint32) bool { return c.removed != nil && c.removed(node) }

// A soleRole is the entry of a node that has just one, which is then found with one read of memory. Otherwise its degree is 0.
type soleRole struct {
	role   Role
	degree float32
}

func (c *Census) findSoleRoles() {
	c.sole = make([]soleRole, len(c.Offsets)-1)
	for node := range c.sole {
		if lo, hi := c.entries(uint32(node)); hi == lo+1 {
			c.sole[node] = soleRole{c.Roles[lo], c.Degrees[lo]}
		}
	}
}

// A Usage describes the links of one role.
type Usage struct {
	Role    Role      `msgpack:"role"`
	Links   int       `msgpack:"links"`
	Pairs   []Pairing `msgpack:"pairs"`
	Popular []Chart   `msgpack:"popular"`
	Rules   []Rule    `msgpack:"rules"`
}

// A Pairing counts the links from nodes of one kind to those of another.
type Pairing struct{ From, To, Links int }

// A Chart lists the nodes of one kind that the most links led to, lately if they have times.
type Chart struct {
	Kind   int
	Nodes  column[uint32]
	Counts column[float32]
}

// A Rule says what share of the pairs with a link of another role have one of this role too.
type Rule struct {
	Given Role
	Share float32
}

var noUsage Usage

// share returns the Share of the rule for another role, or 0.
func (u *Usage) share(given Role) float32 {
	for _, rule := range u.Rules {
		if rule.Given == given {
			return rule.Share
		}
	}
	return 0
}

func (c *Census) usage(role Role) *Usage {
	if i, found := slices.BinarySearchFunc(c.Usages, role, func(u Usage, r Role) int { return cmp.Compare(u.Role, r) }); found {
		return &c.Usages[i]
	}
	return &noUsage
}

func (c *Census) kind(name string) int {
	if i, found := slices.BinarySearch(c.Kinds, name); found {
		return i
	}
	return len(c.Kinds)
}

func (c *Census) entries(node uint32) (lo, hi uint32) {
	if int(node)+1 >= len(c.Offsets) || c.forgets(node) {
		return 0, 0
	}
	return c.Offsets[node], c.Offsets[node+1]
}

// degrees returns a node's degree in one role, and in that and all that are evidence.
func (c *Census) degrees(node uint32, role Role) (own, all float32) {
	if int(node) < len(c.sole) {
		if sole := c.sole[node]; sole.role == role && sole.degree > 0 && !c.forgets(node) {
			return sole.degree, sole.degree
		}
	}
	for i, end := c.entries(node); i < end; i++ {
		if r := c.Roles[i]; r == role {
			own, all = c.Degrees[i], all+c.Degrees[i]
		} else if !c.muted[r.Type()] {
			all += c.Degrees[i]
		}
	}
	return own, all
}

// takeCensus also returns the kind of each node.
func takeCensus(w *Whole) (c Census, kinds []uint8) {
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
	c.findSoleRoles()
	c.Components = findComponents(w)
	c.Usages = c.countUsages(w, kinds)
	return c, kinds
}

func commonKinds(kinds []string) []string {
	counts := map[string]int{}
	for _, kind := range kinds {
		counts[kind]++
	}
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	return slices.Sorted(slices.Values(names[:min(len(names), mostKinds)]))
}

// sampleTimes returns some of the graph's times, evenly drawn and ascending.
func sampleTimes(w *Whole) (times []int64) {
	const enough = 20_000
	for i := 0; i < len(w.Links.times); i += 1 + len(w.Links.times)/enough {
		if time := w.Links.times[i]; time != NoTime {
			times = append(times, time)
		}
	}
	slices.Sort(times)
	return times
}

// withoutOutliers drops the first or the last edge from sorted times if it is further from the others than they
// span, as with a mistyped year. Quantiles do the same for a graph that is large enough.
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

// measureTime sets the present, and windows of about a hundredth and a tenth of the time that the graph spans.
func (c *Census) measureTime(w *Whole) {
	times := withoutOutliers(sampleTimes(w))
	if times == nil {
		c.Now = NoTime
		return
	}
	last, strays := len(times)-1, len(times)/50
	span := times[last-strays] - times[strays]
	c.Now, c.Windows = min(w.Now, times[last-len(times)/1000]), [2]int64{max(span/100, 1), max(span/10, 1)}
}

// Present returns the time from which to judge what is recent, for a graph that has reached a time and has
// changed by a share since the fit. It moves in steps, and no faster than the changes warrant, so that one
// write with a far date does not make all else old.
func (m *Model) Present(reached int64, drift float64) int64 {
	const fastest = 100 // long windows that may pass while the graph doubles; it has taken 10 so far
	c := &m.Census
	if c.Now == NoTime || reached <= c.Now {
		return reached
	}
	step := c.Windows[0]/4 + 1
	return c.Now + int64(min(float64(reached-c.Now), fastest*drift*float64(c.Windows[1])))/step*step
}

// lately returns what a link counts toward popularity.
func (c *Census) lately(time, now int64) float32 {
	const timeless = 0.01 // so that all-time popularity decides among nodes with no late link
	if time == NoTime || c.Windows[1] == 0 {
		return 1
	}
	return timeless + float32(math.Exp(-2*float64(max(now-time, 0))/float64(c.Windows[1])))
}

func (c *Census) countUsages(w *Whole, kinds []uint8) (usages []Usage) {
	type tally struct {
		links    int
		pairs    [mostKinds + 1][mostKinds + 1]int
		together map[Role]int
		popular  [mostKinds + 1][]Scored
	}
	tallies := make([]*tally, len(w.Types)<<directionBits)
	of := func(role Role) *tally {
		if tallies[role] == nil {
			tallies[role] = &tally{together: map[Role]int{}}
		}
		return tallies[role]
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
			chart := &of(links.role(i).inverse()).popular[kind]
			if len(*chart) == 0 || (*chart)[len(*chart)-1].Node != node {
				*chart = append(*chart, Scored{Node: node})
			}
			(*chart)[len(*chart)-1].Score += c.lately(links.time(i), c.Now)
		}
	}
	for role, t := range tallies {
		if t == nil {
			continue
		}
		u := Usage{Role: Role(role), Links: t.links}
		for from := range t.pairs {
			for to, links := range t.pairs[from] {
				if links > 0 {
					u.Pairs = append(u.Pairs, Pairing{from, to, links})
				}
			}
			if t.popular[from] != nil {
				u.Popular = append(u.Popular, newChart(from, t.popular[from]))
			}
		}
		const doubt = 2 // pairs added to the denominator, so that a rule seen once is not certain
		for _, given := range slices.Sorted(maps.Keys(t.together)) {
			u.Rules = append(u.Rules, Rule{given, float32(t.together[given]) / float32(tallies[given].links+doubt)})
		}
		usages = append(usages, u)
	}
	return usages
}

func newChart(kind int, nodes []Scored) Chart {
	var q queue
	for _, node := range nodes {
		q.add(node.Node, node.Score)
	}
	chart := Chart{Kind: kind}
	for q.arrange(); len(q) > 0 && len(chart.Nodes) < mostPopular; {
		best := q.pop()
		chart.Nodes, chart.Counts = append(chart.Nodes, best.Node), append(chart.Counts, best.Score)
	}
	return chart
}

// popularity sums lately over a facet's links, going by a sample if they are many.
func (c *Census) popularity(f *facet, now int64) float32 {
	sum, stride := float32(f.count-len(f.times)), 1+len(f.times)/mostLinks
	for i := len(f.times) - 1; i >= 0; i -= stride {
		sum += float32(min(stride, i+1)) * c.lately(f.times[i], now)
	}
	return sum
}
