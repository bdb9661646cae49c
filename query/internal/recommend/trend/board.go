package trend

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gelsumm/gelsumm/store"
)

const (
	// oldWeight is what an edge counts however old it is, so that all-time counts order the nodes with no recent edge.
	oldWeight = 0.01
	// Decay moves in this many steps per half-life. Each step sorts the nodes again.
	decaySteps = 64
	// The latest few events do not age the others, so that one with a mistyped year does not make them all old.
	outliers = 4
	// maxClockSkew is how far ahead of the clock a time may be. A later one, such as a mistyped year, is not recent.
	maxClockSkew = 24 * time.Hour
)

// A Key says what a Board counts.
type Key struct {
	Type     uint32
	AtSource bool  // of a directed type, count the edges that leave a node
	Window   int64 // in milliseconds; with 0 every edge counts, and less as it ages
}

// A Count is a node with its number of edges, and their weight by age.
type Count struct {
	Node  uint32
	Edges int32
	Score float32
}

// A Board keeps nodes in the order of their counts. It is safe for concurrent use.
//
// An edge that comes is an event of +1, and one that goes is an event of -1 with the same time. Both are treated alike
// at every step, so they cancel.
type Board struct {
	Key

	mu       sync.RWMutex // guards the rest
	commit   store.CommitID
	data     store.TableGroup
	halfLife int64
	present  int64 // ages are measured from here
	limit    int64 // the latest plausible time
	timed    int   // edges with a time
	total    float64
	entries  entries
	held     events // with a window, those in it; without, those later than present
	far      events // later than limit
	// The half-life is chosen again once there have been this many more events.
	untilReview int
	unsorted    bool
}

type entry struct {
	Count
	recent float64 // the sum of its edges' weights
}

// entries is a heap: the highest score first, and then the lowest number.
type entries struct {
	list   []entry
	places []int32 // by node: its index in list, plus 1
}

func (a Count) before(b Count) bool {
	return a.Score > b.Score || a.Score == b.Score && a.Node < b.Node
}

func (e *entries) Len() int           { return len(e.list) }
func (e *entries) Less(i, j int) bool { return e.list[i].before(e.list[j].Count) }

func (e *entries) Swap(i, j int) {
	e.list[i], e.list[j] = e.list[j], e.list[i]
	e.places[e.list[i].Node], e.places[e.list[j].Node] = int32(i+1), int32(j+1)
}

// placeOf returns the index of a node's entry, which it appends if there is none.
func (e *entries) placeOf(node uint32) int {
	if int(node) >= len(e.places) {
		e.places = append(e.places, make([]int32, int(node)+1-len(e.places))...)
	}
	if e.places[node] == 0 {
		e.list = append(e.list, entry{Count: Count{Node: node}})
		e.places[node] = int32(len(e.list))
	}
	return int(e.places[node]) - 1
}

func (e *entries) Push(any) {} // placeOf appends

func (e *entries) Pop() any {
	last := len(e.list) - 1
	e.places[e.list[last].Node], e.list = 0, e.list[:last]
	return nil
}

type event struct {
	time  int64
	node  uint32
	count int32
}

// events is a heap, the oldest first.
type events []event

func (e events) Len() int           { return len(e) }
func (e events) Less(i, j int) bool { return e[i].time < e[j].time }
func (e events) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *events) Push(any)          {} // push appends
func (e *events) Pop() any          { *e = (*e)[:len(*e)-1]; return nil }

func (e *events) push(added event) {
	*e = append(*e, added)
	heap.Fix(e, len(*e)-1)
}

// takeUpTo removes the events up to a time, and calls visit with each.
func (e *events) takeUpTo(time int64, visit func(event)) {
	for len(*e) > 0 && (*e)[0].time <= time {
		oldest := (*e)[0]
		heap.Pop(e)
		visit(oldest)
	}
}

