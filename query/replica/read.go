package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/replica/internal/stream"
	"github.com/gelsumm/gelsumm/store"
)

// A replica trusts nothing but positions and times. It takes a message only if that directly follows the last. A new
// reader starts at that last message, whose time must be what it was: if NATS had lost the end of the stream, other
// messages would have the same positions. So trimming keeps the message at a checkpoint's position.

const (
	// quietTime is how long a reader may be silent before the stream is asked whether it has more.
	quietTime = 500 * time.Millisecond
	// firstWait is the same for a reader's first message. It doubles while none comes, as over a slow link.
	firstWait = 2 * time.Second
)

// read queues the messages after last, until ctx ends.
func (f *follower) read(ctx context.Context, last store.Mark) {
	for first := firstWait; ; {
		before := last
		err := f.readOn(ctx, &last, first)
		if errors.Is(err, ErrBehind) || errors.Is(err, ErrWrongLog) || errors.Is(err, query.ErrNewerFormat) {
			f.report(&f.readErr, err)
		} else if ctx.Err() == nil {
			f.logger.Debug("reading the log again", "position", last.Position, "cause", err)
		}
		pause := retryPause
		if errors.Is(err, stream.ErrQuiet) {
			pause, first = 0, min(2*first, stream.Patience)
		}
		if last != before {
			first = firstWait
		}
		if stream.Sleep(ctx, pause) != nil {
			return
		}
	}
}

// readOn queues the messages of one reader, and returns why that has ended.
func (f *follower) readOn(ctx context.Context, last *store.Mark, first time.Duration) error {
	state, err := f.check(ctx, *last)
	if err == nil {
		err = f.checkNext(ctx, *last, state)
	}
	if err != nil {
		return err
	}
	reader, err := f.stream.Read(ctx, last.Position)
	if err != nil {
		return err
	}
	defer reader.Close()
	f.report(&f.readErr, nil)
	f.change(func() {
		if !f.following {
			f.following, f.goal = true, state.Last
		}
	})
	f.heard(state.Last)
	for wait, overdue := first, false; ; {
		if last.Position == state.Last {
			wait = quietTime
		}
		raw, err := reader.Next(wait)
		switch {
		case errors.Is(err, stream.ErrQuiet) && !overdue:
			state, err = f.check(ctx, *last)
			if err != nil {
				return err
			}
			overdue = state.Last > last.Position
			f.heard(state.Last)
		case err != nil:
			return err
		case raw.Position <= last.Position:
			if err := f.checkSame(raw, *last); err != nil {
				return err
			}
		case raw.Position > last.Position+1:
			return fmt.Errorf("message %d came after %d", raw.Position, last.Position)
		default:
			f.heard(raw.Position + raw.Pending)
			*last, err = f.enqueue(ctx, raw, *last)
			if err != nil {
				return err
			}
			wait, overdue = quietTime, false
		}
	}
}

func (f *follower) heard(position uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.known, f.contact = max(f.known, position), time.Now()
}

// enqueue returns the mark of the last message in the queue, which is last if it fails.
func (f *follower) enqueue(ctx context.Context, raw stream.Message, last store.Mark) (store.Mark, error) {
	m, err := f.decode(ctx, raw, last.Log)
	if err != nil {
		return last, err
	}
	if m.Call == replicated.Purge {
		f.purgeRead(raw.Position)
	}
	next := queued{m, int64(min(len(raw.Data)+len(m.Input), queueBytes))}
	if err := f.room.Acquire(ctx, next.bytes); err != nil {
		return last, err
	}
	f.machine.Prepare(m)
	mark := m.Mark
	select {
	case f.queue <- next:
		return mark, nil
	case <-ctx.Done():
		return last, ctx.Err()
	}
}

// check returns the stream's state, and an error unless it continues from last.
func (f *follower) check(ctx context.Context, last store.Mark) (state stream.State, err error) {
	for again := true; ; again = false { // a server that has just started or taken over may not know all yet
		state, err = f.stream.State(ctx)
		switch name := f.stream.Name; {
		case errors.Is(err, stream.ErrNoStream):
			err = wrongLog("there is no stream %s", name)
		case err != nil:
			return state, err
		case state.ID != last.Log:
			err = wrongLog("the stream %s is not the one that this folder has followed", name)
		case state.Last < last.Position:
			err = wrongLog("the stream %s ends at message %d, and this folder has applied %d", name, state.Last, last.Position)
		case state.First > last.Position+1:
			return state, behind("it starts at message %d, and the replica is at %d", state.First, last.Position)
		}
		if err == nil || !again {
			return state, err
		}
		if err := stream.Sleep(ctx, retryPause); err != nil {
			return state, err
		}
	}
}

// checkNext returns an error unless the stream has the message at last as it was, and a next one that can be read.
func (f *follower) checkNext(ctx context.Context, last store.Mark, state stream.State) error {
	if last.Position >= state.First {
		raw, err := f.stream.Get(ctx, last.Position)
		if err == nil {
			err = f.checkSame(raw, last)
		}
		if err != nil && !errors.Is(err, stream.ErrNoMessage) {
			return err
		}
	}
	if last.Position == state.Last {
		return nil
	}
	raw, err := f.stream.Get(ctx, last.Position+1)
	if errors.Is(err, stream.ErrNoMessage) {
		return behind("message %d is missing", last.Position+1)
	}
	if err == nil {
		_, err = f.decode(ctx, raw, last.Log)
	}
	return err
}

func (f *follower) checkSame(raw stream.Message, last store.Mark) error {
	if raw.Position == last.Position && last.Time != 0 && raw.Time.UnixNano() != last.Time {
		return wrongLog("message %d of the stream %s is not the one that this folder has applied", raw.Position, f.stream.Name)
	}
	return nil
}

func wrongLog(format string, args ...any) error {
	return fmt.Errorf("%w: %s; to follow that stream, use an empty folder; to keep this folder's data, "+
		"back it up and start a new stream from the backup", ErrWrongLog, fmt.Sprintf(format, args...))
}

func behind(format string, args ...any) error {
	return fmt.Errorf("%w: %s; opening it again restores a checkpoint", ErrBehind, fmt.Sprintf(format, args...))
}
