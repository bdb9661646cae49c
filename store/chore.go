package store

import (
	"context"
	"sync"
	"time"

	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// closeGrace is how long closing waits for a chore. What a sweep leaves goes after the next opening.
const closeGrace = 2 * time.Second

// A chore runs a job in the background, again after each wake, until it is stopped.
type chore struct {
	running sync.WaitGroup

	mu                        sync.Mutex         // guards the fields below
	interrupt                 context.CancelFunc // ends the present run
	active, pending, stopping bool
	overdue                   bool // stop has waited long enough
}

func (c *chore) wake(job func(context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopping {
		return
	}
	c.pending = true
	if c.active {
		return
	}
	c.active = true
	c.running.Go(func() {
		for ctx := c.nextRun(); ctx != nil; ctx = c.nextRun() {
			job(ctx)
		}
	})
}

// nextRun returns the context of the next run, or nil if there is none.
func (c *chore) nextRun() (ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active, c.pending = c.pending && !c.overdue, false
	if c.active {
		ctx, c.interrupt = context.WithCancel(context.Background())
	}
	return ctx
}

func (c *chore) isIdle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.active
}

// cutShort ends the present run and, if forGood, all later ones.
func (c *chore) cutShort(forGood bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.overdue, c.pending = c.overdue || forGood, false
	if c.interrupt != nil {
		c.interrupt()
	}
}

func (c *chore) stop() {
	c.mu.Lock()
	c.stopping = true
	c.mu.Unlock()
	timer := time.AfterFunc(closeGrace, func() { c.cutShort(true) })
	defer timer.Stop()
	c.running.Wait()
}

// poll returns once done reports true, or ctx ends.
func poll(ctx context.Context, done func() bool) error {
	const longestPause = 50 * time.Millisecond
	for pause := time.Millisecond; !done(); pause = min(2*pause, longestPause) {
		if err := commit.Pause(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}
