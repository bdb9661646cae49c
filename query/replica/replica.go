package replica

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/internal/report"
	"github.com/gelsumm/gelsumm/query/replica/internal/stream"
)

// Errors about the log. Test for them with errors.Is.
var (
	// ErrUnavailable means that NATS gave no answer for a minute, or refused a write. Nothing was stored.
	ErrUnavailable = stream.ErrUnavailable
	// ErrBehind means that the log lacks a message that this replica needs. Opening it again restores a checkpoint.
	ErrBehind = errors.New("the log no longer reaches back to this replica")
	// ErrWrongLog means that the stream is not the log that the folder has followed: it is gone, was made again, or
	// has lost messages. The folder is left as it is.
	ErrWrongLog = errors.New("the stream is not this replica's log")
)

// Options say how a replica is opened. The zero value suits a cluster of three servers, or a single one.
type Options struct {
	// Database holds the options of the local database, which is in a folder and can be written.
	Database query.Options
	// Stream names the stream, the first part of its subjects, and the object store. The default is "gelsumm".
	Stream string
	// Servers is how many NATS servers keep a stream that is new. The default is 3 in a cluster, and otherwise 1.
	Servers int
	// CheckpointEvery is the time between checkpoints, by all replicas together. The log is kept for at least as long.
	// 0 means an hour. A negative one leaves checkpoints to other replicas, and to [Replica.Checkpoint].
	CheckpointEvery time.Duration
}

var streamName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,200}$`)

func (o *Options) resolved() (r Options, err error) {
	if o != nil {
		r = *o
	}
	r.Stream, r.CheckpointEvery = cmp.Or(r.Stream, "gelsumm"), cmp.Or(r.CheckpointEvery, time.Hour)
	r.Database.Logger = cmp.Or(r.Database.Logger, report.DefaultLogger())
	switch d := &r.Database; {
	case d.InMemory || d.Badger != nil || d.ReadOnly || d.MustExist || d.Connect:
		err = errors.New("a replica takes none of InMemory, Badger, ReadOnly, MustExist and Connect")
	case !streamName.MatchString(r.Stream):
		err = fmt.Errorf("the stream's name %.40q must be up to 200 letters, digits, - and _", r.Stream)
	case r.Servers < 0 || r.Servers > 5:
		err = fmt.Errorf("a stream is kept on 1 to 5 servers, not %d", r.Servers)
	default:
		return r, nil
	}
	return r, fmt.Errorf("%w: %w", query.ErrBadSetting, err)
}

// A Replica is a database that follows a log. It is safe for concurrent use. Close the Replica, and not its DB.
type Replica struct {
	*query.DB
	log  *follower
	lock *flock.Flock
}

// Open opens the replica in the folder dir, and has it follow the log until it is closed. options may be nil.
// ctx bounds only the opening. The connection stays the caller's, and should never stop reconnecting.
//
// A replica that is new, or that the log has left behind, first restores the latest checkpoint. It then catches up in
// the background; see [Replica.Ready]. One that has followed the log before opens even while NATS is down.
//
// If there is no such stream yet, Open creates it. A database in dir then becomes the start of the log, and a replica
// for good.
func Open(ctx context.Context, dir string, conn *nats.Conn, options *Options) (*Replica, error) {
	o, err := options.resolved()
	if err != nil {
		return nil, err
	}
	if dir == "" || conn == nil {
		return nil, fmt.Errorf("%w: a replica needs a folder and a connection to NATS", query.ErrBadSetting)
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	r := &Replica{log: newFollower(stream.New(js, o.Stream), o)}
	r.lock, err = lockFolder(ctx, dir, o.Database.Wait)
	if err != nil {
		return nil, err
	}
	if err := r.join(ctx, dir); err != nil {
		return nil, errors.Join(fmt.Errorf("replica at %s: %w", dir, err), r.Close())
	}
	r.log.start()
	return r, nil
}

// Close stops following the log, and closes the database. A write that is under way may return [query.ErrInDoubt].
func (r *Replica) Close() error {
	r.log.background.End(query.ErrClosed)
	if r.DB != nil {
		if err := r.DB.Close(); errors.Is(err, query.ErrDiskFull) {
			return err // it can be called again
		} else if err != nil {
			return errors.Join(err, r.lock.Close())
		}
	}
	return r.lock.Close()
}

// Ready returns nil if the replica has caught up since it was opened, and can apply the log. Otherwise it says why not.
// It does not wait. A ready replica stays so while NATS is down, since it can still be read.
func (r *Replica) Ready() error { return r.log.ready() }

// Sync waits until the replica has applied every write that any replica had acknowledged before the call.
// It fails at once if the replica cannot apply the log.
func (r *Replica) Sync(ctx context.Context) error { return r.log.sync(ctx) }

// Checkpoint makes a checkpoint of this replica now, with its models, and trims the log as a scheduled one does.
func (r *Replica) Checkpoint(ctx context.Context) error { return r.log.checkpoint(ctx, false) }

// WithKey returns a context for one write, such as an Update, that may be sent again. Of the writes to a graph with one
// key, on any replica and within five minutes, only the first that is stored counts. The rest store nothing, and
// return nil. Once a write with the context has succeeded, another gives [query.ErrInvalid]. The empty key is none.
func WithKey(ctx context.Context, key string) context.Context {
	if key == "" {
		return ctx
	}
	return replicated.WithKey(ctx, hashKey(key))
}

func hashKey(key string) replicated.Key {
	if key == "" {
		return replicated.Key{}
	}
	sum := sha256.Sum256([]byte(key))
	return replicated.Key(sum[:])
}
