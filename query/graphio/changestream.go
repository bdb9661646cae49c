package graphio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/change"
)

const (
	batchChanges = 10_000                // the most lines in one transaction, so that other writers need not wait long
	batchWait    = 20 * time.Millisecond // the longest that a line waits for others to share its commit
)

// A ChangeStream applies changes to a graph as they arrive, one per line:
//
//	"+ a b [weight]"  adds an edge, or sets its weight
//	"- a b"           removes the edges between two nodes, as [query.Tx.RemoveEdge] does
//	"+ a"             adds a node
//	"- a"             removes a node and its edges
//
// A line of JSON can do all that a [query.Tx] can; "gelsumm help update" lists the keys. A line is stored whole
// or not at all, so a consumer that puts its offset beside each event resumes at the right one:
//
//	{"source": "ada", "target": "dune", "type": "viewed", "add": 1, "time": 1706693400, "values": {"offset": 41}}
//	{"node": "dune", "kind": "book", "properties": {"price": 9.5}}
//
// Lines commit in order and in batches, as soon as the input goes quiet. The stream keeps the lines that
// it has read and not committed, so it can go on with another handle when one fails. It belongs to one
// goroutine.
type ChangeStream struct {
	name    string
	stop    context.CancelFunc
	changes chan change.Change // closed when the input ends
	scanErr error              // why it ended; set before changes is closed
	pending []change.Change    // taken from changes, and not yet committed
	inDoubt int                // how many of pending, from the first, may be stored already
	report  ChangeReport
}

// A ChangeReport says how far a [ChangeStream] has got. Lines count from 1.
type ChangeReport struct {
	Committed int `json:"committed"`  // changes
	LastLine  int `json:"last_line"`  // of the last of them
	SelfLoops int `json:"self_loops"` // dropped; their node is kept

	// These lines and those between them may or may not be stored, all or none. Both are 0 if nothing is in doubt.
	FirstInDoubt int `json:"first_in_doubt,omitempty"`
	LastInDoubt  int `json:"last_in_doubt,omitempty"`
}

// NewChangeStream starts to read r, which errors call name. Close the stream after use.
func NewChangeStream(r io.Reader, name string) *ChangeStream {
	ctx, stop := context.WithCancel(context.Background())
	s := &ChangeStream{name: name, stop: stop, changes: make(chan change.Change, batchChanges)}
	go func() {
		defer close(s.changes)
		s.scanErr = change.Scan(ctx, r, name, s.changes)
	}()
	return s
}

// Close stops the reading, once a read that is under way has returned. It does not close the reader.
func (s *ChangeStream) Close() { s.stop() }

// Apply commits changes until the input ends, ctx ends or something fails. At a bad line it commits
// every line before, and returns an [*Error]. After a failure of the database, such as the end of its
// server, call Apply again to go on from the first line that is not known to be stored.
func (s *ChangeStream) Apply(ctx context.Context, db *query.DB) error {
	if !s.CanResume() {
		return fmt.Errorf("%s: lines that add to a weight are not sent twice: %w", s.name, query.ErrInDoubt)
	}
	for {
		if err := s.commitPending(ctx, db); err != nil {
			return err
		}
		select {
		case first, open := <-s.changes:
			if !open {
				return s.scanErr
			}
			s.gather(first)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// CanResume reports whether Apply can be called again. It cannot after [query.ErrInDoubt] if the lines
// in doubt add to a weight, since they might then count twice.
func (s *ChangeStream) CanResume() bool {
	return !slices.ContainsFunc(s.pending[:s.inDoubt], func(c change.Change) bool { return c.Accumulates })
}

// Report says what has been committed so far.
func (s *ChangeStream) Report() ChangeReport {
	report := s.report
	if s.inDoubt > 0 {
		report.FirstInDoubt, report.LastInDoubt = s.pending[0].Line, s.pending[s.inDoubt-1].Line
	}
	return report
}

// gather makes a batch of first and the changes that arrive soon after it.
func (s *ChangeStream) gather(first change.Change) {
	s.pending = append(s.pending, first)
	deadline := time.After(batchWait)
	for len(s.pending) < batchChanges {
		select {
		case c, open := <-s.changes:
			if !open {
				return
			}
			s.pending = append(s.pending, c)
		case <-deadline:
			return
		}
	}
}

// commitPending commits the pending changes, in one transaction if it can. A refused transaction stores
// nothing, and through the socket does not say which change was at fault. So the batch is halved until
// either it fits, or the lines before the bad one are stored and that one is refused alone.
func (s *ChangeStream) commitPending(ctx context.Context, db *query.DB) error {
	for size := len(s.pending); len(s.pending) > 0; {
		batch := s.pending[:min(size, len(s.pending))]
		err := commitBatch(ctx, db, batch)
		switch {
		case err == nil:
			s.committed(batch)
		case errors.Is(err, query.ErrInDoubt):
			s.inDoubt = max(s.inDoubt, len(batch))
			return err
		case !errors.Is(err, query.ErrInvalid) && !errors.Is(err, query.ErrTooLarge):
			return err
		case len(batch) == 1:
			return &Error{Name: s.name, Line: batch[0].Line, Err: err}
		default:
			size = len(batch) / 2
		}
	}
	return nil
}

func commitBatch(ctx context.Context, db *query.DB, batch []change.Change) error {
	return db.Update(ctx, func(tx *query.Tx) error {
		for i := range batch {
			if err := batch[i].Apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// committed counts a batch, which is the start of pending, and forgets it.
func (s *ChangeStream) committed(batch []change.Change) {
	for _, c := range batch {
		s.report.SelfLoops += c.SelfLoops
	}
	s.report.Committed += len(batch)
	s.report.LastLine = batch[len(batch)-1].Line
	s.inDoubt = max(0, s.inDoubt-len(batch))
	s.pending = slices.Delete(s.pending, 0, len(batch))
}
