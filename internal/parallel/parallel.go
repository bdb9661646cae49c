// Package parallel spreads loops over goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Threads returns requested, or the number of usable cores if requested is not positive.
func Threads(requested int) int {
	if requested > 0 {
		return requested
	}
	return runtime.GOMAXPROCS(0)
}

// yieldAfter is how long a worker keeps its core. While workers have them all, a read or a write that
// comes back from the disk would otherwise wait for the runtime to preempt one, which takes 10 to 20 ms.
const yieldAfter = time.Millisecond

// For calls body on consecutive blocks [lo, hi) of at most grain indices that cover [0, n).
// The blocks do not depend on threads, so a result kept per block is repeatable. worker is below
// Threads(threads) and names the calling goroutine, for scratch space. Once ctx ends no further
// block starts, and For returns the context's error.
//
// A panic in body likewise lets no further block start. When every worker has stopped, For panics
// on the caller's goroutine with the first one, as a *Panic.
func For(ctx context.Context, threads, n, grain int, body func(worker, lo, hi int)) error {
	var next atomic.Int64
	var first atomic.Pointer[fault]
	work := func(worker int) {
		guard(func() {
			yielded := time.Now()
			for ctx.Err() == nil && first.Load() == nil {
				lo := int(next.Add(int64(grain))) - grain
				if lo >= n {
					return
				}
				body(worker, lo, min(lo+grain, n))
				if time.Since(yielded) > yieldAfter {
					runtime.Gosched()
					yielded = time.Now()
				}
			}
		}, func(f *fault) { first.CompareAndSwap(nil, f) })
	}
	var group sync.WaitGroup
	for worker := 1; worker < min(Threads(threads), (n+grain-1)/grain); worker++ {
		group.Go(func() { work(worker) })
	}
	func() {
		defer group.Wait() // even if body ends this goroutine
		work(0)
	}()
	first.Load().raise()
	return ctx.Err()
}
