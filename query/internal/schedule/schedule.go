// Package schedule decides when the trainings of a graph run.
//
// A training replaces whole summaries and models, as a large import or a drop does, so only one of
// those runs at a time. A training is a [Job]: it belongs to the [Queue], and callers only wait for it,
// so one that gives up stops it for no other. Jobs with equal keys are one job. Imports and drops
// run on their callers' goroutines and go first: the running job is interrupted, and starts again after them.
package schedule

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// A Key names a job. Both fields are comparable.
type Key struct {
	Model   string
	Request any // tells the jobs of one model apart
}

// A Job is one training, from when it is asked for until it ends.
type Job struct {
	key  Key
	work func(context.Context) error
	done chan struct{}

	// Queue.mu guards these until done is closed.
	err       error
	ended     time.Time
	interrupt context.CancelCauseFunc // nil unless it is running
	stopped   error                   // why it is not to run again
	displaced bool                    // it has made way once already
}

// Wait returns the job's outcome, or the error of ctx if that ends first.
func (j *Job) Wait(ctx context.Context) error {
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A Queue holds the jobs of one graph. It is safe for concurrent use.
type Queue struct {
	group *Group

	mu      sync.Mutex // guards the rest
	jobs    []*Job     // in order; only the first can be running
	waiting []chan struct{}
	busy    bool         // a job or an import or a drop is running
	failed  map[Key]*Job // the last that failed, until one succeeds
}

var errDisplaced = errors.New("made way for an import or a drop")

// Start returns the job with this key, adding it if there is none, and whether it had begun to run.
func (q *Queue) Start(key Key, work func(context.Context) error) (job *Job, begun bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, job := range q.jobs {
		if job.key == key && job.stopped == nil {
			return job, job.interrupt != nil
		}
	}
	job = &Job{key: key, work: work, done: make(chan struct{})}
	q.jobs = append(q.jobs, job)
	q.advance()
	return job, false
}

// Fresh starts a job, and returns a function that waits for a run of it that began after this call.
// A run that had begun may have missed the caller's writes, so the wait then asks for one more.
func (q *Queue) Fresh(key Key, work func(context.Context) error) (wait func(context.Context) error) {
	job, begun := q.Start(key, work)
	return func(ctx context.Context) error {
		if err := job.Wait(ctx); err != nil || !begun {
			return err
		}
		job, _ = q.Start(key, work)
		return job.Wait(ctx)
	}
}

// Failed returns the last job with this key if it failed within the given time, or else nil.
func (q *Queue) Failed(key Key, within time.Duration) *Job {
	q.mu.Lock()
	defer q.mu.Unlock()
	if job := q.failed[key]; job != nil && time.Since(job.ended) < within {
		return job
	}
	return nil
}

// Stop ends the jobs of a model, or with the empty name all, with the error cause. It returns them
// at once; a running one takes a moment to end, and may still succeed.
func (q *Queue) Stop(model string, cause error) (stopped []*Job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, job := range slices.Clone(q.jobs) {
		if model != "" && job.key.Model != model {
			continue
		}
		if job.stopped, stopped = cause, append(stopped, job); job.interrupt != nil {
			job.interrupt(cause)
		} else {
			q.finish(job, cause)
		}
	}
	return stopped
}

// Forget clears the failures of a model's jobs, or with the empty name of all.
func (q *Queue) Forget(model string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for key := range q.failed {
		if model == "" || key.Model == model {
			delete(q.failed, key)
		}
	}
}

// Exclusive runs work while no job runs, ahead of those that wait. It interrupts the running job,
// unless that has made way before and insist is false: steady imports must not starve a training.
func (q *Queue) Exclusive(ctx context.Context, insist bool, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	turn := make(chan struct{})
	q.mu.Lock()
	q.waiting = append(q.waiting, turn)
	if len(q.jobs) > 0 && q.jobs[0].interrupt != nil && (insist || !q.jobs[0].displaced) {
		q.jobs[0].displaced = true
		q.jobs[0].interrupt(errDisplaced)
	}
	q.advance()
	q.mu.Unlock()

	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if at := slices.Index(q.waiting, turn); at >= 0 {
			q.waiting = slices.Delete(q.waiting, at, at+1)
			return
		}
		q.busy = false
		q.advance()
	}()
	select {
	case <-turn:
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// advance starts whatever is next, if nothing is running. The caller holds mu.
func (q *Queue) advance() {
	if !q.busy && len(q.waiting) > 0 {
		close(q.waiting[0])
		q.busy, q.waiting = true, q.waiting[1:]
	}
	for !q.busy && len(q.jobs) > 0 {
		job := q.jobs[0]
		ctx, interrupt := context.WithCancelCause(q.group.life)
		job.interrupt = interrupt
		if q.busy = q.group.Go(func() { q.run(ctx, job) }); !q.busy {
			interrupt(nil)
			q.finish(job, context.Cause(q.group.life))
		}
	}
}

func (q *Queue) run(ctx context.Context, job *Job) {
	err := job.work(ctx)
	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	job.interrupt(nil)
	job.interrupt, q.busy = nil, false
	if err != nil && job.stopped != nil {
		err = job.stopped
	}
	if !errors.Is(err, errDisplaced) {
		q.finish(job, err)
	}
	q.advance()
}

// finish takes a job off the queue, and wakes those that wait for it. The caller holds mu.
func (q *Queue) finish(job *Job, err error) {
	q.jobs = slices.DeleteFunc(q.jobs, func(other *Job) bool { return other == job })
	job.err, job.ended = err, time.Now()
	delete(q.failed, job.key)
	if _, remembered := job.key.Request.(Retried); err != nil && remembered {
		if q.failed == nil {
			q.failed = map[Key]*Job{}
		}
		q.failed[job.key] = job
	}
	close(job.done)
}

// Retried is the Request of a job that starts by itself, whose failure Failed remembers.
type Retried struct{}
