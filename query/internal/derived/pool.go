package derived

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/report"
)

// retryAfter is how long a failed build keeps the next from starting in the background.
const retryAfter = time.Minute

// A Pool runs the long work of one database. It is safe for concurrent use.
//
// A job needs a free slot. One that writes also needs its graph to itself, since it replaces whole summaries or
// models. Jobs start in order of priority, and then of arrival. Only one runs in the background at a time.
type Pool struct {
	Group    *parallel.Group
	Reporter *report.Reporter
	Logger   *slog.Logger
	Slots    int     // see Slots
	Threads  int     // of a job; 0 for every core
	MaxDrift float64 // past this a thing is stale

	mu     sync.Mutex   // guards the rest, and the jobs' own state; no other lock but Group's is taken under it
	jobs   []*job       // waiting and running, by arrival
	failed map[key]*job // the builds that failed last time
}

// Slots returns how many jobs may run at once. Each job plans to use the whole of a budget that the application
// has set. Without one, a job plans for half of the machine's memory, and Go shares the cores between two.
func Slots(threads, memoryBytes int) int {
	if threads > 0 || memoryBytes > 0 {
		return 1
	}
	return 2
}

type priority int

const (
	immediate  priority = iota // a drop, which needs no slot
	exclusive                  // a large import or a repair
	awaited                    // a build that a call waits for
	background                 // a build that none does
)

// A key names a build. Jobs with equal keys are one job.
type key struct {
	graph, thing string
	request      any // comparable; nil for the builds that the refresh policy starts
}

type job struct {
	key
	writes bool
	// work runs on a goroutine of the pool. If it is nil the caller does the work, once granted is closed.
	work    func(ctx context.Context, inBackground bool) error
	granted chan struct{}
	done    chan struct{}

	priority  priority
	running   bool
	interrupt context.CancelCauseFunc // of running work
	displaced bool                    // it has made way once already
	stopped   error                   // why it is not to run again
	err       error
	ended     time.Time
}

var errDisplaced = errors.New("made way for an import or a drop")

