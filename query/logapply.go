package query

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/semaphore"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/store"
)

// A machine applies a log to a database. What a message does depends only on the messages before it: not on the
// machine's clock, its memory, or which messages share a commit. A commit stores the position of its last message.
// After a crash, the messages that stored nothing since are applied again, to the same graphs and with the same outcome.
type machine struct {
	*database
	own     *localGraph
	purging *semaphore.Weighted

	mu    sync.Mutex // guards state, and is held while messages are applied
	state store.ReplicaState
}

func init() {
	replicated.Open = func(dir string, options any, log replicated.Log) (any, replicated.Machine, error) {
		o := *options.(*Options)
		o.log = log
		db, err := Open(dir, &o)
		if err != nil {
			return nil, nil, err
		}
		m := &machine{database: db.handle.Local.database, own: db.handle.Local, purging: semaphore.NewWeighted(1)}
		m.state, err = m.store.ReplicaState()
		if err != nil {
			return nil, nil, errors.Join(err, db.Close())
		}
		return db, m, nil
	}
}

// batchEdits is about the most edits of messages that share a commit.
const batchEdits = 10_000

// refusals are the errors that a write meets on every replica. Any other is one replica's own.
var refusals = []error{ErrInvalid, ErrTooLarge, ErrBadSetting, ErrNoGraph, ErrNoMatch, ErrUnknownNode, ErrNotTrained, replicated.ErrConflict}

func refused(err error) bool {
	return slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) })
}

func (m *machine) State() store.ReplicaState {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state
}

func (m *machine) Join(mark store.Mark) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.save(store.ReplicaState{Mark: mark})
}

func (m *machine) save(state store.ReplicaState) error {
	err := m.store.SetReplicaState(state)
	if err == nil {
		m.state = state
	}
	return err
}

func (m *machine) Backup(ctx context.Context, w io.Writer) (state store.ReplicaState, err error) {
	err = m.store.BackupAt(ctx, w, func(moment func()) {
		m.mu.Lock()
		defer m.mu.Unlock()
		state = m.state
		moment()
	})
	return state, err
}

func (m *machine) Purge(ctx context.Context) error {
	if err := m.purging.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.purging.Release(1)
	asked := m.State().Purge
	if asked == 0 {
		return nil
	}
	if err := m.own.purge(ctx); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state.Purge != asked {
		return nil
	}
	return m.save(store.ReplicaState{Mark: m.state.Mark})
}

func (m *machine) Prepare(message *replicated.Message) {
	message.Err = cmp.Or(message.Err, store.CheckGraphName(message.Graph))
	if message.Err != nil || message.Call != replicated.Update || message.Change != nil {
		return
	}
	var update loggedUpdate
	err := backend.NewDecoder(bytes.NewReader(message.Input)).Decode(&update)
	err = cmp.Or(err, each(update.Edits, func(e edit.Edit) error { return e.Check() })) // the sender's release accepted them
	message.Change, message.Size = update.apply, len(update.Edits)
	if err != nil {
		message.Change = func(*Tx) error { return backend.Unknown(err) }
	}
}

func (u *loggedUpdate) apply(tx *Tx) error {
	for _, read := range u.Reads {
		if read.After < tx.calls || read.After > len(u.Edits) {
			return backend.Unknown(errors.New("a read is out of place"))
		}
		if err := each(u.Edits[tx.calls:read.After], tx.make); err != nil {
			return err
		}
		holds, err := calls.Holds(tx.local.ctx, &tx.local, read)
		if err = cmp.Or(tx.writer.Err(), err); err != nil || !holds {
			return cmp.Or(err, replicated.ErrConflict)
		}
	}
	return each(u.Edits[tx.calls:], tx.make)
}

func (m *machine) Apply(ctx context.Context, messages []*replicated.Message) (n int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := messages[0]
	n = 1
	if first.Err == nil {
		err = m.env.Reporter.Run(ctx, func(ctx context.Context) error {
			g, err := m.open(first.Graph)
			switch {
			case err != nil:
			case first.Call == replicated.Update:
				n, err = g.applyUpdates(ctx, messages)
			default:
				err = m.applyCall(ctx, g, first)
			}
			return err
		})
	}
	if err != nil {
		return 0, err
	}
	m.state.Mark = messages[n-1].Mark
	return n, nil
}

func (g *localGraph) loadReceipts(ctx context.Context) error {
	if g.receipts != nil {
		return nil
	}
	loaded := &replicated.Receipts{}
	err := g.view(func(v *store.View) error {
		loaded.Add(v.Receipts(ctx)...)
		return nil
	})
	if err == nil {
		g.receipts = loaded
	}
	return err
}

