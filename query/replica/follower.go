package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/replica/internal/stream"
	"github.com/gelsumm/gelsumm/store"
)

const (
	// queueMessages and queueBytes bound what is read and not yet applied.
	queueMessages, queueBytes = 10_000, 64 << 20
	// gatherTime is the longest that a message waits for those behind it.
	gatherTime = 250 * time.Millisecond
	// retryPause comes after a failure to read or to apply the log.
	retryPause = 500 * time.Millisecond
)

// A follower is a database's log. One goroutine reads and decodes the stream, one applies it, and one makes checkpoints
// and purges. None gives up: a failure is reported until a later try succeeds.
type follower struct {
	stream     *stream.Stream
	options    Options
	logger     *slog.Logger
	machine    replicated.Machine // set before start
	background *parallel.Group

	queue         chan queued
	room          *semaphore.Weighted // in the queue, in bytes
	checkpointing *semaphore.Weighted
	checkpointDue chan struct{}
	purgeDue      chan struct{}

	mu        sync.Mutex    // guards the rest; no other lock is taken under it
	changed   chan struct{} // closed and replaced at each change
	own       map[string]*ownWrite
	following bool       // the stream has been found to continue the folder
	goal      uint64     // its last position at that time
	last      store.Mark // of the last message applied
	known     uint64     // the furthest position heard of
	applying  time.Time  // when the log took the message that is being applied, or zero
	contact   time.Time  // when the stream last answered
	readErr   error      // why the stream cannot be followed, though NATS answers
	applyErr  error
	counts    replicated.Metrics

	lastPurge  uint64                  // the position of the last purge that was read
	stopUpload context.CancelCauseFunc // of the last checkpoint that was begun
}

type queued struct {
	*replicated.Message
	bytes int64
}

func newFollower(s *stream.Stream, o Options) *follower {
	return &follower{
		stream: s, options: o, logger: o.Database.Logger, background: parallel.NewGroup(),
		queue: make(chan queued, queueMessages), room: semaphore.NewWeighted(queueBytes), checkpointing: semaphore.NewWeighted(1),
		checkpointDue: make(chan struct{}, 1), purgeDue: make(chan struct{}, 1),
		changed: make(chan struct{}), own: map[string]*ownWrite{}, contact: time.Now(), stopUpload: func(error) {},
	}
}

func (f *follower) start() {
	life, mark := f.background.Life(), f.machine.State().Mark
	f.change(func() { f.last = mark })
	signal(f.purgeDue)
	f.background.Go(func() { f.read(life, mark) })
	f.background.Go(func() { f.apply(life) })
	f.background.Go(func() { f.maintain(life) })
}

func signal(due chan struct{}) {
	select {
	case due <- struct{}{}:
	default:
	}
}

// change runs edit under mu, and wakes those who wait.
func (f *follower) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	close(f.changed)
	f.changed = make(chan struct{})
}

