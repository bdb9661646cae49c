package store

import (
	"math/rand/v2"
	"testing"
	"time"
)

// Replicas put a log's messages into commits differently, and must still remove the same edges.
func TestExpiryRemovesAllThatHasExpiredHoweverWritesShareCommits(t *testing.T) {
	t.Parallel()
	const keep, leaves = 20, 3
	_, g := openTest(t, "", Options{InMemory: true})
	must(t, g.Write(t.Context(), addTypedStar))
	must(t, g.Write(t.Context(), func(w *Writer) error { return w.SetKeep("viewed", keep) }))
	random, clock, stamp := rand.New(rand.NewPCG(1, 1)), int64(1000), &Stamp{}
	ctx := WithStamp(t.Context(), stamp)
	tick := func(most int64) {
		clock += random.Int64N(most)
		stamp.Clock = time.UnixMilli(clock)
	}
	for round := range 1000 {
		must(t, g.Write(ctx, func(w *Writer) error {
			for range 1 + random.IntN(12) {
				tick(6)
				leaf, at := 1+random.Uint32N(leaves), clock-keep/2+random.Int64N(keep)
				w.SetTypedEdge(TypedEdge{Source: 0, Target: leaf, Type: 1, Weight: 1, Time: at})
			}
			return nil
		}))
		tick(2 * keep)
		for done := false; !done; {
			must(t, g.WriteAlone(ctx, func(w *Writer) error {
				if due, pending := w.Types().NextExpiry(w.Types().Newest); pending && due <= clock {
					w.Expire(ctx, clock, 256)
					return nil
				}
				done = true
				for _, e := range w.TypedEdges(0, nil) {
					if w.Expired(e) {
						t.Errorf("round %d leaves %+v at %d; the newest time is %d", round, e, clock, w.Types().Newest)
					}
				}
				return nil
			}))
		}
	}
}
