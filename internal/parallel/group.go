package parallel

import (
	"context"
	"sync"
)

// A Group runs background goroutines under one context, and stops them together.
type Group struct {
	life    context.Context
	end     context.CancelCauseFunc
	mu      sync.Mutex // orders Go against End, so that nothing starts once End waits
	running sync.WaitGroup
}

// NewGroup returns a group that lasts until End.
func NewGroup() *Group {
	g := &Group{}
	g.life, g.end = context.WithCancelCause(context.Background())
	return g
}

// Life returns a context that ends at End.
func (g *Group) Life() context.Context { return g.life }

// Go runs work on a goroutine of its own, and reports false instead if the group has ended.
func (g *Group) Go(work func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() != nil {
		return false
	}
	g.running.Go(work)
	return true
}

// Wait returns once nothing is running.
func (g *Group) Wait() { g.running.Wait() }

// End cancels the context with this cause, and waits for all work.
func (g *Group) End(cause error) {
	g.mu.Lock()
	g.end(cause)
	g.mu.Unlock()
	g.Wait()
}
