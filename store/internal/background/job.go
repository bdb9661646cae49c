// Package background runs a job on its own goroutine, and waits for conditions that have no signal.
package background

import (
	"context"
	"sync"
	"time"
)

// stopGrace is how long Stop lets the job go on before it cancels the job's context.
const stopGrace = 2 * time.Second

// A Job runs a function in the background, once more after each Wake. The zero value is ready to use.
type Job struct {
	running sync.WaitGroup

	mu                        sync.Mutex         // guards the rest; no other lock is taken under it
	cancel                    context.CancelFunc // ends the present run
	active, pending, stopping bool
	overdue                   bool // Stop has waited long enough
}

// Wake makes sure that a run starts after this call, unless the job has been stopped. Always pass the same work.
func (j *Job) Wake(work func(context.Context)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stopping {
		return
	}
	j.pending = true
	if j.active {
		return
	}
	j.active = true
	j.running.Go(func() {
		for ctx := j.nextRun(); ctx != nil; ctx = j.nextRun() {
			work(ctx)
		}
	})
}

// nextRun returns the context of the next run, or nil if there is none.
func (j *Job) nextRun() (ctx context.Context) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.active, j.pending = j.pending && !j.overdue, false
	if j.active {
		ctx, j.cancel = context.WithCancel(context.Background())
	}
	return ctx
}

// Idle reports whether no run is going on or pending.
func (j *Job) Idle() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.active
}

// Wait returns once the job is idle.
func (j *Job) Wait() { j.running.Wait() }

// Interrupt cancels the present run, and any that is pending.
func (j *Job) Interrupt() { j.interrupt(false) }

func (j *Job) interrupt(forever bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.overdue, j.pending = j.overdue || forever, false
	if j.cancel != nil {
		j.cancel()
	}
}

// Stop refuses further runs, and waits for the job. It cancels a job that takes too long.
func (j *Job) Stop() {
	j.mu.Lock()
	j.stopping = true
	j.mu.Unlock()
	timer := time.AfterFunc(stopGrace, func() { j.interrupt(true) })
	defer timer.Stop()
	j.Wait()
}

// Poll returns once done reports true, or ctx ends.
func Poll(ctx context.Context, done func() bool) error {
	const maxPause = 50 * time.Millisecond
	for pause := time.Millisecond; !done(); pause = min(2*pause, maxPause) {
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}

// Sleep returns after d, or once ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
