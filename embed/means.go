package embed

import (
	"sync"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// gatherMean is restoreMean for a Memory whose rows need no restoration factor. It sums a run of rows in registers.
func (m *Memory) gatherMean(node uint32, vector []float32) (embedded bool) {
	targets, weights := m.Neighbors(node)
	sum, total, degree := rowSum{recent: vector}, 0.0, m.Degree(node)
	if own := m.Row(m.Supernode(node)); own != nil {
		sum.add(selfShare, own)
		total = selfShare
	}
	run := runs.Get().(*rowRun)
	defer runs.Put(run)
	for first := 0; first < len(targets); first += runRows {
		if first > 0 {
			sum.carry()
		}
		part := targets[first:min(first+runRows, len(targets))]
		for i, v := range part { // in a loop of their own the cache misses overlap
			run.supernodes[i] = m.Partition.Supernode[v]
		}
		for i, p := range run.supernodes[:len(part)] {
			share := csr.Weight(weights, first+i) / degree
			if m.Missing != nil && m.Missing[p] {
				share = 0
			}
			run.shares[i], total = float32(share), total+share
		}
		simd.Gather(vector, m.Rows.Data, m.Rows.Cols, run.supernodes[:len(part)], run.shares[:len(part)])
	}
	return sum.divide(total)
}

// A rowRun is rows to add up. The kernels are called through pointers, so it cannot stay on the stack.
type rowRun struct {
	supernodes [runRows]uint32
	shares     [runRows]float32
}

var runs = sync.Pool{New: func() any { return new(rowRun) }}