func newBoard(v *store.View, key Key) *Board {
	b := &Board{Key: key, commit: v.CommitID(), data: v.Head().Data, present: store.NoTime, unsorted: true}
	if key.Window == 0 {
		b.halfLife = halfLifeOf(v)
		if times := v.SampleTimes(); len(times) > 0 && v.Types().Now() != store.NoTime { // advance moves it on
			b.present = min(times[max(len(times)-1-len(times)/100-4*outliers, 0)], v.Types().Now())
		}
	}
	b.advance(v)
	return b
}

// halfLifeOf returns about 1/30 of the time that a graph spans, and at most about 6 days. It is a power of two, so
// that a write seldom changes it.
func halfLifeOf(v *store.View) int64 {
	const longest = 29
	times := v.SampleTimes()
	if len(times) == 0 {
		return 1 << longest
	}
	ends := len(times) / 50
	span := float64(times[len(times)-1-ends] - times[ends])
	return 1 << int(min(math.Round(math.Log2(max(span/30, 1))), longest))
}

func reviewEvery(v *store.View) int { return v.Types().Total(v.Head()) / 32 }

func (b *Board) counter() store.EdgeCounter {
	return store.EdgeCounter{Type: b.Type, AtSource: b.AtSource, Add: b.add}
}

func (b *Board) add(node uint32, time int64, count int) {
	b.untilReview--
	if time != store.NoTime {
		b.unsorted = b.unsorted || b.timed == 0 || b.timed+count == 0 // which changes every score
		b.timed += count
	}
	if b.Window == 0 {
		b.change(node, count, 0)
	}
	if e := (event{time, node, int32(count)}); time > b.limit {
		b.far.push(e)
	} else if time != store.NoTime {
		b.addRecent(e)
	}
}

func (b *Board) addRecent(e event) {
	switch {
	case b.Window == 0:
		b.change(e.node, 0, float64(e.count)*b.weight(e.time))
		if e.time > b.present {
			b.held.push(e)
		}
	case e.time+b.Window > b.present:
		b.change(e.node, int(e.count), float64(e.count))
		b.held.push(e)
	}
}

func (b *Board) weight(time int64) float64 {
	return math.Exp2(min(float64(time)-float64(b.present), 0) / float64(b.halfLife))
}

// change adds to a node's entry. An entry without edges stays until sort, as more events of its commit may come.
func (b *Board) change(node uint32, edges int, recent float64) {
	at := b.entries.placeOf(node)
	e := &b.entries.list[at]
	e.Edges, e.recent, b.total = e.Edges+int32(edges), e.recent+recent, b.total+recent
	if !b.unsorted {
		b.score(e)
		heap.Fix(&b.entries, at)
	}
}

// score gives 0 to an entry without edges, and only to that.
func (b *Board) score(e *entry) {
	switch {
	case e.Edges <= 0:
		e.Score = 0
	case b.Window > 0 || b.timed == 0:
		e.Score = float32(e.Edges)
	default:
		e.Score = float32(oldWeight*float64(e.Edges) + (1-oldWeight)*max(e.recent, 0))
	}
}

// advance moves the present to the view's.
func (b *Board) advance(v *store.View) {
	now, before := v.Types().Now(), b.present
	if b.Window == 0 && now > before {
		slices.SortFunc(b.held, func(x, y event) int { return cmp.Compare(x.time, y.time) }) // which is a heap too
		if len(b.held) > outliers {
			now = min(now, b.held[len(b.held)-1-outliers].time)
		} else {
			now = store.NoTime
		}
	}
	if step := max(b.halfLife/decaySteps, 1); now != store.NoTime {
		b.present = max(before, (now+step-1)&-step)
	}
	if b.Window > 0 && b.present != store.NoTime {
		b.held.takeUpTo(b.present-b.Window, func(e event) { b.change(e.node, -int(e.count), -float64(e.count)) })
	} else if b.present > before {
		decay := b.weight(before)
		b.total, b.unsorted = b.total*decay, true
		for i := range b.entries.list {
			b.entries.list[i].recent *= decay
		}
		for _, e := range b.held {
			b.change(e.node, 0, float64(e.count)*(b.weight(e.time)-decay))
		}
		b.held.takeUpTo(b.present, func(event) {})
	}
	b.limit = max(b.limit, time.Now().Add(maxClockSkew).UnixMilli())
	b.far.takeUpTo(b.limit, b.addRecent)
}

