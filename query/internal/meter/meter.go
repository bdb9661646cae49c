// Package meter counts calls by how long they took.
package meter

import (
	"math/bits"
	"sync/atomic"
	"time"
)

// Buckets is the number of ranges of duration. The last begins at 2^30 µs, about 18 minutes.
const Buckets = 32

// origin lets a call be timed by the monotonic clock alone, which is half the work of time.Now.
var origin = time.Now()

// A Moment is when a call began.
type Moment time.Duration

// Now returns the present moment.
func Now() Moment { return Moment(time.Since(origin)) }

// A Meter is safe for concurrent use, and takes no lock. The zero value has counted nothing.
type Meter struct {
	failed  atomic.Uint64
	total   atomic.Int64
	buckets [Buckets]atomic.Uint64
}

// Record counts a call that ends now. It takes the address of the call's error so that it can be deferred.
func (m *Meter) Record(began Moment, err *error) { m.add(time.Duration(Now()-began), *err != nil) }

func (m *Meter) add(took time.Duration, failed bool) {
	m.buckets[min(bits.Len64(uint64(took.Microseconds())), Buckets-1)].Add(1)
	m.total.Add(int64(took))
	if failed {
		m.failed.Add(1)
	}
}

// A Reading is what a Meter has counted.
type Reading struct {
	Count, Failed uint64
	Total         time.Duration
	Buckets       [Buckets]uint64 // the calls under 2^i µs that no earlier bucket has; the last has all the rest
}

// Read returns the counts so far. A call that is ending may be in Count before it is in Total and Failed.
func (m *Meter) Read() Reading {
	r := Reading{Failed: m.failed.Load(), Total: time.Duration(m.total.Load())}
	for i := range m.buckets {
		r.Buckets[i] = m.buckets[i].Load()
		r.Count += r.Buckets[i]
	}
	return r
}
