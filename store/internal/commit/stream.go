package commit

import (
	"cmp"
	"context"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Badger writes one transaction at a time, so a commit waits for a stream's. For busyTime after a commit, streams
// therefore keep their transactions small enough to take a millisecond or two.
const (
	busyTime            = time.Second
	busyKeys, busyBytes = 1024, 256 << 10
)

// A stream leaves room in a transaction for its ending, and for the entry with which Badger ends it.
const spareKeys, spareBytes = 3, 8 << 10

func (db *DB) markBusy() { db.lastCommit.Store(new(time.Now())) }

func (db *DB) isBusy() bool {
	last := db.lastCommit.Load()
	return last != nil && time.Since(*last) < busyTime
}

// A Stream writes any amount in a series of Badger transactions. It keeps its first error.
type Stream struct {
	db   *DB
	ctx  context.Context
	room func(bytes int) error // nil if the disk was checked for all of it

	urgent  bool                               // no commit will have to wait for it
	ending  func(last codec.Entry) codec.Entry // if set, returns one more entry for each transaction
	written int                                // entries that were put and are committed

	txn     *badger.Txn
	entries []codec.Entry // those in txn
	bytes   int
	err     error

	ahead bool // see Pipelined
	sent  struct {
		task    *parallel.Task
		entries []codec.Entry
		err     error
	}
}

// Stream returns a stream. ctx bounds its waits for blocked writes, and room checks the disk before each transaction.
func (db *DB) Stream(ctx context.Context, room func(bytes int) error) *Stream {
	return &Stream{db: db, ctx: ctx, room: room}
}

// Pipelined makes the stream fill a transaction while the last one commits. Its user must always end with Flush.
func (s *Stream) Pipelined() *Stream {
	s.ahead = true
	return s
}

// Err returns the stream's first error.
func (s *Stream) Err() error { return s.err }

// Fail stops the stream, unless err is nil.
func (s *Stream) Fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Put sets a key, or deletes it if value is nil. The stream keeps both slices.
func (s *Stream) Put(key, value []byte) {
	if s.err != nil {
		return
	}
	bytes := len(key) + len(value) + codec.EntryOverhead
	if int64(len(s.entries)+spareKeys) >= s.db.Badger.MaxBatchCount() || int64(s.bytes+bytes+spareBytes) >= s.db.Badger.MaxBatchSize() {
		s.send()
	}
	if s.txn == nil {
		s.txn = s.db.Badger.NewTransaction(true)
	}
	s.Fail(s.db.Add(s.txn, codec.Entry{Key: key, Value: value}))
	s.entries, s.bytes = append(s.entries, codec.Entry{Key: key, Value: value}), s.bytes+bytes
	if due := len(s.entries)%busyKeys == 0 || (s.bytes-bytes)/busyBytes < s.bytes/busyBytes; due && !s.urgent && s.db.isBusy() {
		s.err = s.Flush()
	}
}

// Flush commits what has been put, unless the stream has failed.
func (s *Stream) Flush() error {
	s.send()
	s.await()
	return s.err
}

// send commits the transaction after the one before it, or discards it if the stream has failed.
func (s *Stream) send() {
	s.await()
	if s.txn == nil {
		return
	}
	if s.err == nil && s.room != nil {
		s.err = s.room(s.bytes)
	}
	count := len(s.entries)
	if s.err == nil && s.ending != nil {
		s.entries = append(s.entries, s.ending(s.entries[count-1]))
		s.err = s.db.Add(s.txn, s.entries[count])
	}
	txn, entries, failure := s.txn, s.entries, s.err
	s.txn, s.entries, s.sent.entries, s.bytes = nil, s.sent.entries[:0], entries, 0
	commit := func() {
		if failure == nil {
			s.sent.err = s.db.commitEntries(s.ctx, txn, entries)
		}
		if failure == nil && s.sent.err == nil {
			s.written += count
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
func (s *Stream) await() {
	if task := s.sent.task; task != nil {
		s.sent.task = nil
		task.Wait()
	}
	s.err, s.sent.err = cmp.Or(s.err, s.sent.err), nil
}
