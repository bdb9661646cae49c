package bulk

import (
	"strconv"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// queueLength is how many edges are numbered together, so that the cache misses of their lookups overlap.
const queueLength = 256

// A queuedEdge is a plain edge between nodes whose ids are these small integers.
type queuedEdge struct {
	ends   [2]uint32
	weight float64
}

// enqueue holds an edge back if numbering it later cannot fail.
func (l *Loader) enqueue(a, b string, weight float64) (queued bool) {
	i, smallA := smallInteger(a)
	j, smallB := smallInteger(b)
	if !smallA || !smallB || i == j || !(weight >= limits.MinWeight && weight <= limits.MaxWeight) ||
		!l.types.Plain() || int64(len(l.ids)) > limits.MaxNodes-2*queueLength {
		return false
	}
	l.queue = append(l.queue, queuedEdge{[2]uint32{uint32(i), uint32(j)}, weight})
	if len(l.queue) == queueLength {
		l.drain()
	}
	l.unchecked += 2
	return true
}

// drain adds the queued edges. Whatever else numbers or counts nodes calls it first.
func (l *Loader) drain() {
	if len(l.queue) == 0 {
		return
	}
	var found [queueLength][2]uint32 // each number plus one, or 0
	for at, e := range l.queue {
		found[at] = [2]uint32{l.numbers.peek(e.ends[0]), l.numbers.peek(e.ends[1])}
	}
	for at, e := range l.queue {
		for side, value := range e.ends {
			if found[at][side] == 0 {
				found[at][side] = l.numberOfValue(value) + 1
			}
		}
		l.edges.Add(found[at][0]-1, found[at][1]-1, e.weight)
	}
	l.queue = l.queue[:0]
}

func (l *Loader) numberOfValue(value uint32) uint32 {
	var digits [maxDigits]byte
	id := string(strconv.AppendUint(digits[:0], uint64(value), 10))
	if u, known := l.numbers.get(id); known {
		return u
	}
	return l.newNode(id)
}
