// Package report shields long work from the application's Progress function.
//
// That function runs on its own goroutine, one call at a time. The work that reports waits for it, as for a plain
// call. To avoid a deadlock when the function writes, blocks or closes the database, the work does not wait in three
// cases: its context has ended, an earlier call is still running, or it holds the write lock and has waited for
// maxWaitUnderLock. Reports are then queued, and only the latest of each stage is kept.
package report

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gelsumm/gelsumm/internal/progress"
)

// A Reporter passes progress to the application, and panics to its log.
type Reporter struct {
	Progress progress.Func // may be nil
	Logger   *slog.Logger

	mu         sync.Mutex // guards the rest
	queue      []step
	delivering bool
}

type step struct {
	stage       string
	done, total int
	work        *work // nil outside Run
}

// work is one call of Run.
type work struct {
	fail      context.CancelCauseFunc
	delivered chan struct{} // of the last delivery that it started; Reporter.mu guards it
}

type (
	workKey      struct{}
	writeLockKey struct{}
)

// maxQueued bounds the reports that wait for a Progress function that never returns.
const maxQueued = 64

// maxWaitUnderLock is how long work that holds the write lock waits for Progress, which may need that lock.
const maxWaitUnderLock = 200 * time.Millisecond

var errPanic = errors.New("panic")

// Run calls body. A panic in body, or in Progress on its behalf, becomes body's error.
func (r *Reporter) Run(outer context.Context, body func(context.Context) error) (err error) {
	ctx, fail := context.WithCancelCause(outer)
	defer fail(nil)
	w := &work{fail: fail}
	defer func() {
		if value := recover(); value != nil {
			err = r.panicked("long work", value)
		} else if cause := context.Cause(ctx); err != nil && errors.Is(cause, errPanic) {
			err = cause
		}
		r.mu.Lock()
		delivered := w.delivered
		r.mu.Unlock()
		await(outer, delivered)
	}()
	return body(context.WithValue(ctx, workKey{}, w))
}

func (r *Reporter) panicked(where string, value any) error {
	r.Logger.Error("recovered from a panic in "+where, "panic", value, "stack", string(debug.Stack()))
	return fmt.Errorf("%w in %s: %.300s", errPanic, where, fmt.Sprint(value))
}

// HoldingWriteLock marks the context of work that holds the write lock, and so must not wait long for Progress.
func HoldingWriteLock(ctx context.Context) context.Context {
	return context.WithValue(ctx, writeLockKey{}, true)
}

// For returns the function through which work under ctx reports, or nil if nobody listens.
func (r *Reporter) For(ctx context.Context) progress.Func {
	if r.Progress == nil {
		return nil
	}
	w, _ := ctx.Value(workKey{}).(*work)
	holding := ctx.Value(writeLockKey{}) != nil
	return func(stage string, done, total int) {
		delivered, patience := r.enqueue(step{stage, done, total, w}), ctx
		if holding && delivered != nil {
			var cancel context.CancelFunc
			patience, cancel = context.WithTimeout(ctx, maxWaitUnderLock)
			defer cancel()
		}
		await(patience, delivered)
	}
}

func await(ctx context.Context, delivered chan struct{}) {
	if delivered != nil {
		select {
		case <-delivered:
		case <-ctx.Done():
		}
	}
}

// enqueue adds a step to the queue. If that starts a delivery, it returns a channel that is closed when the delivery
// ends.
func (r *Reporter) enqueue(s step) (delivered chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.queue) - 1; last >= 0 && (r.queue[last].stage == s.stage || len(r.queue) == maxQueued) {
		r.queue = r.queue[:last]
	}
	r.queue = append(r.queue, s)
	if r.delivering {
		return nil
	}
	r.delivering, delivered = true, make(chan struct{})
	if s.work != nil {
		s.work.delivered = delivered
	}
	go func() {
		defer close(delivered)
		for s, more := r.dequeue(); more; s, more = r.dequeue() {
			r.deliver(s)
		}
	}()
	return delivered
}

func (r *Reporter) dequeue() (s step, more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.delivering = len(r.queue) > 0
	if r.delivering {
		s, r.queue = r.queue[0], r.queue[1:]
	}
	return s, r.delivering
}

func (r *Reporter) deliver(s step) {
	defer func() {
		if value := recover(); value != nil {
			if err := r.panicked("Progress", value); s.work != nil {
				s.work.fail(err)
			}
		}
	}()
	r.Progress(s.stage, s.done, s.total)
}