func (b *Board) sort() {
	if !b.unsorted {
		return
	}
	e := &b.entries
	clear(e.places)
	e.list = slices.DeleteFunc(e.list, func(e entry) bool { return e.Edges == 0 })
	for i := range e.list {
		b.score(&e.list[i])
		e.places[e.list[i].Node] = int32(i + 1)
	}
	heap.Init(e)
	b.unsorted = false
}

// follow brings the board up to a view's commit, unless it is past that. It reports false if it cannot.
func (b *Board) follow(v *store.View) bool {
	b.mu.RLock()
	current := !v.CommitID().After(b.commit)
	b.mu.RUnlock()
	if current {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if !v.CommitID().After(b.commit) {
		return true
	}
	if v.Head().Data != b.data {
		return false
	}
	known := v.CountEdgesSince(b.commit, b.counter())
	b.advance(v)
	b.sort()
	if known && b.Window == 0 && b.untilReview < 0 {
		known, b.untilReview = halfLifeOf(v) == b.halfLife, reviewEvery(v)
	}
	if !known {
		b.data = 0 // so that it never follows again
		return false
	}
	b.commit = v.CommitID()
	return true
}

// Top returns the n nodes with the highest scores, or all that have an edge if those are fewer.
func (b *Board) Top(n int) []Count {
	b.mu.RLock()
	defer b.mu.RUnlock()
	list := b.entries.list
	top := make([]Count, 0, min(n, len(list)))
	next := &frontier{list: list, places: make([]int32, 0, cap(top)+2)}
	for next.push(0); len(top) < n && len(next.places) > 0; {
		at := int(next.places[0])
		top = append(top, list[at].Count)
		heap.Pop(next)
		next.push(2*at + 1)
		next.push(2*at + 2)
	}
	return top
}

// Sample returns up to n nodes that have an edge, from all parts of the board. Those with low scores tend to come first.
func (b *Board) Sample(n int) (nodes []uint32) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	list := b.entries.list
	for i := len(list) - 1; i >= 0; i -= 1 + len(list)/n {
		if list[i].Score > 0 {
			nodes = append(nodes, list[i].Node)
		}
	}
	return nodes
}

// A frontier is a heap of the entries whose parents have been taken.
type frontier struct {
	list   []entry
	places []int32
}

func (f *frontier) Len() int           { return len(f.places) }
func (f *frontier) Less(i, j int) bool { return f.list[f.places[i]].before(f.list[f.places[j]].Count) }
func (f *frontier) Swap(i, j int)      { f.places[i], f.places[j] = f.places[j], f.places[i] }
func (f *frontier) Push(any)           {} // push appends
func (f *frontier) Pop() any           { f.places = f.places[:len(f.places)-1]; return nil }

func (f *frontier) push(at int) {
	if at < len(f.list) && f.list[at].Score > 0 {
		f.places = append(f.places, int32(at))
		heap.Fix(f, len(f.places)-1)
	}
}

// Of returns a node's count.
func (b *Board) Of(node uint32) Count {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if int(node) >= len(b.entries.places) || b.entries.places[node] == 0 {
		return Count{Node: node}
	}
	return b.entries.list[b.entries.places[node]-1].Count
}

// Recent returns the sum of all edges' weights by age.
func (b *Board) Recent() float64 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.total
}

func (b *Board) bytes() int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return 24*cap(b.entries.list) + 4*cap(b.entries.places) + 16*(cap(b.held)+cap(b.far))
}

// narrowed returns a board for a shorter window.
func (b *Board) narrowed(window int64) *Board {
	b.mu.RLock()
	defer b.mu.RUnlock()
	short := &Board{Key: Key{b.Type, b.AtSource, window}, commit: b.commit, data: b.data, present: b.present, limit: b.limit, unsorted: true}
	short.far = slices.Clone(b.far)
	for _, e := range b.held {
		short.addRecent(e)
	}
	short.sort()
	return short
}