// applyUpdates applies in one commit the updates of this graph at the start of the list, and returns how many.
func (g *localGraph) applyUpdates(ctx context.Context, messages []*replicated.Message) (n int, err error) {
	if err := g.loadReceipts(ctx); err != nil {
		return 0, err
	}
	for size := 0; n < len(messages) && size < batchEdits; n++ {
		if m := messages[n]; m.Err == nil && (m.Call != replicated.Update || m.Graph != g.name) {
			break
		}
		size += max(messages[n].Size, 1)
	}
	for {
		undone, err := g.tryUpdates(ctx, messages[:n])
		if undone < 0 {
			return n, err
		}
		n = undone + 1 // it has an outcome, and is passed over
	}
}

// tryUpdates commits the messages, unless one is refused after it has begun to edit. It returns that one's place, or -1.
func (g *localGraph) tryUpdates(ctx context.Context, messages []*replicated.Message) (undone int, err error) {
	stamp, outcomes := &store.Stamp{Mark: messages[len(messages)-1].Mark}, make([]error, len(messages))
	var batch replicated.Receipts
	undone = -1
	err = g.write(store.WithStamp(ctx, stamp), func(w *store.Writer) error {
		for i, m := range messages {
			outcomes[i] = m.Err
			m.Repeat = m.Err == nil && (g.receipts.Has(m.Key, m.Mark.Time) || batch.Has(m.Key, m.Mark.Time))
			if m.Err != nil || m.Repeat {
				continue
			}
			stamp.Clock = time.Unix(0, m.Mark.Time)
			tx := newTx(ctx, w)
			switch err := tx.run(m.Change.(func(*Tx) error)); {
			case err == nil:
			case !refused(err):
				return err
			case tx.calls > 0:
				m.Err, undone = err, i
				return err
			default:
				outcomes[i] = err
			}
			if tx.calls > 0 && m.Key != (replicated.Key{}) {
				w.KeepStamp() // even if the edits change nothing now, a repeat might
				stamp.Receipts = append(stamp.Receipts, store.Receipt{Key: m.Key, Time: m.Mark.Time})
				batch.Add(stamp.Receipts[len(stamp.Receipts)-1])
			}
		}
		return nil
	})
	if err != nil {
		return undone, err
	}
	g.receipts.Add(stamp.Receipts...)
	for i, m := range messages {
		m.Err = outcomes[i]
	}
	return -1, nil
}

// applyCall applies a message that is no update.
func (m *machine) applyCall(ctx context.Context, g *localGraph, message *replicated.Message) (err error) {
	stamp := &store.Stamp{Mark: message.Mark, Clock: time.Unix(0, message.Mark.Time)}
	ctx = store.WithStamp(ctx, stamp)
	switch message.Call {
	case replicated.Purge:
		return m.save(store.ReplicaState{Mark: message.Mark, Purge: message.Mark.Position})
	case replicated.Expire:
		stamp.Mark = m.state.Mark // it takes many commits, so a crash must lead back to it
		return g.expirer.FinishAt(ctx, stamp.Clock.UnixMilli())
	}
	// A graph that is dropped takes its position with it.
	if err := cmp.Or(m.save(m.state), g.loadReceipts(ctx)); err != nil {
		return err
	}
	message.Repeat = g.receipts.Has(message.Key, message.Mark.Time)
	if message.Repeat {
		return nil
	}
	if message.Key != (replicated.Key{}) {
		stamp.Receipts = []store.Receipt{{Key: message.Key, Time: message.Mark.Time}}
	}
	if message.Call == replicated.Import {
		err = g.applyImport(ctx, message.Input)
	} else {
		message.Out, err = calls.Replay(ctx, g, message.Call, message.Input)
	}
	if stamp.Stored && err == nil {
		g.receipts.Add(stamp.Receipts...)
	} else if !refused(err) { // it may have dropped them all
		g.receipts = nil
	}
	if refused(err) {
		message.Err, err = err, nil
	} else if err == nil && !stamp.Stored {
		_ = m.save(store.ReplicaState{Mark: message.Mark, Purge: m.state.Purge}) // or else a reopening applies it again
	}
	return err
}

func (g *localGraph) applyImport(ctx context.Context, input []byte) error {
	packed, err := zstd.NewReader(bytes.NewReader(input), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer packed.Close()
	in := backend.NewDecoder(packed)
	var header importInput
	if err := in.Decode(&header); err != nil {
		return backend.Unknown(err)
	}
	header.load = func(l *Loader) error {
		for {
			var e edit.Edit
			if err := in.Decode(&e); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return backend.Unknown(err)
			}
			if err := l.bulk.Load(e); errors.Is(err, errors.ErrUnsupported) {
				return backend.Unknown(err)
			} else if err != nil {
				return err
			}
		}
	}
	_, err = g.importBatch(ctx, header)
	return err
}
