package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A replica is a store whose graphs change only by applying a log's messages, in order. A transaction that applies
// messages has a Stamp in its context, and stores their position with the graph in the same commit. Any other
// transaction is refused if it changes nodes, edges, types or values. The store's position is the furthest of its
// graphs' and its own.

// ErrReplica is the error of a write that bypasses a replica's log.
var ErrReplica = fmt.Errorf("%w: it is a replica, which changes only through its log; write through the program that runs it, "+
	"which the command reaches if that passes Serve", ErrReadOnly)

// A Mark is a place in a log. Its msgpack names are part of the format.
type Mark struct {
	Log      string `msgpack:"l"` // the log's identity
	Position uint64 `msgpack:"p"` // of a message
	Time     int64  `msgpack:"t"` // when the log took it, in Unix nanoseconds; 0 if that is unknown
}

// ReplicaState is what a replica stores apart from its graphs. A backup leaves it out. Its msgpack names are part of
// the format.
type ReplicaState struct {
	Mark  Mark   `msgpack:"m"`
	Purge uint64 `msgpack:"e,omitempty"` // the position of a purge that is still to be done here
}

// IsReplica reports whether the store follows a log.
func (s *Store) IsReplica() bool { return s.replica.Load() != nil }

func (s *Store) loadReplicaState() error {
	return s.db.Badger.View(func(txn *badger.Txn) error {
		if _, err := s.db.VerifyRange([]byte(codec.ReplicaKey), []byte(codec.ReplicaKey+"\x00")); err != nil {
			return err
		}
		item, err := txn.Get([]byte(codec.ReplicaKey))
		if errors.Is(err, badger.ErrKeyNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		state := new(ReplicaState)
		if err := item.Value(func(value []byte) error { return msgpack.Unmarshal(value, state) }); err != nil {
			return fmt.Errorf("%w: its place in the log is unreadable: %w", ErrDamaged, err)
		}
		s.replica.Store(state)
		return nil
	})
}

// ReplicaState returns the state with the furthest mark that is stored. It is zero if the store is no replica.
func (s *Store) ReplicaState() (state ReplicaState, err error) {
	if !s.IsReplica() {
		return state, nil
	}
	state = *s.replica.Load()
	names, err := s.Graphs()
	for _, name := range names {
		g, err := s.Graph(name)
		if err != nil {
			return state, err
		}
		v, err := g.View()
		if err != nil {
			return state, err
		}
		mark := Record[logRecord](v, logSlot).Mark
		v.Close()
		if v.err != nil {
			return state, v.err
		}
		if mark.Log == state.Mark.Log && mark.Position > state.Mark.Position {
			state.Mark = mark
		}
	}
	return state, err
}

// SetReplicaState stores the state, and so makes the store a replica for good. Calls must not overlap.
func (s *Store) SetReplicaState(state ReplicaState) error {
	if s.options.ReadOnly {
		return ErrReadOnly
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.busy.Done()
	value, err := msgpack.Marshal(&state)
	if err = cmp.Or(err, s.db.Disk.RoomToGiveUp(len(value))); err != nil {
		return err
	}
	if err := s.db.Put([]byte(codec.ReplicaKey), value); err != nil {
		return err
	}
	s.replica.Store(&state)
	return nil
}

// A Stamp says which messages a transaction applies. The transaction's function may change it.
type Stamp struct {
	Mark     Mark      // of the last of them
	Clock    time.Time // stands for the machine's clock, so that the outcome is the same whenever it runs
	Receipts []Receipt
	Stored   bool // set once a transaction has stored it, which one that leaves the graph as it is does not
}

// A Receipt says that the write with this key was applied, so that a repeat can be told.
type Receipt struct {
	Key  [16]byte
	Time int64 // as in Mark
}

// ReceiptTime is how long a graph keeps its receipts at least, by the log's clock.
const ReceiptTime = 10 * time.Minute

type stampKey struct{}

// WithStamp returns a context whose transactions apply a log's messages.
func WithStamp(ctx context.Context, stamp *Stamp) context.Context {
	return context.WithValue(ctx, stampKey{}, stamp)
}

// Clock returns the present time in Unix milliseconds: the log's in a transaction that has a stamp.
func (v *View) Clock() int64 {
	if v.writer != nil && v.writer.stamp != nil {
		return v.writer.stamp.Clock.UnixMilli()
	}
	return time.Now().UnixMilli()
}

// logRecord is a graph's place in the log. Its msgpack names are part of the format.
type logRecord struct {
	Mark     Mark       `msgpack:"m"`
	Receipts TableGroup `msgpack:"r,omitempty"`
	Oldest   int64      `msgpack:"o,omitempty"` // no block of receipts has an earlier time in its key
}

// Clone returns a copy.
func (r logRecord) Clone() logRecord { return r }

const (
	receiptsTable = 'k' // time and position to the receipts of one commit
	receiptBytes  = 24
)

// applyStamp ends a transaction: it stores the stamp, or on a replica refuses changes that need one.
func (w *Writer) applyStamp() error {
	if w.stamp == nil {
		if w.graph.store.IsReplica() && w.changesGraph() {
			return ErrReplica
		}
		return nil
	}
	if w.current.records[logSlot] == nil && !w.changesGraph() || !w.Head().Exists() {
		return nil
	}
	record := Edit[logRecord](w, logSlot)
	record.Mark, w.stamp.Stored = w.stamp.Mark, true
	if len(w.stamp.Receipts) > 0 {
		w.putReceipts(record)
	}
	return nil
}

// KeepStamp makes the transaction store its stamp, even if it changes nothing else.
func (w *Writer) KeepStamp() {
	w.Create()
	Edit[logRecord](w, logSlot)
}

// changesGraph reports whether the transaction changes more than what is derived from the graph.
func (w *Writer) changesGraph() bool {
	c, data := &w.current, w.Head().Data
	if c.upkeep {
		return false
	}
	if c.records[typesSlot] != nil { // as when the graph is destroyed
		return true
	}
	if c.records[headSlot] != nil {
		before, has := w.batch.records[headSlot].(*Head)
		if !has {
			before = w.committedHead()
		}
		same := *w.Head()
		same.TableGroups = before.TableGroups
		if !before.Exists() { // a training may create an empty graph
			same.Data = 0
		}
		if !reflect.DeepEqual(&same, before) {
			return true
		}
	}
	for at := range c.pages {
		if at.Table.Group() == data {
			return true
		}
	}
	return slices.ContainsFunc(w.dirtyLists, func(l *OpenList) bool { return l.at.Table.Group() == data }) ||
		slices.ContainsFunc(c.values.Entries, func(e codec.Entry) bool { return w.graph.keys.GroupOf(e.Key) == data })
}

func (v *View) receiptsKey(group TableGroup, time int64) []byte {
	return binary.BigEndian.AppendUint64(v.graph.keys.Table(group.Table(receiptsTable)), uint64(time))
}

// putReceipts stores the stamp's receipts as one block, and from time to time deletes the old blocks.
func (w *Writer) putReceipts(record *logRecord) {
	const slack = 10 * time.Second // so that few commits pay for a scan
	now := w.stamp.Mark.Time
	if record.Receipts == 0 {
		record.Receipts, record.Oldest = w.NewTableGroup(), now
	}
	if cutoff := now - int64(ReceiptTime); record.Oldest < cutoff-int64(slack) {
		prefix := w.graph.keys.Table(record.Receipts.Table(receiptsTable))
		end := string(w.receiptsKey(record.Receipts, cutoff)[len(prefix):])
		w.scanFrom(context.Background(), prefix, w.receiptsKey(record.Receipts, record.Oldest), func(suffix, _ []byte) error {
			if string(suffix) >= end {
				return errStopScan
			}
			w.set(slices.Concat(prefix, suffix), nil)
			return nil
		})
		record.Oldest = cutoff
	}
	record.Oldest = min(record.Oldest, now)
	block := make([]byte, 0, receiptBytes*len(w.stamp.Receipts))
	for _, r := range w.stamp.Receipts {
		block = binary.BigEndian.AppendUint64(append(block, r.Key[:]...), uint64(r.Time))
	}
	w.set(binary.BigEndian.AppendUint64(w.receiptsKey(record.Receipts, now), w.stamp.Mark.Position), block)
}

// Receipts returns the committed receipts, the oldest first.
func (v *View) Receipts(ctx context.Context) (all []Receipt) {
	group := Record[logRecord](v, logSlot).Receipts
	if group == 0 {
		return nil
	}
	v.scan(ctx, group.Table(receiptsTable), func(_, block []byte) error {
		if len(block)%receiptBytes != 0 {
			return codec.ErrMalformed
		}
		for r := range slices.Chunk(block, receiptBytes) {
			all = append(all, Receipt{[16]byte(r), int64(binary.BigEndian.Uint64(r[16:]))})
		}
		return nil
	})
	return all
}
