package replica

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/replica/internal/stream"
)

// Append sends a write to the log, and waits until this replica has applied it.
func (f *follower) Append(ctx context.Context, w replicated.Write) (out any, err error) {
	ctx, release := f.whileOpen(ctx, &err)
	defer release()
	if err := f.awaitFollowing(ctx); err != nil {
		return nil, err
	}
	e, subject := envelope{ID: rand.Text(), Graph: w.Graph, Call: w.Call, Key: w.Key, Input: w.Input}, callsSubject
	if len(w.Input) > f.stream.MaxMessage() {
		subject, e.Input = largePrefix+e.ID, nil
		err := f.put(ctx, func(to io.Writer) (string, error) {
			_, err := to.Write(w.Input)
			return subject, err
		})
		if err != nil {
			return nil, err
		}
	}
	e.Sent = time.Now().UnixMilli()
	data, err := e.encode()
	if err != nil {
		return nil, err
	}

	publishing, stop := context.WithCancel(ctx)
	defer stop()
	own := &ownWrite{applied: stop}
	defer f.expect(e.ID, own)()
	position, inDoubt, err := f.stream.Publish(publishing, subject, e.ID, data)
	var outcome *replicated.Message
	waited := f.await(ctx, func() (bool, error) {
		outcome = own.outcome
		if outcome == nil && err == nil && f.last.Position >= position {
			return false, fmt.Errorf("NATS gave it the position %d, where another message came", position)
		}
		return outcome != nil || err != nil, f.failure()
	})
	switch {
	case outcome != nil:
		if outcome.Err == nil && w.Call == replicated.Import && subject != callsSubject {
			signal(f.checkpointDue) // so that no new replica has to repeat it
		}
		return outcome.Out, outcome.Err
	case err == nil:
		return nil, fmt.Errorf("%w: it is in the log, but this replica has not applied it: %s", query.ErrInDoubt, waited.Error())
	case inDoubt: // the causes are not wrapped, since each says that nothing was stored
		return nil, fmt.Errorf("%w: NATS did not acknowledge it: %s", query.ErrInDoubt, err.Error())
	}
	return nil, err
}

// An ownWrite is one that a caller of Append waits for.
type ownWrite struct {
	applied func()
	outcome *replicated.Message // guarded by follower.mu
}

func (f *follower) expect(id string, own *ownWrite) (forget func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.own[id] = own
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.own, id)
	}
}

// awaitFollowing returns nil once the stream has been found to be this replica's log, unless it cannot be applied.
func (f *follower) awaitFollowing(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, stream.Patience)
	defer cancel()
	err := f.await(bounded, func() (bool, error) { return f.following && f.failure() == nil, f.failure() })
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Errorf("%w: this replica has not reached it since it was opened", ErrUnavailable)
	}
	return err
}

// whileOpen returns a context that also ends when the replica is closed. release then makes *err say so.
func (f *follower) whileOpen(outer context.Context, err *error) (ctx context.Context, release func()) {
	life := f.background.Life()
	ctx, cancel := context.WithCancel(outer)
	if life.Err() != nil {
		cancel()
	}
	stop := context.AfterFunc(life, cancel)
	return ctx, func() {
		stop()
		cancel()
		if errors.Is(*err, context.Canceled) && outer.Err() == nil {
			*err = query.ErrClosed
		}
	}
}

// put stores an object, in an object store that it makes again if that was deleted.
func (f *follower) put(ctx context.Context, write func(io.Writer) (name string, err error)) error {
	if err := f.stream.CreateBucket(ctx, f.options.Servers); err != nil {
		return err
	}
	return f.stream.Put(ctx, write)
}
