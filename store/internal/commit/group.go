package commit

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Group commit. Transactions run one at a time, each holding the graph's write lock. A finished transaction merges its
// changes into the open batch, and queues for the lock again, behind the writers that were waiting. The first to get
// the lock again commits for all, with one sync. If a slow transaction stalls the queue, or a member's context ends, a
// member commits without the lock.
//
// That is safe because a commit first seals its batch, so nobody changes it, and uses nothing of the running
// transaction. The running transaction reads the batch on top of a snapshot from before or after the commit, with the
// same result. When it finishes, it waits for the batch's outcome. It then opens the next batch, or fails if the
// changes that it read were lost. So batches commit one at a time and in order. A context can cancel a transaction
// until it joins a batch, and never after.

// stallTime is how long a batch waits for one more transaction to finish. It is about the time of one sync, which is
// all that waiting can save.
const stallTime = 5 * time.Millisecond

// A Lock is a mutex that can be waited for under a context, and serves waiters in order. Make one with NewLock.
type Lock chan struct{}

// NewLock returns a lock that is free.
func NewLock() Lock { return make(Lock, 1) }

// Lock takes the lock, unless ctx ends first.
func (l Lock) Lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Hold runs f under the lock.
func (l Lock) Hold(f func()) {
	l <- struct{}{}
	defer l.Unlock()
	f()
}

// TryLock takes the lock if it is free, and reports whether it did.
func (l Lock) TryLock() bool {
	select {
	case l <- struct{}{}:
		return true
	default:
		return false
	}
}

// Unlock frees the lock.
func (l Lock) Unlock() { <-l }

// A Group commits a graph's transactions, whose merged changes have type C. Its user sets all exported fields.
type Group[C any] struct {
	WriteLock Lock           // held by the running transaction
	Empty     func() C       // returns no changes
	Save      func(*C) error // commits changes
	Writable  func() error   // returns why the graph takes no writes

	open atomic.Pointer[Batch[C]] // the batch that has members and no outcome yet
}

// A Batch is the finished transactions that are committed together.
type Batch[C any] struct {
	*Outcome
	stalled *time.Timer // fires stallTime after the last transaction joined

	mu      sync.Mutex // guards sealed, and changes to Changes; only the holder of the write lock makes those
	sealed  bool
	Changes C
}

// An Outcome is how a batch's commit ended. It can be kept without the batch.
type Outcome struct {
	done chan struct{}
	err  error // set before the batch stops being open, and done is closed
}

// Err returns the commit's error, once the batch is no longer open.
func (o *Outcome) Err() error { return o.err }

// Open returns the batch that has members and no outcome yet, or nil.
func (g *Group[C]) Open() *Batch[C] { return g.open.Load() }

// NewBatch returns a batch without members.
func (g *Group[C]) NewBatch() *Batch[C] {
	return &Batch[C]{Changes: g.Empty(), Outcome: &Outcome{done: make(chan struct{})}}
}

// Join merges the running transaction, which has read b, into b or the next batch, and returns that.
func (g *Group[C]) Join(ctx context.Context, b *Batch[C], merge func(*C)) (*Batch[C], error) {
	b.mu.Lock()
	if b.sealed {
		b.mu.Unlock()
		select {
		case <-b.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if err := g.Writable(); err != nil {
			return nil, err // unlike b.err, never ErrInDoubt
		}
		if b.err != nil {
			return nil, b.err
		}
		b = g.NewBatch()
		b.mu.Lock()
	}
	defer b.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	merge(&b.Changes)
	if b.stalled == nil {
		b.stalled = time.NewTimer(stallTime)
	} else {
		b.stalled.Reset(stallTime)
	}
	g.open.Store(b)
	return b, nil
}

// Await lets the waiting transactions join a member's batch, and returns its outcome. The caller does not hold the write lock.
func (g *Group[C]) Await(ctx context.Context, b *Batch[C]) error {
	select {
	case <-b.done:
	case g.WriteLock <- struct{}{}: // every writer that was waiting has run
		defer g.WriteLock.Unlock()
	case <-b.stalled.C:
	case <-ctx.Done():
	}
	g.commit(b)
	return b.err
}

// Flush returns once the open batch, if there is one, has an outcome. The caller holds the write lock.
func (g *Group[C]) Flush() {
	if b := g.Open(); b != nil {
		g.commit(b)
	}
}

// commit returns once the batch has an outcome. The first caller does the work.
func (g *Group[C]) commit(b *Batch[C]) {
	b.mu.Lock()
	taken := b.sealed
	b.sealed = true
	b.mu.Unlock()
	if taken {
		<-b.done
		return
	}
	b.stalled.Stop()
	b.err = g.Save(&b.Changes)
	g.open.Store(nil)
	close(b.done)
}
