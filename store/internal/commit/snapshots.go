package commit

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// SnapshotTime bounds how long an idle graph keeps Badger from discarding old versions.
const SnapshotTime = time.Second

// Snapshots hands out a graph's last commit, and keeps readers on it while the next is written.
// Each commit comes with a state of type S, such as a cache. Call Init first.
type Snapshots[S any] struct {
	journal *Journal

	mu         sync.Mutex // guards the rest
	state      S
	current    *Snapshot // nil after it has expired
	expiry     *time.Timer
	committing bool // Badger is ahead of state, so current must not expire
	closed     bool
}

// Init sets the graph's journal and its first state.
func (s *Snapshots[S]) Init(j *Journal, state S) { s.journal, s.state = j, state }

// Acquire returns the last commit and its state. The caller releases the snapshot.
func (s *Snapshots[S]) Acquire() (snapshot *Snapshot, state S, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, state, ErrClosed
	}
	if s.current == nil {
		s.replace(s.journal.snapshot())
	}
	return s.current.Share(), s.state, nil
}

// State returns that of the last commit.
func (s *Snapshots[S]) State() S {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Committing reports whether a commit is being written, or has stopped halfway.
func (s *Snapshots[S]) Committing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.committing
}

// Err returns ErrClosed, or the failure that has stopped the graph's commits, or nil.
func (s *Snapshots[S]) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	return s.journal.err()
}

// Publish calls write, which commits through the journal, and makes that durable. It then moves readers to the new
// commit, with the state that next returns. If the commit stops halfway they stay on the last whole one for good.
func (s *Snapshots[S]) Publish(write func() error, next func() S) error {
	db := s.journal.db
	s.mu.Lock()
	if s.current == nil {
		s.replace(s.journal.snapshot())
	}
	s.committing = true
	s.mu.Unlock()

	began := time.Now()
	db.markBusy()
	err := write()
	if errors.As(err, new(unwritten)) {
		s.Renew()
		return err
	}
	if err == nil {
		err = db.Sync()
	}
	if err != nil { // Badger does not say how much of a failed commit it has kept
		return fmt.Errorf("%w: %w", ErrInDoubt, s.journal.fail(err))
	}
	db.commits.Add(1)
	db.commitTime.Add(int64(time.Since(began)))
	s.advance(next())
	return nil
}

// Renew moves readers to what Badger holds now, with the same state. No commit may run beside it.
func (s *Snapshots[S]) Renew() { s.advance(s.State()) }

func (s *Snapshots[S]) advance(state S) {
	snapshot := s.journal.snapshot()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state, s.committing = state, false
	s.replace(snapshot)
}

// Expire stops sharing a snapshot from before an epoch, so that it ends with its present readers.
func (s *Snapshots[S]) Expire(epoch uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && s.current.pin.epoch < epoch && !s.committing {
		s.replace(nil)
	}
}

// Close refuses further readers.
func (s *Snapshots[S]) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.replace(nil)
}

// replace makes a snapshot the current one. The caller holds mu.
func (s *Snapshots[S]) replace(snapshot *Snapshot) {
	if s.current != nil {
		s.expiry.Stop()
		s.current.Release()
	}
	s.current = snapshot
	if snapshot == nil {
		return
	}
	s.expiry = time.AfterFunc(SnapshotTime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.current == snapshot && !s.committing {
			s.replace(nil)
		}
	})
}
