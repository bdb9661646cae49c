package parallel

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestForVisitsEachIndexOnceInFixedBlocks(t *testing.T) {
	for _, threads := range []int{0, 1, 5} {
		for _, n := range []int{0, 1, 7, 8, 1000} {
			visits := make([]int, n)
			perWorker := make([]int, Threads(threads)) // a shared worker number shows as a race
			err := For(t.Context(), threads, n, 7, func(worker, lo, hi int) {
				perWorker[worker]++
				if lo%7 != 0 || hi != min(lo+7, n) {
					t.Errorf("block [%d, %d) of %d", lo, hi, n)
				}
				for i := lo; i < hi; i++ {
					visits[i]++
				}
			})
			if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
				t.Errorf("%d threads, n = %d: visits %v, %v", threads, n, visits, err)
			}
		}
	}
}

func TestForStartsNoBlockOnceCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	blocks := 0
	err := For(ctx, 1, 100, 1, func(_, _, _ int) {
		blocks++
		cancel()
	})
	if blocks != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d blocks, %v", blocks, err)
	}
}