// wait returns the job's outcome, or the error of ctx if that ends first.
func (j *job) wait(ctx context.Context) error {
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// submit returns the job with the key of j, which is j if there was none, and whether it had begun to run.
// In the background it returns a job that failed lately instead of starting another.
func (p *Pool) submit(j *job) (_ *job, begun bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.advance()
	if failed := p.failed[j.key]; failed != nil && j.priority == background && time.Since(failed.ended) < retryAfter {
		return failed, true
	}
	for _, other := range p.jobs {
		if other.key == j.key && other.work != nil && other.stopped == nil {
			if !other.running {
				other.priority = min(other.priority, j.priority)
			}
			return other, other.running
		}
	}
	j.done = make(chan struct{})
	p.jobs = append(p.jobs, j)
	return j, false
}

// Exclusive runs work that replaces a graph's summaries or models, on the caller's goroutine and ahead of the
// builds. A running build of that graph makes way and starts again, but only once: steady imports must not starve it.
func (p *Pool) Exclusive(ctx context.Context, graph string, work func(context.Context) error) error {
	return p.runAlone(ctx, graph, exclusive, work)
}

// Drop is Exclusive for work that is quick. It waits for no other graph, and a running build always makes way.
func (p *Pool) Drop(ctx context.Context, graph string, work func(context.Context) error) error {
	return p.runAlone(ctx, graph, immediate, work)
}

func (p *Pool) runAlone(ctx context.Context, graph string, priority priority, work func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j := &job{key: key{graph: graph}, writes: true, priority: priority, granted: make(chan struct{})}
	return p.Reporter.Run(ctx, func(ctx context.Context) error {
		p.submit(j)
		defer func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.finish(j, nil)
			p.advance()
		}()
		select {
		case <-j.granted:
			return work(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// Stop ends the builds of a graph's thing, or with the empty name of all its things, with the error cause. It
// reports whether there were any. A running one takes a moment to end, and may still succeed; wait waits for that.
func (p *Pool) Stop(graph, thing string, cause error) (found bool, wait func(context.Context) error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	stopped := slices.DeleteFunc(slices.Clone(p.jobs), func(j *job) bool { return j.work == nil || !j.of(graph, thing) })
	for _, j := range stopped {
		j.stopped = cause
		if j.running {
			j.interrupt(cause)
		} else {
			p.finish(j, cause)
		}
	}
	return len(stopped) > 0, func(ctx context.Context) error { return awaitAll(ctx, stopped) }
}

// AwaitRunning returns once the jobs that are running now have ended, whatever their outcomes.
func (p *Pool) AwaitRunning(ctx context.Context) error {
	p.mu.Lock()
	running := slices.DeleteFunc(slices.Clone(p.jobs), func(j *job) bool { return !j.running })
	p.mu.Unlock()
	return awaitAll(ctx, running)
}

func awaitAll(ctx context.Context, jobs []*job) error {
	for _, j := range jobs {
		if j.wait(ctx) != nil && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// Forget clears the failures of a graph's thing, or with the empty name of all its things.
func (p *Pool) Forget(graph, thing string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.failed, func(k key, _ *job) bool { return k.of(graph, thing) })
}

func (k key) of(graph, thing string) bool {
	return k.graph == graph && (thing == "" || k.thing == thing)
}

// advance starts every job that can run. The caller holds mu.
func (p *Pool) advance() {
	waiting := slices.DeleteFunc(slices.Clone(p.jobs), func(j *job) bool { return j.running })
	slices.SortStableFunc(waiting, func(a, b *job) int { return int(a.priority - b.priority) })
	for _, j := range waiting {
		rival, slots, backgroundBusy := p.load(j.graph)
		switch {
		case j.writes && rival != nil:
			if rival.work != nil && (j.priority == immediate || j.priority == exclusive && !rival.displaced) {
				rival.displaced = true
				rival.interrupt(errDisplaced)
			}
		case j.priority == immediate, slots < p.Slots && (j.priority != background || !backgroundBusy):
			p.start(j)
		}
	}
}

// load returns the running job that writes to a graph, if any, and the slots in use.
func (p *Pool) load(graph string) (writer *job, slots int, backgroundBusy bool) {
	for _, j := range p.jobs {
		if !j.running {
			continue
		}
		if j.writes && j.graph == graph {
			writer = j
		}
		if j.priority != immediate {
			slots++
		}
		backgroundBusy = backgroundBusy || j.priority == background
	}
	return writer, slots, backgroundBusy
}

func (p *Pool) start(j *job) {
	j.running = true
	if j.work == nil {
		close(j.granted)
		return
	}
	ctx, interrupt := context.WithCancelCause(p.Group.Life())
	j.interrupt = interrupt
	inBackground := j.priority == background
	if !p.Group.Go(func() { p.run(ctx, j, inBackground) }) {
		interrupt(nil)
		p.finish(j, context.Cause(p.Group.Life()))
	}
}

func (p *Pool) run(ctx context.Context, j *job, inBackground bool) {
	err := p.Reporter.Run(ctx, func(ctx context.Context) error { return j.work(ctx, inBackground) })
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if err != nil && inBackground {
		p.Logger.Error("refresh failed", "graph", j.graph, "of", j.thing, "error", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	j.interrupt(nil)
	j.running = false
	if err != nil && j.stopped != nil {
		err = j.stopped
	}
	if !errors.Is(err, errDisplaced) {
		p.finish(j, err)
	}
	p.advance()
}

// finish takes a job out of the pool, and wakes those that wait for it. The caller holds mu.
func (p *Pool) finish(j *job, err error) {
	p.jobs = slices.DeleteFunc(p.jobs, func(other *job) bool { return other == j })
	j.err, j.ended, j.work = err, time.Now(), nil // the work holds its graph in memory
	maps.DeleteFunc(p.failed, func(k key, old *job) bool { return k == j.key || j.ended.Sub(old.ended) >= retryAfter })
	if err != nil && j.request == nil {
		if p.failed == nil {
			p.failed = map[key]*job{}
		}
		p.failed[j.key] = j
	}
	close(j.done)
}

// threads returns those of a build. One in the background leaves a core to the reads and writes.
func (p *Pool) threads(inBackground bool) int {
	if inBackground {
		return max(parallel.Threads(p.Threads)-1, 1)
	}
	return p.Threads
}
