package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/parallel"
)

// blockedPause is the time between tries while an application's DropPrefix blocks writes.
const blockedPause = 5 * time.Millisecond

// Badger writes one transaction at a time, so a commit waits for that of a stream. For busyTime after
// a commit, streams keep theirs to a millisecond or two.
const (
	busyTime                = time.Second
	politeKeys, politeBytes = 1024, 256 << 10
)

func (s *Store) isBusy() bool {
	last := s.lastCommit.Load()
	return last != nil && time.Since(*last) < busyTime
}

// An entry sets a key, or deletes it if its value is nil.
type entry struct{ key, value []byte }

// unwritten marks an error that came before Badger wrote anything.
type unwritten struct{ error }

func (u unwritten) Unwrap() error { return u.error }

func (s *Store) add(txn *badger.Txn, e entry) error {
	switch {
	case e.value == nil:
		return txn.Delete(e.key)
	case s.largestValue > 0 && len(e.value) > s.largestValue:
		return fmt.Errorf("a value of %d bytes is %w for the ValueThreshold of a Badger handle in memory", len(e.value), ErrTooLarge)
	}
	return txn.Set(e.key, e.value)
}

// commitEntries writes entries in one Badger transaction: txn if that holds them already, or a new
// one. While Badger blocks writes it waits, until ctx ends.
func (s *Store) commitEntries(ctx context.Context, txn *badger.Txn, entries []entry) error {
	for ; ; txn = nil { // a refused transaction cannot be sent again
		err := s.commitOnce(txn, entries)
		if !errors.Is(err, badger.ErrBlockedWrites) {
			return err
		}
		if s.db.IsClosed() {
			return unwritten{fmt.Errorf("%w: the Badger handle was closed first", ErrClosed)}
		}
		if ended := pause(ctx, blockedPause); ended != nil {
			return unwritten{errors.Join(err, ended)}
		}
	}
}

func (s *Store) commitOnce(txn *badger.Txn, entries []entry) error {
	if txn == nil {
		txn = s.db.NewTransaction(true)
		defer txn.Discard()
		for _, e := range entries {
			if err := s.add(txn, e); err != nil {
				return unwritten{err}
			}
		}
	}
	bytes := 0
	for _, e := range entries {
		bytes += len(e.key) + len(e.value) + entryOverhead
	}
	s.committed.Add(int64(bytes))
	s.gate.RLock()
	defer s.gate.RUnlock()
	return s.commit(txn)
}

// A stream writes any amount in a series of Badger transactions. It keeps its first error.
type stream struct {
	store *Store
	ctx   context.Context       // bounds the wait for blocked writes
	room  func(bytes int) error // checks the disk; nil if that was done for all of it

	urgent bool // writers are waiting for it anyway

	txn     *badger.Txn
	entries []entry // those in txn
	bytes   int
	err     error

	ahead bool // it fills a transaction while the last one commits, so its user must always end with flush
	sent  struct {
		task    *parallel.Task
		entries []entry
		err     error
	}
}

// put sets a key, or deletes it if value is nil. The stream keeps both slices.
func (s *stream) put(key, value []byte) {
	if s.err != nil {
		return
	}
	if s.txn == nil {
		s.txn = s.store.db.NewTransaction(true)
	}
	s.err = s.store.add(s.txn, entry{key, value})
	if errors.Is(s.err, badger.ErrTxnTooBig) && s.bytes > 0 {
		s.err = nil
		s.send()
		s.put(key, value)
		return
	}
	s.entries = append(s.entries, entry{key, value})
	before := s.bytes
	s.bytes += len(key) + len(value) + entryOverhead
	if due := len(s.entries)%politeKeys == 0 || before/politeBytes < s.bytes/politeBytes; due && !s.urgent && s.store.isBusy() {
		s.err = s.flush()
	}
}

// flush commits what has been put, unless the stream has failed.
func (s *stream) flush() error {
	s.send()
	s.await()
	return s.err
}

// send commits the transaction after the one before it, or discards it if the stream has failed.
func (s *stream) send() {
	if s.await(); s.txn == nil {
		return
	}
	if s.err == nil && s.room != nil {
		s.err = s.room(s.bytes)
	}
	txn, entries, failure := s.txn, s.entries, s.err
	s.txn, s.entries, s.sent.entries, s.bytes = nil, s.sent.entries[:0], entries, 0
	commit := func() {
		if failure == nil {
			s.sent.err = s.store.commitEntries(s.ctx, txn, entries)
		}
		txn.Discard()
		clear(entries)
	}
	if s.ahead {
		s.sent.task = parallel.Start(commit)
		return
	}
	commit()
	s.await()
}

// await takes the outcome of the last commit.
func (s *stream) await() {
	if task := s.sent.task; task != nil {
		s.sent.task = nil
		task.Wait()
	}
	s.err, s.sent.err = cmp.Or(s.err, s.sent.err), nil
}

// putSorted puts values in key order, which Badger takes fastest.
func (s *stream) putSorted(values map[string][]byte) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		s.put([]byte(key), values[key])
	}
}
