package ranker

import (
	"math"
	"slices"
)

// A Scored is a node with a score.
type Scored struct {
	Node  uint32
	Score float32
}

// A queue is a heap of nodes: the highest score first, and then the lowest number. Each entry packs both into one
// uint64 with that order, which is several times faster than container/heap.
type queue []uint64

const signBit = 1 << 31

func entry(node uint32, score float32) uint64 {
	bits := math.Float32bits(score)
	if bits&signBit != 0 {
		bits = ^bits
	} else {
		bits |= signBit
	}
	return uint64(bits)<<32 | uint64(^node)
}

// add appends a node. Call heapify after the last one.
func (q *queue) add(node uint32, score float32) { *q = append(*q, entry(node, score)) }

func (q queue) heapify() {
	for i := len(q)/2 - 1; i >= 0; i-- {
		q.siftDown(i)
	}
}

// push adds a node to a queue that is already a heap.
func (q *queue) push(node uint32, score float32) {
	q.add(node, score)
	for heap, i := *q, len(*q)-1; i > 0 && heap[(i-1)/2] < heap[i]; i = (i - 1) / 2 {
		heap[(i-1)/2], heap[i] = heap[i], heap[(i-1)/2]
	}
}

func (q queue) best() Scored {
	bits := uint32(q[0] >> 32)
	if bits&signBit != 0 {
		bits &^= signBit
	} else {
		bits = ^bits
	}
	return Scored{^uint32(q[0]), math.Float32frombits(bits)}
}

func (q *queue) pop() Scored {
	best, last := q.best(), len(*q)-1
	(*q)[0] = (*q)[last]
	*q = (*q)[:last]
	if last > 0 {
		q.siftDown(0)
	}
	return best
}

func (q queue) siftDown(i int) {
	moving := q[i]
	for child := 2*i + 1; child < len(q); i, child = child, 2*child+1 {
		if child+1 < len(q) {
			right := 0 // compiles to no branch, which would often be mispredicted
			if q[child+1] > q[child] {
				right = 1
			}
			child += right
		}
		if q[child] <= moving {
			break
		}
		q[i] = q[child]
	}
	q[i] = moving
}

func (q *queue) deleteFunc(unwanted func(node uint32) bool) {
	*q = slices.DeleteFunc(*q, func(entry uint64) bool { return unwanted(^uint32(entry)) })
	q.heapify()
}

// logOdds returns the log-sum-exp of the scores, or 0 if the queue is empty.
func (q queue) logOdds() float64 {
	if len(q) == 0 {
		return 0
	}
	peak, sum := q.best().Score, 0.0
	for i := range q {
		sum += math.Exp(float64(q[i:].best().Score - peak))
	}
	return float64(peak) + math.Log(sum)
}
