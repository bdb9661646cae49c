package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// Patience is how long CallPromptly waits. What it asks takes milliseconds, so this is ample for a busy machine.
var Patience = 10 * time.Second

// verdictTime is how long Submit waits for the outcome of a request that it has called off: enough for a commit's sync.
const verdictTime = time.Second

// ErrNoAnswer marks a request that the other program left unanswered, though it is still there.
var ErrNoAnswer = errors.New("the program that has the database open does not answer, and may be paused")

// A link is a socket that remembers why this end gave it up.
type link struct {
	*net.UnixConn

	mu      sync.Mutex // guards the rest
	reason  error
	closed  bool
	watches []func() bool // each stops watching a context
}

func (l *link) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil
	}
	l.closed = true
	for _, stop := range l.watches {
		stop()
	}
	return l.UnixConn.Close()
}

func (l *link) abort(reason error) {
	l.mu.Lock()
	if l.reason == nil {
		l.reason = reason
	}
	l.mu.Unlock()
	_ = l.Close() // the reason is what callers are told
}

// explain returns what to report for a failed read or write.
func (l *link) explain(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reason != nil {
		return l.reason
	}
	return lost(err)
}

// AbortWith closes the connection when ctx ends. Calls then fail with reason, or if that is nil with the error of ctx.
func (c *Conn) AbortWith(ctx context.Context, reason error) {
	l := c.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	l.watches = append(l.watches, context.AfterFunc(ctx, func() {
		if reason == nil {
			reason = ctx.Err()
		}
		l.abort(reason)
	}))
}

// CallPromptly is Call for a request that takes no time. After Patience it closes the connection, and returns ErrNoAnswer.
func (c *Conn) CallPromptly(request, result any) error {
	patience := Patience
	defer time.AfterFunc(patience, func() { c.link.abort(fmt.Errorf("%w: waited %v", ErrNoAnswer, patience)) }).Stop()
	return c.Call(request, result)
}

// Submit is Call for the last request of a connection, when the caller must learn whether it was carried out.
// If ctx ends it hangs up its own half, and briefly waits for the reply all the same.
// inDoubt reports that the whole request was sent and no reply came.
func (c *Conn) Submit(ctx context.Context, request, result any) (inDoubt bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	defer context.AfterFunc(ctx, func() {
		// These fail only on a closed connection, which ends the call too.
		_ = c.SetWriteDeadline(time.Now())
		_ = c.link.CloseWrite()
		_ = c.SetReadDeadline(time.Now().Add(verdictTime))
	})()
	if err := c.Ask(request); err != nil {
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		return false, err
	}
	err = c.Await(result)
	if Answered(err) {
		return false, err
	}
	if ctx.Err() != nil {
		err = ErrNoAnswer
	}
	return true, err
}

// Answered reports whether a call that returned err had a reply, be it a refusal.
func Answered(err error) bool { return err == nil || errors.As(err, new(*failure)) }
