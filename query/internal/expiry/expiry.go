// Package expiry decides when a graph's expired edges are removed.
//
// They go through the ordinary write path, which keeps the summaries true, in steps that alternate with the
// application's writes. A step is small unless those writes are large. It then grows with them, so that expiry keeps
// up with a busy stream.
package expiry

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

const (
	// minStep is the edges in a step: enough to be worth a commit, and done in some tens of milliseconds.
	minStep = 256
	// maxStep keeps a step far below the limit on a transaction.
	maxStep = 50_000
	// rest is the pause between rounds, so that a steady stream does not pay a second commit for each write.
	rest = 100 * time.Millisecond
	// requestRest is the pause after a Request, which costs every replica a commit.
	requestRest = time.Second
	// retryAfter is the pause after a failure, such as a full disk.
	retryAfter = 10 * time.Second
	// longestSleep keeps a far date from overflowing a timer, and notices a clock that has been set.
	longestSleep = time.Minute
)

// An Expirer removes one graph's expired edges. It is safe for concurrent use.
type Expirer struct {
	Models *model.Manager
	Group  *parallel.Group
	Wrote  func() // called after each step
	// Request, if it is set, takes the place of the steps. It has a log tell every replica to call FinishAt.
	Request func(context.Context) error

	mu      sync.Mutex    // guards running
	running chan struct{} // wakes the goroutine; nil if there is none
}

// Wake starts the background work if a graph with these types has any, now or later.
func (e *Expirer) Wake(types *store.Types) {
	if _, pending := types.NextExpiry(types.Newest); !pending {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running == nil {
		woken := make(chan struct{}, 1)
		e.running = woken
		e.Group.Go(func() { e.run(e.Group.Life(), woken) })
		return
	}
	select {
	case e.running <- struct{}{}:
	default:
	}
}

func (e *Expirer) run(ctx context.Context, woken chan struct{}) {
	for ctx.Err() == nil {
		var next time.Duration
		err := e.Models.Reporter.Run(ctx, func(ctx context.Context) (err error) {
			next, err = e.catchUp(ctx, time.Now().UnixMilli(), e.Request)
			return err
		})
		if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrClosed) {
			e.Models.Logger.Error("expiry failed", "graph", e.Models.Name, "error", err)
			sleep(ctx, retryAfter, nil)
			continue
		}
		sleep(ctx, rest, nil)
		if next > 0 {
			sleep(ctx, next, woken)
		} else if e.retire(woken) {
			return
		}
	}
}

// retire reports whether the goroutine may end, which it may unless it has been woken.
func (e *Expirer) retire(woken chan struct{}) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case <-woken:
		return false
	default:
		e.running = nil
		return true
	}
}

func sleep(ctx context.Context, d time.Duration, woken chan struct{}) {
	select {
	case <-time.After(d):
	case <-woken:
	case <-ctx.Done():
	}
}

// Finish removes what has expired, on the caller's goroutine.
func (e *Expirer) Finish(ctx context.Context) error {
	if e.Request != nil {
		return e.Request(ctx)
	}
	return e.FinishAt(ctx, time.Now().UnixMilli())
}

// FinishAt removes what has expired at this time on the clock.
func (e *Expirer) FinishAt(ctx context.Context, now int64) error {
	_, err := e.catchUp(ctx, now, nil)
	return err
}

// catchUp takes steps until the edges that had expired when it began are gone. It returns how long until
// there is more to do, or 0 if that needs a write first.
func (e *Expirer) catchUp(ctx context.Context, now int64, request func(context.Context) error) (next time.Duration, err error) {
	newest, changes := int64(0), uint64(0)
	for first := true; ; first = false {
		var types *store.Types
		err := model.WithView(e.Models.Graph, func(v *store.View) error {
			types = v.Types()
			return ctx.Err()
		})
		if err != nil {
			return 0, err
		}
		if first {
			newest, changes = types.Newest, types.Changes
		}
		switch due, pending := types.NextExpiry(newest); {
		case !pending:
			return 0, nil
		case due > now:
			return time.Duration(min(max(due-time.Now().UnixMilli(), 1), longestSleep.Milliseconds())) * time.Millisecond, nil
		case request != nil:
			err := request(ctx)
			sleep(ctx, requestRest, nil)
			return time.Millisecond, err
		}
		err = e.Models.Graph.WriteAlone(ctx, func(w *store.Writer) error {
			if w.Types().Plain() { // the graph has been dropped
				return nil
			}
			written := w.Types().Changes - min(changes, w.Types().Changes) // a graph that was made again counts from 0
			w.Expire(ctx, now, minStep+int(min(2*written, maxStep)))
			changes = w.Types().Changes
			e.Models.Follow(w)
			return nil
		})
		if err != nil {
			return 0, err
		}
		e.Wrote()
	}
}