// await calls check under mu after each change, until it is done or else has an error.
func (f *follower) await(ctx context.Context, check func() (done bool, err error)) error {
	for {
		f.mu.Lock()
		done, err := check()
		changed := f.changed
		f.mu.Unlock()
		if done {
			return nil
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// mark returns that of the last message applied. Unlike the machine, it does not wait for a long write.
func (f *follower) mark() store.Mark {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last
}

// failure returns why the log cannot be applied, or nil. The caller holds mu.
func (f *follower) failure() error { return cmp.Or(f.applyErr, f.readErr) }

// report stores a failure or its end, and logs that if it is news.
func (f *follower) report(where *error, err error) {
	var before error
	f.change(func() { before, *where = *where, err })
	if err != nil && before == nil {
		f.logger.Error("the replica cannot follow its log", "error", err)
	} else if err == nil && before != nil {
		f.logger.Info("the replica follows its log again")
	}
}

// apply applies the queue, as much of it at a time as has arrived.
func (f *follower) apply(ctx context.Context) {
	var batch []*replicated.Message
	var sizes []int64
	for failed := false; ctx.Err() == nil; {
		f.gather(ctx, len(batch) == 0, queueMessages-len(batch), func(next queued) {
			batch, sizes = append(batch, next.Message), append(sizes, next.bytes)
		})
		if ctx.Err() != nil {
			return
		}
		f.mu.Lock()
		f.applying = time.Unix(0, batch[0].Mark.Time)
		f.mu.Unlock()
		n, err := f.machine.Apply(ctx, batch)
		if err != nil && ctx.Err() == nil {
			failed = true
			if errors.Is(err, query.ErrInDoubt) { // a write that is refused for this has stored nothing
				err = fmt.Errorf("%s; open the replica again", err.Error())
			}
			f.report(&f.applyErr, fmt.Errorf("this replica cannot apply message %d: %w", batch[0].Mark.Position, err))
			_ = stream.Sleep(ctx, retryPause)
		}
		if err != nil {
			continue
		}
		if failed {
			failed = false
			f.report(&f.applyErr, nil)
		}
		f.applied(batch[:n])
		for _, size := range sizes[:n] {
			f.room.Release(size)
		}
		clear(batch[:n])
		batch, sizes = batch[n:], sizes[n:]
	}
}

// gather takes up to so many messages from the queue. If it must wait for a first, it also waits briefly for those that
// are known to follow, since a replica that is catching up spends far less on a few large commits.
func (f *follower) gather(ctx context.Context, wait bool, most int, take func(queued)) {
	var late <-chan time.Time
	for edits := 0; most > 0 && (wait || len(f.queue) > 0); most-- {
		select {
		case next := <-f.queue:
			take(next)
			edits += max(next.Size, 1)
			wait = wait && edits < queueMessages && f.knowsOf(next.Mark.Position+1)
		case <-late:
			return
		case <-ctx.Done():
			return
		}
		if wait && late == nil {
			late = time.After(gatherTime)
		}
	}
}

func (f *follower) knowsOf(position uint64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.known >= position
}

// applied counts the outcomes of messages, and hands them to those who wait.
func (f *follower) applied(messages []*replicated.Message) {
	var skipped []*replicated.Message
	f.change(func() {
		for _, m := range messages {
			own := f.own[m.Sender]
			if own != nil && own.outcome == nil {
				own.outcome = m
				own.applied()
			}
			switch {
			case errors.Is(m.Err, errPadding):
			case errors.Is(m.Err, query.ErrNotTrained): // the drop of a model that only others may have
			case errors.Is(m.Err, replicated.ErrConflict):
				f.counts.Conflicts++
			case m.Err != nil:
				f.counts.Skipped++
				if own == nil {
					skipped = append(skipped, m)
				}
			case m.Repeat:
				f.counts.Repeats++
			case m.Call == replicated.Purge:
				signal(f.purgeDue)
			}
		}
		f.last, f.applying = messages[len(messages)-1].Mark, time.Time{}
	})
	for _, m := range skipped {
		f.logger.Warn("skipped an invalid message of the log", "position", m.Mark.Position, "error", m.Err)
	}
}

func (f *follower) ready() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.background.Life().Err() != nil:
		return query.ErrClosed
	case f.failure() != nil:
		return f.failure()
	case !f.following:
		return errors.New("the replica has not reached its log yet")
	case f.last.Position < f.goal:
		return fmt.Errorf("the replica is catching up, at message %d of %d", f.last.Position, f.goal)
	}
	return nil
}

func (f *follower) sync(ctx context.Context) (err error) {
	ctx, release := f.whileOpen(ctx, &err)
	defer release()
	if err := f.awaitFollowing(ctx); err != nil {
		return err
	}
	state, err := f.check(ctx, f.mark())
	if err != nil && !errors.Is(err, ErrBehind) { // the reader may have what the log has lost
		return err
	}
	return f.await(ctx, func() (bool, error) { return f.last.Position >= state.Last, f.failure() })
}

// Metrics says how far the replica has come.
func (f *follower) Metrics() replicated.Metrics {
	connected := f.stream.Connected()
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.counts
	m.Position, m.Behind = f.last.Position, f.known-min(f.known, f.last.Position)
	silence := time.Since(f.contact)
	if !f.applying.IsZero() {
		m.Lag = max(time.Since(f.applying), 0)
	} else if silence > 5*quietTime || f.failure() != nil {
		m.Lag = silence
	}
	if !connected || silence > 5*quietTime && m.Behind == 0 {
		m.Error = ErrUnavailable.Error()
	}
	if err := f.failure(); err != nil {
		m.Error = err.Error()
	}
	return m
}
