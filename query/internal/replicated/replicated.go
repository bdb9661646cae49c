// Package replicated is the contract between a database and the log that it follows. Package query has the
// [Machine], and package replica has the [Log], so that query links no client of a log.
package replicated

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/gelsumm/gelsumm/store"
)

// Open opens a database whose writes go to log. options is a *query.Options, and db a *query.DB. Package query sets it.
var Open func(dir string, options any, log Log) (db any, m Machine, err error)

// A Log orders the writes of all replicas.
type Log interface {
	// Append returns the outcome of a write, once this replica has applied it.
	Append(ctx context.Context, w Write) (out any, err error)
	// Erase removes from the log and its checkpoints all that this replica has applied, but for one new checkpoint.
	Erase(ctx context.Context) error
	Metrics() Metrics
}

// Metrics is query.ReplicaMetrics.
type Metrics struct {
	Position, Behind                         uint64
	Lag                                      time.Duration
	Skipped, Conflicts, Repeats, Checkpoints uint64
	Error                                    string
}

// A Machine is a database whose graphs depend only on the messages that it has applied.
type Machine interface {
	// State says how far it has come. The mark is zero if the database has never followed a log.
	State() store.ReplicaState
	// Join makes the database a replica that has applied the log up to mark.
	Join(mark store.Mark) error
	// Prepare does the work on a message that needs no graph. It may run beside Apply.
	Prepare(m *Message)
	// Apply applies one or more prepared messages from the start of the list, sets their outcomes, and returns how many.
	// An error is this replica's own, such as a full disk, and the messages must be applied again.
	Apply(ctx context.Context, messages []*Message) (int, error)
	// Backup writes a backup, and returns the state that goes with it.
	Backup(ctx context.Context, w io.Writer) (store.ReplicaState, error)
	// Purge purges the folder, if a message has asked for that since the last time.
	Purge(ctx context.Context) error
}

// The calls that a Machine treats apart from the rest.
const (
	Update = "Update"
	Import = "Import"
	Expire = "Expire"
	Purge  = "Purge"
)

// A Key is the same in all copies of one write. The zero Key is none.
type Key = [16]byte

// A Write is a call on a graph.
type Write struct {
	Graph, Call string
	Key         Key
	Input       []byte
}

// A Message is a write in its place in the log.
type Message struct {
	Write
	Mark store.Mark
	// Change, a func(*query.Tx) error, may stand for the Input of an Update. Size is about how many edits it makes.
	Change any
	Size   int
	Sender string // the Log's own

	// The outcome, which is the same on every replica. A message that comes with an Err is only passed over.
	Out    any
	Err    error
	Repeat bool
}

// ErrConflict is the outcome of a transaction that read what an earlier message has changed since.
var ErrConflict = errors.New("the transaction read what another has changed")
